"""Which flows of a database are followed, and what is said when one cannot be."""

import pytest

from dashboard.models import Connection, Flow
from tests.harness.data import DATA, simple_chain, turn
from tests.harness.postgres import PASSWORD
from tests.support.alerts import messages_at, watch_once
from tests.support.connecting import connect, sizes
from tests.support.live_pentagi import LivePentagi, copied_tables
from tests.support.pages import install, words
from tests.support.rows import summarizer_row, summary_turn


@pytest.fixture
def live(client, postgres, receiver):
    client.post("/stream/alerts/", {"alert_url": receiver.alert_url})
    install(window="1M")
    return LivePentagi(postgres)


def followed():
    watch_once()
    return sorted(Flow.objects.filter(following=True).values_list("pentagi_id", flat=True))


def started(live, *numbers, status="running"):
    for number in numbers:
        live.start_flow(number, status)
        live.work(number)


def test_running_and_waiting_flows_are_followed_and_finished_ones_once_they_resume(client, live):
    for number, status in enumerate(["running", "waiting", "finished", "failed"], 1):
        started(live, number, status=status)
    connect(client, live.url)
    assert followed() == [1, 2]
    live.set_status(3, "running")
    assert followed() == [1, 2, 3]


def test_a_flow_that_begins_dies_and_ends_between_two_reads_is_told_of(client, live, receiver):
    connect(client, live.url)
    started(live, 1)
    live.refuse_coder(1)
    live.set_status(1, "finished")
    assert followed() == [1]
    (message,) = messages_at(receiver)
    assert "coder" in message


def test_a_connection_that_is_forgotten_and_made_again_follows_the_same_flow(client, live):
    started(live, 1, status="waiting")
    connect(client, live.url)
    watch_once()
    client.post(f"/connections/{Connection.objects.get().pk}/forget/")
    assert followed() == []
    connect(client, live.url)
    assert (followed(), Flow.objects.count()) == ([1], 1)


def test_a_flow_that_the_operator_stops_or_deletes_is_left_alone(client, live):
    started(live, 1, 2)
    connect(client, live.url)
    watch_once()
    first, second = (flow.get_absolute_url() for flow in Flow.objects.order_by("pentagi_id"))
    client.post(f"{first}follow/", {"follow": "false"})
    client.post(f"{second}delete/")
    live.work(1, turns=2)
    live.work(2, turns=2)
    assert (followed(), Flow.objects.count()) == ([], 1)
    client.post(f"{first}follow/", {"follow": "true"})
    assert (followed(), sizes(Flow.objects.get())[0][0]) == ([1], 2)


def test_a_new_flow_with_an_unreadable_row_is_told_of_and_followed_once_it_is_mended(
    client, live, receiver, settings, caplog
):
    settings.BLIND_SECONDS = 0
    connect(client, live.url)
    started(live, 1, 2)
    live.spoil(1)
    assert followed() == followed() == [2]
    assert caplog.text.count("Flow 1 of") == 1
    assert "row 1999" in words(client.get("/stream/")).lower()
    live.mend(1)
    assert followed() == followed() == [1, 2]
    lost, regained = messages_at(receiver)
    assert "Chaintune cannot follow flow 1 of" in lost
    assert "Chaintune can follow flow 1 of" in regained


@pytest.mark.parametrize("has_trace", [True, False])
def test_a_chain_that_is_read_before_its_summarizers_row_stays_one_flow(client, live, has_trace):
    live.start_flow(1)
    if not has_trace:
        live.execute("UPDATE flows SET trace_id = NULL")
    live.write_chain(1, [*simple_chain(), *turn("first", "browser"), *turn("second")])
    connect(client, live.url)
    watch_once()
    live.write_chain(1, [*simple_chain(), *summary_turn("s"), *turn("second"), *turn("third")])
    watch_once()
    live.write_chain(
        1, summarizer_row(5, "s", turn("first", "browser"))["chain"], "summarizer", row=5
    )
    watch_once()
    client.post(f"/connections/{Connection.objects.get().pk}/flows/1/", {"follow": ""})
    flow = Flow.objects.get()
    assert (flow.following, flow.trouble, sizes(flow)[0][0]) == (True, "", 3)


