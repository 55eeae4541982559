import re

import pytest

from dashboard.models import Flow, Message
from dashboard.storage.loading import load_flow
from dashboard.storage.messages import load_text
from tests.harness.data import (
    DATABASE,
    EXPORT,
    as_lines,
    export_rows,
    say,
    simple_chain,
    turn,
    unzipped,
)
from tests.harness.recorded import rows_path
from tests.summarizer.intake.test_merging import SETTINGS, history, snapshots
from tests.support.pages import flow_of, notices, upload, words
from tests.support.rows import chain_row, summarizer_row, summary_turn


def stored_turns(flow):
    return [len(chain.history.turns) for chain in load_flow(flow).chains]


def test_several_files_make_one_flow(client):
    flow = flow_of(client, simple_chain("a"), simple_chain("a", "b"), agent="coder")
    assert [(chain.agent, chain.turns) for chain in flow.chains.order_by("pk")] == [
        ("coder", 1),
        ("coder", 2),
    ]
    assert "chain0 and 1 more" in words(client.get("/"))


def test_one_bad_file_imports_nothing(client):
    response = upload(client, simple_chain("a"), b"oops")
    assert response.status_code == 422
    assert "chain1.json: line 1: this is neither JSON" in words(response)
    assert not Flow.objects.exists()


def test_nuls_and_lone_surrogates_are_stored_as_they_are(client):
    messages = [say("human", "a\0\ud800"), *turn("b\0", tool="t\0\udfff")]
    flow = flow_of(client, messages)
    assert [load_text(flow.chains.get().pk, at) for at in range(3)] == messages
    assert "a␀\ufffd" in client.get(f"{flow.get_absolute_url()}text/human/0/").text
    assert client.get(f"{flow.get_absolute_url()}text/turn/0/").status_code == 200


def test_the_same_export_again_makes_no_copy_in_any_format(client):
    upload(client, EXPORT.read_bytes())
    rows = Message.objects.count()
    response = upload(client, (DATABASE / "msgchains.csv.gz").read_bytes())
    assert (Flow.objects.count(), Message.objects.count()) == (3, rows)
    assert "nothing in it is new" in notices(response)


def test_a_longer_import_updates_and_keeps_the_operators_edits(client):
    flow = flow_of(client, as_lines(export_rows(1)[:11]))
    before = stored_turns(flow)
    Flow.objects.update(name="Mine")
    flow.chains.update(agent="coder")
    upload(client, as_lines(export_rows(1)))
    flow.refresh_from_db()
    assert (before, stored_turns(flow)) == ([15], [40, 83, 27, 46])
    assert (Flow.objects.get().name, flow.chains.earliest("pk").agent) == ("Mine", "coder")


@pytest.mark.parametrize(
    "shorter",
    [lambda rows: rows[:11], lambda rows: [row for row in rows if row["type"] != "summarizer"]],
    ids=["earlier", "without its summarizer rows"],
)
def test_a_shorter_import_never_replaces_a_longer_one(client, shorter):
    flow = flow_of(client, as_lines(export_rows(1)))
    response = upload(client, as_lines(shorter(export_rows(1))))
    assert (Flow.objects.get().summary_bytes, stored_turns(flow)) == (
        flow.summary_bytes,
        [40, 83, 27, 46],
    )
    assert "this import is shorter" in notices(response)


@pytest.mark.parametrize(
    "change",
    [(b"2026-11-03", b"2026-11-04"), (b"#513f89daa17b", b"#another task")],
    ids=["started at another time", "with another request"],
)
def test_flow_1_of_another_installation_is_another_flow(client, change):
    content = as_lines(export_rows(1)[:11])
    upload(client, content)
    upload(client, content.replace(*change))
    assert Flow.objects.count() == 2


def test_a_chain_file_is_matched_by_its_name_and_its_start(client):
    flow = flow_of(client, simple_chain("a"))
    upload(client, simple_chain("a", "b"))
    assert (Flow.objects.count(), stored_turns(flow)) == (1, [2])
    upload(client, simple_chain("a", "b", human="another job"))
    assert Flow.objects.count() == 2


def test_runs_saved_under_one_name_that_begin_alike_are_flows_of_their_own(client):
    for results in ("abc", "abde", "af", "a"):
        assert "Imported" in notices(upload(client, simple_chain(*results)))
    assert "nothing in it is new" in notices(upload(client, simple_chain(*"abc")))
    upload(client, simple_chain(*"afg"))
    assert [stored_turns(flow) for flow in Flow.objects.order_by("pk")] == [[3], [4], [3], [1]]


def test_the_same_chain_in_another_format_is_continued(client):
    flow = flow_of(client, [say("human", "h"), say("ai", "a")])
    roles = ("user", "assistant") * 2
    upload(client, [{"role": role, "content": t} for role, t in zip(roles, "haib", strict=True)])
    assert (Flow.objects.count(), stored_turns(flow)) == (1, [2])


def test_a_second_import_takes_a_newly_chosen_agent_and_new_schemas(client):
    chain = flow_of(client, simple_chain("a"), agent="pentester").chains
    assert "is now coder" in notices(upload(client, simple_chain("a"), agent="coder"))
    assert chain.get().agent == "coder"
    chain.update(agent="searcher")
    upload(client, {"messages": simple_chain("a"), "tools": [{}]}, agent="coder")
    assert (chain.get().agent, chain.get().tool_bytes) == ("searcher", 4)


