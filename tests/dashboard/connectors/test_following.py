import csv
import io
from datetime import timedelta

import psycopg
import pytest
from django.db import OperationalError
from django.db.models import F, QuerySet
from msgspec import structs

from dashboard.connectors import following
from dashboard.models import Connection, Flow
from dashboard.storage.loading import load_flow
from tests.harness.data import (
    DATA,
    DATABASE,
    json_lines,
    read,
    say,
    simple_chain,
    turn,
    unzipped,
)
from tests.support.connecting import connect, follow, sizes
from tests.support.pages import HTMX, words
from tests.support.rows import chain_row, summarizer_row, summary_turn

WRITES = json_lines(DATABASE / "live-writes.jsonl.gz")


def poll(client, flow):
    """One read by `serve`, and then what is wrong, if anything."""
    for connection in Connection.objects.all():
        following.follow(connection)
    return Flow.objects.get(pk=flow.pk).trouble or "Live"


def write(pentagi, *rows):
    others = {"model": "m", "model_provider": "custom", "usage_in": 0, "usage_out": 0}
    for row in rows:
        pentagi.write(others | {"subtask_id": None} | row)


def follow_rows(client, pentagi, *rows):
    pentagi.execute("DELETE FROM msgchains")
    write(pentagi, *rows)
    return follow(client, pentagi)


@pytest.mark.parametrize("writes_per_poll", [1, 50])
def test_following_loses_nothing_between_polls(client, pentagi, writes_per_poll):
    pentagi.execute("DELETE FROM msgchains")
    pentagi.write(WRITES[0])
    flow, seen = follow(client, pentagi), []
    for start in range(1, len(WRITES), writes_per_poll):
        for row in WRITES[start : start + writes_per_poll]:
            pentagi.write(row)
        assert poll(client, flow) == "Live"
        seen += sizes(flow)
    assert seen == sorted(seen)
    assert seen[-1] == (46, 180507)


def test_a_poll_with_nothing_new_changes_nothing(client, pentagi):
    flow = follow(client, pentagi)
    poll(client, flow)
    assert Flow.objects.get().revision == flow.revision


def test_following_recovers_when_the_database_comes_back(client, postgres, pentagi):
    pentagi.execute("DELETE FROM msgchains WHERE id > 88")
    flow = follow(client, pentagi)
    postgres.stop()
    try:
        assert poll(client, flow).startswith("Nothing is listening")
        assert "Staging review Not updating" in words(client.get("/"))
        assert "The last good read was at" in words(client.get(flow.get_absolute_url()))
    finally:
        postgres.start()
    pentagi.write(WRITES[0])
    assert (poll(client, flow), len(sizes(flow))) == ("Live", 4)


def test_another_installation_behind_the_same_address_is_not_merged_in(client, pentagi):
    flow = follow(client, pentagi)
    pentagi.execute("UPDATE msgchains SET created_at = now()")
    before = sizes(flow)
    poll(client, flow)
    assert "Was PentAGI reinstalled?" in words(client.post(f"{flow.get_absolute_url()}poll/"))
    assert sizes(flow) == before
    assert Flow.objects.get(pentagi_id=1, following=True) != flow


def test_a_result_that_was_seen_whole_stays_whole_once_it_is_summarized(client, pentagi):
    large = "".join(f"line {n}\n" for n in range(20_000))
    flow = follow_rows(client, pentagi, chain_row(1, simple_chain(large)))
    write(pentagi, summarizer_row(2, "s", turn(large)))
    write(pentagi, chain_row(1, [*simple_chain(), *summary_turn("s"), *turn("b")]))
    assert poll(client, flow) == "Live"
    (chain,) = load_flow(Flow.objects.get(pk=flow.pk)).chains
    assert [turn.largest_result[0] - 10 for turn in chain.history.turns] == [len(large), 1]
    assert chain.gaps == ""


@pytest.mark.parametrize("results", [[], ["a"]], ids=["unanswered again", "answered"])
def test_following_goes_on_when_a_restore_replaces_the_first_request(client, pentagi, results):
    flow = follow_rows(client, pentagi, chain_row(1, simple_chain(human="a long first request")))
    restored = simple_chain(*results, human="another")
    write(pentagi, chain_row(2, restored))
    assert poll(client, flow) == "Live"
    assert sizes(flow) == [(len(results), read(restored)[0].chains[0].history.size)]


