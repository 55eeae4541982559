"""The verdict counts all that a server would refuse, and says what it rests on."""

import io
import lzma
from dataclasses import replace

import pytest
from hypothesis import given, settings

from summarizer.analysis.analysis import analyse
from summarizer.analysis.report import Report
from summarizer.analysis.verdict import Verdict
from summarizer.intake.files import read_files
from summarizer.intake.parsing import parse_flow
from summarizer.record.run_log import ChainLog, ModelName
from tests.harness.data import DATA, chain_of, original, say, simple_chain, turn
from tests.support import strategies
from tests.support.analysis import BARE, as_flow, flows_in, recorded, replayed, scenario_of
from tests.support.rows import summary_turn

ASSISTANT = chain_of(original("flow2-assistant"), "assistant")
SURE = {"max_tokens__all": 4096, "pentagi": "main"}


def verdict(*chains, **values):
    return Report(replayed(*chains, **values)).verdict


def headline(*chains, **values):
    return Report(replayed(*chains, **values)).headline


def asked(size):
    return chain_of([say("human", "x" * size), say("ai", "a")])


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ([], True),
        (turn("a"), True),
        (summary_turn("a"), True),
        ([say("ai", "a"), say("human", "more")], True),
        (turn("a", tool="hack_result"), False),
        ([say("ai", "a")], False),
        (turn("a")[:1], False),
    ],
)
def test_where_a_history_has_a_next_call(ending, expected):
    assert chain_of([*simple_chain(), *ending]).history.has_next_call is expected


def test_a_flow_that_died_at_its_first_call():
    values = {"window": 32768, "reserve_tokens": 26214, "bytes_per_token": 3.2}
    report = Report(analyse(flows_in("cases/first-call-refused.jsonl"), scenario_of(**values)))
    found = report.analysis
    assert (found.peak_tokens, found.least_headroom, found.safe_max_tokens) == (7063, -509, 25705)
    assert "the next call of Generator" in report.headline
    assert "ends at a request that does not fit, its call 1" in report.cautions[0]
    assert "It holds the system prompt" in report.cautions[0]


def test_the_requests_that_a_real_server_refused_are_the_ones_that_do_not_fit():
    found = analyse(recorded("refused"), scenario_of(window=32768, max_tokens__all=8192))
    over = [
        (c.chain.agent, c.calls.misfits == [c.answered]) for c in found.chains if c.calls.misfits
    ]
    assert (over, found.misfits) == ([("coder", True), ("assistant", True)], 2)


def test_max_tokens_as_large_as_the_window_leaves_no_room():
    found = replayed(ASSISTANT, window=32768, max_tokens__all=32768)
    assert found.misfits == found.requests
    assert "max_tokens of 32,768 leaves no room" in Report(found).headline


EXACT = {"bytes_per_token": 1, "tool_bytes": 0}


@pytest.mark.parametrize(("size", "state"), [(16384, "fits"), (16385, "fails")])
def test_where_nothing_gives_max_tokens_pentagis_default_counts(size, state):
    assert verdict(asked(size), window=32768, **EXACT).state == state


@pytest.mark.parametrize("window", ["32K", "40K"])
@pytest.mark.parametrize("guard", [True, False])
def test_the_run_that_was_refused_is_red_with_no_yaml(window, guard):
    report = Report(analyse(recorded("refused"), scenario_of(window=window, guard=guard)))
    assert report.verdict.state == "fails" or (guard and report.verdict.cause == "guard")
    assert report.verdict.exit_status


def test_a_flow_with_plenty_of_room_is_plainly_green():
    report = Report(analyse(recorded("defaults"), scenario_of(window="128K", guard=True)))
    assert report.verdict == Verdict("fits")
    assert report.headline.startswith("All 178 calls fit a window of 128K")
    assert report.cautions == []