def test_after_a_reinstall_the_new_flow_1_is_followed_as_another_flow(client, live, receiver):
    started(live, 1)
    connect(client, live.url)
    watch_once()
    old = Flow.objects.get()
    live.reinstall()
    started(live, 1)
    listing = f"/connections/{old.connection_id}/"
    assert "Target 1 Followed" not in words(client.get(listing))
    live.refuse_coder(1)
    assert followed() == [1]
    assert Flow.objects.get(following=True) != old
    assert "Target 1 Followed" in words(client.get(listing))
    replaced, died = messages_at(receiver)
    assert "Was PentAGI reinstalled?" in replaced
    assert "coder" in died


@pytest.mark.parametrize("status", ["waiting", "finished"])
def test_a_death_of_last_week_is_no_news_but_the_next_one_is(client, live, receiver, status):
    started(live, 1, status=status)
    live.refuse_coder(1)
    live.make_old()
    connect(client, live.url)
    if status == "finished":
        client.post(f"/connections/{Connection.objects.get().pk}/flows/1/", {"follow": ""})
    assert (followed(), messages_at(receiver)) == ([1], [])
    live.work(1, task=2)
    live.refuse_coder(1, task=2)
    watch_once()
    assert len(messages_at(receiver)) == 1


def test_a_chain_from_before_we_connected_that_is_refused_after_is_news(client, live, receiver):
    started(live, 1)
    connect(client, live.url)
    live.refuse_coder(1)
    watch_once()
    assert len(messages_at(receiver)) == 1


def test_a_death_that_only_the_assistants_log_records_is_told(client, live, receiver):
    live.execute(
        "CREATE TABLE assistantlogs (id bigint, type text, message text, result text,"
        " result_format text, flow_id bigint, assistant_id bigint, created_at timestamptz,"
        " thinking text)"
    )
    tables = copied_tables((DATA / "cases/v22-assistant.sql").read_text())
    report = tables.pop("assistantlogs")
    live.restore(tables.values())
    connect(client, live.url)
    watch_once()
    assert messages_at(receiver) == []
    live.restore([report])
    watch_once()
    (message,) = messages_at(receiver)
    assert "assistant" in message
    assert "12,288" in message


def test_a_flow_that_pentagi_marks_as_failed_is_told_of(client, live, receiver):
    started(live, 1)
    connect(client, live.url)
    watch_once()
    live.set_status(1, "failed")
    watch_once()
    assert messages_at(receiver)[0].startswith("PentAGI marked the flow as failed.")


def test_an_outage_is_told_once_after_some_minutes_and_so_is_its_end(
    client, postgres, live, receiver, settings
):
    started(live, 1)
    connect(client, live.url)
    postgres.stop()
    try:
        watch_once()
        assert messages_at(receiver) == []
        settings.BLIND_SECONDS = 0
        watch_once()
        watch_once()
    finally:
        postgres.start()
    watch_once()
    watch_once()
    lost, regained = messages_at(receiver)
    assert "cannot read PentAGI's database 127.0.0.1" in lost
    assert "Nothing is listening" in lost
    assert PASSWORD not in lost
    assert regained.startswith("Chaintune can read PentAGI's database")


def test_a_short_outage_is_not_told(client, postgres, live, receiver):
    connect(client, live.url)
    postgres.stop()
    try:
        watch_once()
    finally:
        postgres.start()
    watch_once()
    assert messages_at(receiver) == []


def test_a_role_with_too_few_grants_still_follows_and_is_given_the_statement(
    client, postgres, live
):
    live.execute(f"CREATE ROLE {live.name} LOGIN PASSWORD '{PASSWORD}'")
    live.execute(f"GRANT SELECT ON flows, msgchains, assistants, providers TO {live.name}")
    started(live, 1)
    page = connect(client, postgres.url(live.name, user=live.name))
    assert "Without toolcalls, Chaintune may miss" in words(page)
    assert followed() == [1]
    assert "may not read toolcalls, goose_db_version" in words(client.get("/stream/"))
    live.execute(page.context["grant"].statement)
    assert client.get(page.request["PATH_INFO"]).context["grant"] is None