def test_following_takes_the_usual_model_and_a_last_single_exchange(client, pentagi):
    flow = follow_rows(client, pentagi, chain_row(1, simple_chain(), "generator", model="small"))
    write(pentagi, chain_row(2, simple_chain("a", "b"), model="large"))
    poll(client, flow)
    seen = Flow.objects.get()
    write(pentagi, chain_row(3, [say("human", "x" * 300), say("ai", "y")], "adviser", usage_in=100))
    poll(client, flow)
    flow.refresh_from_db()
    assert (seen.model, seen.bytes_per_token, flow.bytes_per_token) == ("large", None, 3.0)
    assert flow.revision != seen.revision


def test_a_change_in_the_bill_alone_is_a_change(client, pentagi):
    flow = follow_rows(client, pentagi, chain_row(1, simple_chain("a")))
    pentagi.execute("UPDATE msgchains SET usage_out = 7")
    poll(client, flow)
    assert flow.chains.get().log.bills[0].usage.output == 7
    assert Flow.objects.get().revision != flow.revision


@pytest.mark.parametrize("name", ["defaults", "tight", "refused", "traced"])
def test_a_followed_recording_ends_as_an_import_of_its_rows(client, pentagi, name):
    content = unzipped(DATA / f"recorded/{name}/msgchains.csv.gz")
    header, *rows = csv.reader(io.StringIO(content.decode()))
    kinds = {"chain": "json", "updated_at": "timestamptz", "id": "int", "flow_id": "int"}
    columns = ", ".join(f"{column} {kinds.get(column, 'text')}" for column in header)
    pentagi.execute(f"DROP TABLE msgchains; CREATE TABLE msgchains ({columns})")
    flow, step = None, len(rows) // 5
    for start in range(0, len(rows), step):
        with (
            psycopg.connect(pentagi.url) as connection,
            connection.cursor().copy("COPY msgchains FROM STDIN") as copy,
        ):
            for row in rows[start : start + step]:
                copy.write_row([cell or None for cell in row])
        flow = flow or follow(client, pentagi, int(rows[0][header.index("flow_id")]))
        assert poll(client, flow) == "Live"
    (imported,) = read(content)
    flow.refresh_from_db()
    assert (flow.log, flow.model, flow.measured) == (
        structs.replace(imported.log, title="Staging review"),
        imported.model,
        imported.measured,
    )
    assert sizes(flow) == [
        (len(chain.history.turns), chain.history.size) for chain in imported.chains
    ]
    assert [chain.log for chain in load_flow(Flow.objects.get(pk=flow.pk)).chains] == [
        chain.log for chain in imported.chains
    ]


def test_importing_a_followed_flow_leaves_it_followed(client, pentagi):
    flow = follow(client, pentagi)
    listing = f"/connections/{flow.connection_id}/"
    client.post(f"{listing}flows/1/")
    assert poll(client, flow) == "Live"
    assert "Staging review Followed" in words(client.get(listing))


def test_a_database_that_hangs_or_has_lost_the_flow_shows_as_such(client, pentagi):
    flow = follow(client, pentagi)
    assert "Not updating" not in words(client.get("/"))
    Connection.objects.update(checked=F("checked") - timedelta(minutes=1))
    assert "does not answer. The last good read" in words(
        client.post(f"{flow.get_absolute_url()}poll/")
    )
    pentagi.execute("UPDATE flows SET deleted_at = now()")
    assert "has been deleted" in poll(client, flow)
    assert "Staging review Not updating" in words(client.get("/"))


def test_a_new_flow_is_picked_up_and_one_that_was_deleted_here_stays_away(client, pentagi):
    def read_once():
        following.follow(Connection.objects.get())
        return [*Flow.objects.values_list("pentagi_id", flat=True)]

    pentagi.execute("DELETE FROM msgchains WHERE flow_id = 1")
    connect(client, pentagi.url)
    assert read_once() == []
    pentagi.write(WRITES[0])
    assert (read_once(), Flow.objects.get().is_live) == ([1], True)
    client.post(f"{Flow.objects.get().get_absolute_url()}delete/")
    assert read_once() == []


def test_forgetting_a_connection_that_is_down_ends_its_trouble(client, pentagi):
    flow = follow(client, pentagi)
    Flow.objects.update(problem="Down.")
    client.post(f"/connections/{flow.connection_id}/forget/")
    assert words(client.post(f"{flow.get_absolute_url()}poll/")) == "Not following"


def test_a_poll_tells_of_a_failure_of_our_own_database(client, pentagi, monkeypatch):
    def fail(flow):
        raise OperationalError

    flow = follow(client, pentagi)
    monkeypatch.setattr(QuerySet, "first", fail)
    response = client.post(f"{flow.get_absolute_url()}poll/", headers=HTMX)
    assert words(response) == "Not updating Chaintune's own database does not answer."