def test_a_typed_reserve_is_the_answer_room_where_no_max_tokens_is_given():
    values = {"window": 32768, "reserve_tokens": 100, **EXACT}
    assert replayed(asked(20000), **values).least_headroom == 12668
    assert replayed(asked(20000), max_tokens__all=9000, **values).least_headroom == 3768


@pytest.mark.parametrize("server", ["vllm-0.32", "llama.cpp", "ollama"])
@pytest.mark.parametrize(
    ("answer", "max_tokens", "room"), [(10, 16384, 4096), (9000, 16384, 9000), (10, 1000, 1000)]
)
def test_a_server_that_shortens_needs_room_for_the_longest_answer(server, answer, max_tokens, room):
    chain = chain_of([say("human", "x" * 1000), say("ai", "a" * answer)])
    found = replayed(chain, window=32768, server=server, max_tokens__all=max_tokens, **EXACT)
    assert found.least_headroom == 32768 - 1000 - room


def test_a_flow_with_no_recorded_end_is_judged_so_far():
    batches = lzma.decompress((DATA / "recorded/traced/ingestion.jsonl.xz").read_bytes())

    def report(count):
        source = io.BytesIO(b"".join(batches.splitlines(keepends=True)[:count]))
        flows = [parse_flow(flow) for flow in read_files([("ingestion.jsonl", source)])]
        return Report(analyse(flows, scenario_of(window="128K")))

    assert report(86).verdict == Verdict("fits")
    assert report(74).verdict == report(40).verdict == Verdict("fits", so_far=True)
    assert report(74).headline.startswith("So far, all")


@pytest.mark.parametrize(("ratio", "fits"), [(4, True), (3.9, False)])
def test_the_guard_lowers_max_tokens_to_the_room_that_its_own_estimate_leaves(ratio, fits):
    values = {"window": 32768, "guard": True, "max_tokens__all": 32768, "tool_bytes": 0}
    assert replayed(asked(40000), bytes_per_token=ratio, **values).fits is fits


def test_a_prompt_over_the_input_limit_does_not_fit_the_window():
    assert (
        replayed(asked(1_100_000), model="gpt-5", **BARE | {"bytes_per_token": 4}).least_headroom
        == -3000
    )


def test_a_single_exchange_is_held_against_its_own_model():
    def found(window):
        values = {"window": "128K", "model__simple": "small", "window__small": window}
        values |= {"max_tokens__all": 8192}
        return analyse(recorded("traced"), scenario_of(**values))

    assert (found("64K").fits, found("32K").fits) == (True, False)
    report = Report(found("32K"))
    assert "single exchanges does not fit" in report.headline
    assert "a prompt to the summarizer" in report.headline
    assert report.findings[0][0].severity == "error"


CRASHING = {"KEEP_QA_SECTIONS": 5, "LAST_SEC_BYTES": 131072, "window": "1M"}
PENTESTER = chain_of(original("flow1-pentester-task2"))


@pytest.mark.parametrize(
    ("release", "state", "severities"),
    [("v2.0", "fails", ["error"]), ("v2.1", "fits", []), ("", "fits", ["warning"])],
)
def test_the_crash_of_early_releases(release, state, severities):
    report = Report(replayed(PENTESTER, pentagi=release, **CRASHING))
    assert (report.analysis.fits, report.verdict.state) == (state == "fits", state)
    assert ("crashes after call 11" in report.headline) is (state == "fails")
    assert [
        finding.severity for finding, *_ in report.findings if "crash" in finding.title
    ] == severities


def test_a_verdict_that_turns_on_the_guard_asks_for_the_release():
    values = {"window": 32768, "guard": True, "bytes_per_token": 4.4, "max_tokens__all": 1000}
    long = chain_of(simple_chain(*["x" * 5000] * 40))
    values["PRESERVE_LAST"] = False
    report = Report(replayed(long, **values))
    assert (report.verdict.state, report.next_step.action) == ("unknown", "release")
    assert report.verdict.exit_status == 2
    assert "With the guard of v2.2.0, all calls fit; without it" in report.headline
    assert verdict(long, pentagi="main", **values).state == "fits"
    assert verdict(long, pentagi="v2.1", **values).state == "fails"


