"""Receivers of alerts, and the work that `serve` does between a flow's change and its alert."""

from contextlib import contextmanager

from dashboard.connectors import alerting, following
from dashboard.models import ApiToken, Connection
from dashboard.monitoring import blind_spots
from dashboard.monitoring.judging import Judge
from tests.support.stand_in import StandIn

SECRET = "s3cret-topic"


@contextmanager
def receiving(answer=None):
    """A webhook on loopback. It takes every message, unless it is given another answer."""
    with StandIn() as receiver:
        receiver.routes[f"/{SECRET}"] = answer or {}
        receiver.alert_url = f"{receiver.root.replace('http', 'json')}/{SECRET}"
        yield receiver


def messages_at(receiver):
    return [body["message"] for _, body in receiver.requests]


def send_due():
    for receiver in alerting.receivers_with_work():
        alerting.send_to(receiver)


def watch_once():
    for connection in Connection.objects.all():
        following.follow(connection)
    judge = Judge()
    judge.judge([*judge.due().values_list("pk", flat=True)], 600)
    blind_spots.review()
    send_due()


def streamed(client, messages, agent="pentester", key="f", **values):
    """Streams one chain through the API, and returns what the API then lists of its flow."""
    token = {"Authorization": f"Bearer {ApiToken.issue('t')}"}
    flow = f"/api/flows/{key}"
    client.put(flow, {"name": "Hack the bank", **values}, "application/json", headers=token)
    path = f"{flow}/chains/{agent}/messages?position=0"
    client.post(path, messages, "application/json", headers=token)
    return client.get("/api/flows", headers=token).json()["flows"][-1]
