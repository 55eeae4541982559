"""Langfuse events, sent as PentAGI sends them."""

import base64
import json

from django.test import Client

from dashboard.models import Flow
from dashboard.storage.traces.traced_flows import catch_up
from tests.harness.tracing import Tracer, step, summary, system, user

INGESTION = "/api/public/ingestion"


def pentagi_with(secret, public="any:key"):
    keys = base64.b64encode(f"{public}:{secret}".encode()).decode()
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Basic {keys}"})


def send(sender, bodies):
    """The flows are joined now and then, and at the end, as `serve` would have them."""
    bodies = list(bodies)
    for number, body in enumerate(bodies, 1):
        assert sender.post(INGESTION, json.dumps(body), "application/json").status_code == 207
        if number % 3 == 0 or number == len(bodies):
            for flow in Flow.objects.filter(is_behind=True):
                catch_up(flow)


def long_run(turns, tracer=None, result="ok", kept=None):
    """A pentester's run. With `kept`, all but that many turns are summarized now and then."""
    tracer = tracer or Tracer()
    run, head, tail = tracer.agent(task_id=1), [system(tracer.trace), user("Scan.")], []
    for number in range(turns):
        turn = step(f"{tracer.trace}-{number}", f"{result} {number}")
        tracer.call(head + tail, turn[0], run)
        tail += turn
        if kept and len(tail) > 4 * kept:
            tracer.summarize(f"up to {number}")
            tail = summary(f"up to {number}") + tail[-2 * kept :]
    return tracer.events
