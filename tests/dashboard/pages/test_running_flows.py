"""Live says which running flows are watched, and an alert says when one is not."""

from datetime import timedelta

import pytest
from django.db.models import F

from dashboard.models import Connection, Flow
from dashboard.monitoring import blind_spots
from tests.harness.data import simple_chain, turn
from tests.harness.recorded import MODEL
from tests.harness.tracing import batches
from tests.support.alerts import messages_at, send_due, streamed, watch_once
from tests.support.connecting import connect
from tests.support.live_pentagi import LivePentagi
from tests.support.pages import accepted, install, words
from tests.support.sending import long_run, send


@pytest.fixture
def alerted(client, receiver, settings):
    settings.BLIND_SECONDS = 0
    client.post("/stream/alerts/", {"alert_url": receiver.alert_url})

    def messages():
        watch_once()
        watch_once()
        return messages_at(receiver)

    return messages


def running(client):
    return words(client.get("/stream/running/"))


def answer(client, page, window):
    (name,) = page.context["question"].models
    field = f"window.{name}" if name else "window"
    accepted(client, client.post("/installation/answer/", {field: window}))


def test_a_running_flow_is_listed_with_its_fullest_chain(client):
    streamed(client, simple_chain("a"), "coder", window="64K")
    streamed(client, simple_chain("x" * 20_000), "pentester", window="64K")
    streamed(client, simple_chain("a") + turn("ok", "hack_result"), key="ended", window="64K")
    selected = client.get(Flow.objects.first().get_absolute_url()).context["selected"]
    (row,) = client.get("/stream/").context["running"].listed
    assert row.fullness == selected.calls.tokens[-1] / selected.setup.serving.room
    assert f"Running Watched Pentester fills about {row.fullness:.0%} of its room" in running(
        client
    )
    assert "watched when they go on: 1 flow" in running(client)


def test_connecting_asks_for_the_window_and_a_flow_without_one_is_told_of(
    client, postgres, alerted
):
    pentagi = LivePentagi(postgres)
    pentagi.start_flow(1)
    pentagi.work(1)
    assert f"What window is {MODEL} served with?" in words(connect(client, pentagi.url))
    (lost,) = alerted()
    assert f"cannot watch this flow. The window of {MODEL} is not known" in lost
    assert "Not watched The window of" in running(client)
    pentagi.set_status(1, "waiting")
    assert len(alerted()) == 1
    answer(client, client.get("/stream/"), "128K")
    assert alerted()[1].startswith("Chaintune can watch this flow again.")
    assert "Running Watched" in running(client)
    for path in ("/stream/", f"/connections/{Connection.objects.get().pk}/"):
        assert client.get(path).context["question"] is None


def test_the_window_that_is_given_before_any_flow_serves_the_first(client, postgres, alerted):
    pentagi = LivePentagi(postgres)
    answer(client, connect(client, pentagi.url), "128K")
    assert connect(client, pentagi.url).context["question"] is None
    pentagi.start_flow(1)
    pentagi.work(1)
    assert alerted() == []
    assert "Running Watched" in running(client)


def test_a_window_that_only_a_past_refusal_states_is_still_asked_for(client, postgres):
    pentagi = LivePentagi(postgres)
    pentagi.start_flow(1)
    pentagi.work(1)
    pentagi.refuse_coder(1)
    assert connect(client, pentagi.url).context["question"].models == [MODEL]


def test_a_flow_that_ends_unwatched_closes_its_blind_spot(client, alerted):
    streamed(client, simple_chain("a"))
    assert len(alerted()) == 1
    streamed(client, simple_chain("a") + turn("ok", "hack_result"))
    assert "has ended" in alerted()[1]


def test_a_flow_that_cannot_be_judged_is_told_of(client, alerted, monkeypatch, caplog):
    monkeypatch.setattr("dashboard.monitoring.judging.verdict_of", lambda _: 1 / 0)
    streamed(client, simple_chain("a"), window="1M")
    (lost,) = alerted()
    assert "It could not be judged" in lost
    assert "ZeroDivisionError" in caplog.text


def test_a_flow_whose_changes_go_unjudged_is_told_of(client, alerted, receiver):
    streamed(client, simple_chain("a"), window="1M")
    Flow.objects.update(updated=F("updated") + timedelta(minutes=2))
    blind_spots.review()
    send_due()
    assert "have not been judged" in messages_at(receiver)[0]


def test_a_stream_that_breaks_off_is_told_of_and_so_is_its_return(sender, alerted):
    install(window="1M")
    *first, last = batches(long_run(5), 4)
    send(sender, first)
    assert alerted() == []
    Flow.objects.update(updated=F("updated") - timedelta(minutes=16))
    assert "nothing has arrived for 15 minutes" in alerted()[0]
    send(sender, [last])
    assert "can watch this flow again" in alerted()[1]
