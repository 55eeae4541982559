"""Joining a streamed flow from its stored events."""

import json
import random

import pytest
from django.db import connection

from dashboard.jobs import watching
from dashboard.models import ApiToken, Chain, Flow, TracedObservation
from dashboard.storage.importing import import_flows
from dashboard.storage.traces import traced_flows, traced_texts
from summarizer import limits
from summarizer.intake.traces import growing
from tests.harness.tracing import batches
from tests.support.pages import words
from tests.support.sending import INGESTION, long_run, pentagi_with, send
from tests.support.streamed import expected, stored
from tests.support.traces import joined, recorded_batches, recorded_events, recorded_flow


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    """So that these short flows have calls that are settled, and take several steps."""
    monkeypatch.setattr(growing, "_UNSETTLED", 4)
    monkeypatch.setattr(traced_flows, "_STEP", 25)


def test_the_recording_gives_what_it_gives_as_a_file(sender):
    send(sender, recorded_batches())
    flow = Flow.objects.get()
    assert (flow.name, flow.source, flow.pentagi_id) == ("Flow 1 of lab", "stream", 1)
    assert stored(flow) == expected(recorded_flow())
    send(sender, recorded_batches()[20:40])
    assert Flow.objects.get().revision == flow.revision


def test_a_traced_chain_keeps_its_schemas_for_a_server_to_count(sender):
    events = recorded_events()[:300]
    send(sender, batches(events, 15))
    (as_file,) = joined(batches(events))
    kept = {chain.key: bytes(chain.tools) for chain in Chain.objects.all()}
    assert kept == {chain.key: chain.tools for chain in as_file.chains}
    assert all(len(chain.tools) == chain.tool_bytes for chain in as_file.chains)


@pytest.mark.parametrize("seed", [1, 2])
def test_events_in_any_order_and_repeated_end_the_same(sender, seed):
    events = recorded_events()[:300]
    mixed = events + events[::7]
    random.Random(seed).shuffle(mixed)
    send(sender, batches(mixed, 15))
    assert stored(Flow.objects.get()) == expected(*joined(batches(events)))


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("order", [list, reversed])
def test_a_summary_is_known_to_stand_in_its_chain_however_batches_fall(sender, size, order):
    events = long_run(20, kept=4)
    send(sender, order(batches(events, size)))
    flow = Flow.objects.get()
    assert stored(flow) == expected(*joined(batches(events)))
    assert [exchange.condensed_a_chain for exchange in flow.log.exchanges] == [True] * 3


@pytest.mark.parametrize("reader", ["page", "api", "import"])
def test_whoever_reads_a_flow_joins_what_has_come(sender, client, reader):
    for body in batches(long_run(5), 3):
        sender.post(INGESTION, json.dumps(body), "application/json")
    flow = Flow.objects.get()
    assert (flow.is_behind, flow.chains.count()) == (True, 0)
    if reader == "page":
        assert "5 calls" in words(client.get(flow.get_absolute_url(), {"window": "128K"}))
    elif reader == "api":
        token = {"Authorization": f"Bearer {ApiToken.issue('script')}"}
        (listed,) = client.get("/api/flows", headers=token).json()["flows"]
        assert listed["chains"] == [{"agent": "pentester", "turns": 5}]
    else:
        import_flows(joined(batches(long_run(5))), Flow.Source.FILE)
    assert (
        stored(Flow.objects.get())[0].items() >= expected(*joined(batches(long_run(5))))[0].items()
    )


def test_a_page_does_not_wait_for_a_long_flow_and_hears_when_the_watch_has_joined_it(
    sender, client, monkeypatch
):
    monkeypatch.setattr(traced_flows, "_QUICKLY_JOINED", 3)
    *first, last = batches(long_run(5), 4)
    send(sender, first)
    sender.post(INGESTION, json.dumps(last), "application/json")
    flow = Flow.objects.get()
    url = flow.get_absolute_url()
    assert client.get(url).context["selected"].answered < 5
    assert str(flow.revision) in client.post(f"{url}poll/").text
    watching.judge_flows()
    assert str(flow.revision) not in client.post(f"{url}poll/").text
    assert client.get(url).context["selected"].answered == 5


def test_joining_again_rewrites_only_the_chain_that_grew(sender):
    send(sender, recorded_batches()[:-8])
    before = dict(Chain.objects.values_list("key", "revision"))
    send(sender, recorded_batches()[-8:])
    after = dict(Chain.objects.values_list("key", "revision"))
    assert len(before.items() & after.items()) >= len(before) - 2 > 0


def test_joining_reads_only_what_is_new_and_reads_it_outside_the_lock(
    transactional_db, monkeypatch
):
    def read_folded(packed):
        reads.append(connection.in_atomic_block)
        return traced_texts.read_folded(packed)

    sender, reads = pentagi_with(ApiToken.issue("lab")), []
    *earlier, last = batches(long_run(200, kept=2), 9)
    send(sender, earlier)
    monkeypatch.setattr(traced_flows, "read_folded", read_folded)
    send(sender, [last])
    assert 0 < len(reads) <= len(last["batch"])
    assert not any(reads)
    assert stored(Flow.objects.get()) == expected(*joined([*earlier, last]))


def test_a_backlog_is_joined_in_steps_also_by_a_process_that_remembers_nothing(sender):
    send(sender, recorded_batches()[:40])
    for body in recorded_batches()[40:]:
        sender.post(INGESTION, json.dumps(body), "application/json")
    traced_flows.forget(lambda _: True)
    flow = traced_flows.catch_up(Flow.objects.get())
    assert not flow.is_behind
    assert stored(flow) == expected(recorded_flow())


def test_a_join_that_another_process_overtakes_is_not_written(sender, monkeypatch):
    def overtaken(joining):
        monkeypatch.setattr(traced_flows, "_prepare_write", prepare)
        write = prepare(joining)
        traced_flows._join_a_step(Flow.objects.get().pk, TracedObservation.objects.latest("pk").pk)
        return write

    prepare, events = traced_flows._prepare_write, batches(long_run(5), 100)
    monkeypatch.setattr(traced_flows, "_prepare_write", overtaken)
    send(sender, events)
    assert stored(Flow.objects.get()) == expected(*joined(events))


def test_a_flow_past_a_limit_keeps_its_turns_and_is_marked(sender, monkeypatch):
    events = long_run(6)
    send(sender, batches(events[:8]))
    turns = Chain.objects.get().turns
    monkeypatch.setattr(limits, "TURNS", limits.TURNS._replace(most=turns + 1))
    send(sender, batches(events[8:], 100))
    assert Chain.objects.values_list("turns", "lost_messages").get() == (turns, 1)


def test_a_gap_is_marked_until_its_events_come(sender, client):
    whole = batches(long_run(30, kept=2), 4)
    send(sender, whole[:4] + whole[10:])
    assert "lost" in words(client.get(Flow.objects.get().get_absolute_url()))
    send(sender, whole[4:10])
    assert stored(Flow.objects.get()) == expected(*joined(whole))