@pytest.mark.parametrize(
    ("spare", "fits", "state"),
    [(0.5, True, "fits"), (0.05, True, "close"), (-0.05, False, "close"), (-0.5, False, "fails")],
)
def test_a_call_within_the_error_of_the_limit_is_too_close_to_tell(spare, fits, state):
    chain = chain_of([say("human", "some words " * 5000), say("ai", "a")])
    window = int(replayed(chain).peak_tokens * (1 + spare)) + 4096
    found = replayed(chain, window=window, **SURE)
    assert (found.fits, Report(found).verdict.state) == (fits, state)
    assert Report(found).headline.startswith("Too close to tell") is (state == "close")


@pytest.mark.parametrize(("share", "verb"), [(0.95, "may"), (0.5, "does")])
def test_the_note_on_a_last_request_is_no_surer_than_the_verdict(share, verb):
    chain = chain_of(simple_chain(human="word " * 10_000))
    window = int(replayed(chain).peak_tokens * share) + 4096
    (note,) = Report(replayed(chain, window=window, **SURE)).cautions
    assert f"ends at a request that {verb} not fit" in note


def test_one_unknown_window_keeps_the_verdict_open():
    known, unknown = (
        replace(asked(9), log=ChainLog(ModelName(*name)))
        for name in [("openai", "gpt-4o"), ("custom", "lab")]
    )
    found = replayed(known, unknown)
    assert (found.fits, found.missing_windows) == (None, ["lab"])
    assert "no window for lab" in Report(found).headline


def test_a_what_if_cannot_make_a_flow_green():
    chain, values = chain_of(simple_chain("x " * 50_000, "y")), {"max_result_bytes": 1024}
    report = Report(replayed(chain, window="32K", **values))
    assert (report.analysis.fits, report.verdict.state) == (True, "fails")
    assert report.headline.startswith("If no tool result were over 1 KB, all 3 calls would fit")
    assert verdict(chain, window="1M", **values).state == "fits"


def test_a_history_with_gaps_is_green_only_with_room_for_what_is_missing():
    chain = chain_of([say("human", "h"), *summary_turn("s")])
    assert verdict(chain, window="32K").state == "close"
    assert "part of the history is missing" in headline(chain, window="32K")
    assert verdict(chain, window="128K").state == "fits"


def test_an_image_counts_by_bytes_for_the_rules_and_not_for_tokens():
    found = analyse(
        flows_in("cases/small-image.json"), scenario_of(window=16384, bytes_per_token=3.2, **SURE)
    )
    assert found.fits
    assert found.chains[0].replay.sizes[0] > 60_000


@settings(max_examples=40)
@given(strategies.chains)
def test_the_window_needed_is_the_smallest_with_a_green_verdict(messages):
    chain, values = chain_of(messages), {"LAST_SEC_BYTES": 4000, "max_tokens__all": 700}
    has_room_to_answer = verdict(chain, window="1M", **values).state == "fits"
    if has_room_to_answer and (needed := replayed(chain, **values).window_needed):
        assert verdict(chain, window=needed, **values).state == "fits"
        assert verdict(chain, window=needed - 1, **values).state != "fits"


@pytest.mark.parametrize("name", ["defaults", "refused"])
@pytest.mark.parametrize("guard", [True, False])
def test_the_window_needed_for_a_recording_is_green(name, guard):
    def found(window):
        return analyse(recorded(name), scenario_of(window=window, guard=guard))

    assert Report(found(found("24K").window_needed)).verdict.state == "fits"


def test_flows_of_one_name_are_told_apart():
    found = analyse([*as_flow(asked(9)), *as_flow(asked(90_000))], scenario_of(window=9000))
    assert "of pentester (flow #2)" in Report(found).headline
