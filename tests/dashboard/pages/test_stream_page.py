"""Tokens, the lines for PentAGI, and how long streamed flows are kept."""

from datetime import timedelta

from django.utils import timezone

from dashboard.models import ApiToken, Flow, Message, Watch
from dashboard.storage import retention
from tests.harness.tracing import Tracer, batches, user
from tests.support.pages import flow_of, words
from tests.support.sending import long_run, pentagi_with, send


def test_revoking_a_token_keeps_its_flows(sender, client):
    send(sender, batches(long_run(2)))
    client.post(f"/stream/tokens/{ApiToken.objects.get().pk}/revoke/")
    assert Message.objects.count() == 5


def test_the_page_gives_the_lines_and_tells_when_events_arrive(client, monkeypatch):
    monkeypatch.setenv("CHAINTUNE_STREAM_URL", "http://chaintune:8000")
    page = client.post("/stream/", {"name": "lab"})
    lines = dict(line.split("=") for line in page.context["lines"].splitlines())
    assert lines["LANGFUSE_BASE_URL"] == "http://chaintune:8000"
    assert "replace any Langfuse" in words(page)
    sender = pentagi_with(lines["LANGFUSE_SECRET_KEY"], lines["LANGFUSE_PUBLIC_KEY"])
    arrival = f"/stream/tokens/{ApiToken.objects.get().pk}/arrival/"
    assert "Nothing from PentAGI yet" in client.get(arrival).text
    projects = sender.get("/api/public/projects").json()["data"]
    assert projects[0]["id"] == lines["LANGFUSE_PROJECT_ID"]
    assert "has asked, and sent nothing yet" in client.get(arrival).text
    send(sender, batches(long_run(1)))
    assert "Flow 1 of lab" in client.get(arrival).text


def test_the_page_never_offers_pentagi_a_loopback_address(client):
    page = client.get("/stream/", headers={"Host": "127.0.0.1:8000"})
    assert "LANGFUSE_BASE_URL=http://host.docker.internal:8000\n" in page.text


def test_old_streamed_flows_go_once_the_operator_has_agreed(sender, client):
    uploaded = flow_of(client, [user("Hello.")])
    send(sender, batches(long_run(2)))
    Flow.objects.update(updated=timezone.now() - timedelta(days=8))
    send(sender, batches(long_run(2, Tracer("t2", flow_id=2))))
    assert retention.purge() == 0
    space = client.get("/stream/").context["space"]
    assert (space.flows, space.text) == (2, 2 * Flow.objects.latest("pk").chains.get().size)
    assert space.database > space.text
    assert "deletes 1 flow now" in words(client.post("/stream/retention/", {"days": 7}))
    assert (Flow.objects.count(), Watch.get().days) == (3, None)
    client.post("/stream/retention/", {"days": 7, "confirmed": 7})
    assert {flow.name for flow in Flow.objects.all()} == {uploaded.name, "Flow 2 of lab"}
    client.post("/stream/retention/", {"days": ""})
    assert Watch.get().days is None


def test_flows_expire_while_nobody_looks(sender, client, monkeypatch):
    send(sender, batches(long_run(2)))
    client.post("/stream/retention/", {"days": 1})
    Flow.objects.update(updated=timezone.now() - timedelta(days=2))
    retention.purge()
    assert not Flow.objects.exists()