def test_a_second_import_takes_the_model_and_the_bill_and_a_third_does_not_undo_it(client):
    bare = [chain_row(1, simple_chain("a"))]
    flow = flow_of(client, as_lines(bare))
    told = [
        bare[0] | {"model": "m", "model_provider": "custom", "usage_in": 9},
        chain_row(2, [say("human", "x" * 300), say("ai", "y")], "adviser", usage_in=100),
    ]
    for rows in (told, bare):
        upload(client, as_lines(rows))
        flow.refresh_from_db()
        assert (flow.model, flow.bytes_per_token, len(flow.log.exchanges)) == ("m", 3.0, 1)
        assert flow.chains.get().log.bills[0].usage.input == 9


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
def test_a_cut_copy_of_a_turn_never_replaces_the_whole(client, order):
    large = "".join(f"line {n}\n" for n in range(20_000))
    early = [chain_row(1, simple_chain("a", large))]
    late = [
        chain_row(1, [*simple_chain("a"), *summary_turn("s"), *turn("b")]),
        summarizer_row(2, "s", turn(large)),
    ]
    for rows in [early, late][::order]:
        flow = flow_of(client, as_lines(rows))
    (chain,) = load_flow(flow).chains
    assert [turn.largest_result[0] - 10 for turn in chain.history.turns] == [1, len(large), 1]
    assert (Flow.objects.count(), chain.gaps) == (1, "")


def test_undated_rows_that_part_ways_are_two_flows(client):
    for results in ("abc", "abde"):
        upload(client, as_lines([chain_row(1, simple_chain(*results))]))
    assert [stored_turns(flow) for flow in Flow.objects.order_by("pk")] == [[3], [4]]


def to_the_second(export):
    return re.sub(rb"(:\d\d)\.\d+\+00", rb"\1+00", export)


@pytest.mark.parametrize("saved", [bytes, to_the_second])
def test_two_runs_of_one_task_that_started_in_the_same_second_are_two_flows(client, saved):
    for name in ("defaults", "tight"):
        assert "Imported" in notices(upload(client, saved(unzipped(rows_path(name)))))
    upload(client, rows_path("tight").read_bytes())
    assert [sum(stored_turns(flow)) for flow in Flow.objects.all()] == [178, 178]


def started(seconds, *results, kind="pentester", row=1):
    return chain_row(row, simple_chain(*results), kind, created_at=f"2026-01-01 10:00:{seconds}+00")


@pytest.mark.parametrize(
    ("first", "second", "turns"),
    [
        ([started("08.547188", "a")], [started("08.587562", *"ab")], [[1], [2]]),
        ([started("08.547188", "a")], [started("08.547", *"ab")], [[2]]),
        ([started("08.547188", "a")], [started("09", *"ab")], [[2]]),
        ([started("08", "a")], [started("08.547188", *"ab")], [[2]]),
        ([started("08", *"abc")], [started("08", *"abde")], [[3], [4]]),
        (
            [started("08", "a"), started("09", "b", kind="coder", row=2)],
            [started("08", "a"), started("09", "b", kind="searcher", row=2)],
            [[1, 1], [1, 1]],
        ),
    ],
    ids=["another moment", "cut", "rounded", "finer", "parting ways", "another agent in a row"],
)
def test_a_run_is_known_by_its_times_as_far_as_they_go(client, first, second, turns):
    for rows in (first, second):
        upload(client, as_lines(rows))
    assert [stored_turns(flow) for flow in Flow.objects.order_by("pk")] == turns


def test_an_export_with_rounded_times_does_not_blur_the_stored_ones(client):
    for seconds, results in (("08.547188", "a"), ("08", "ab"), ("08.587562", "abc")):
        upload(client, as_lines([started(seconds, *results)]))
    assert [stored_turns(flow) for flow in Flow.objects.order_by("pk")] == [[2], [3]]


def test_rows_with_no_flow_id_are_told_apart_by_their_times_too(client):
    padded = started("30", *"ab") | {"created_at": " 2026-01-01 10:00:30+00"}
    for row in (started("08", "a"), padded):
        upload(client, as_lines([row | {"flow_id": None}]))
    assert Flow.objects.count() == 2


def test_files_are_parts_of_one_export_only_if_one_table_could_hold_their_rows(client):
    later = [started("40", "b", kind="coder", row=2)]
    earlier = [started("01", *"cd", kind="searcher", row=3)]
    upload(client, *map(as_lines, ([started("30", "a")], later, earlier)))
    assert [stored_turns(flow) for flow in Flow.objects.order_by("pk")] == [[1, 1], [2]]


def test_a_file_that_comes_again_with_another_does_not_take_it_into_its_flow(client):
    other = simple_chain("x", human="another job")
    upload(client, simple_chain("a"))
    upload(client, simple_chain("a"), other)
    upload(client, simple_chain(*"ab"), other)
    assert [stored_turns(flow) for flow in Flow.objects.order_by("pk")] == [[1], [2, 1]]


def test_a_file_that_has_gained_a_chain_grows_its_flow(client):
    chains = [{"messages": simple_chain("a")}, {"messages": simple_chain("x", human="next")}]
    for count in (1, 2):
        upload(client, as_lines(chains[:count]))
    assert stored_turns(Flow.objects.get()) == [1, 1]


def test_a_run_timed_to_the_second_grows_although_a_cut_has_since_lost_its_last_turn(client):
    states = list(snapshots(history(1), SETTINGS[1]))
    for rows in (states[20], states[24]):
        upload(client, as_lines([row | {"created_at": "2026-01-01 10:00:08+00"} for row in rows]))
    assert Flow.objects.count() == 1
