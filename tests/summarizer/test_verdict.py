"""The verdict counts all that a server would refuse, and says what it rests on."""

from dataclasses import replace

import pytest
from hypothesis import given, settings

from harness.data import chain_of, original, say, simple_chain, turn
from summarizer.analysis.analysis import analyse
from summarizer.analysis.report import Report
from summarizer.chains.run_log import ChainLog, ModelName
from tests.support import strategies
from tests.support.analysis import BARE, as_flow, flows_in, recorded, replayed, scenario_of
from tests.support.rows import summary_turn

ASSISTANT = chain_of(original("flow2-assistant"), "assistant")
SURE = {"max_tokens__all": 4096, "pentagi": "main"}


def verdict(*chains, **values):
    return Report(replayed(*chains, **values)).verdict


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
    assert "the next call of Generator" in report.verdict.headline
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
    assert "max_tokens of 32,768 leaves no room" in Report(found).verdict.headline


def test_an_unknown_max_tokens_makes_the_headline_conditional_where_the_default_would_not_fit():
    found = replayed(asked(20000), window=32768, **BARE)
    tone, _, headline = Report(found).verdict
    assert (found.fits, tone, Report(found).next_step.action) == (True, "unsure", "config")
    assert (
        "only if max_tokens is at most about 12,768, where PentAGI's default is 16,384" in headline
    )
    assert verdict(asked(20000), window=32768, server="ollama", **BARE).tone == "good"
    assert verdict(asked(16000), window=32768, **BARE).tone == "good"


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
    assert "single exchanges does not fit" in report.verdict.headline
    assert "a prompt to the summarizer" in report.verdict.headline
    assert report.findings[0][0].severity == "error"


CRASHING = {"KEEP_QA_SECTIONS": 5, "LAST_SEC_BYTES": 131072, "window": "1M"}
PENTESTER = chain_of(original("flow1-pentester-task2"))


@pytest.mark.parametrize(
    ("release", "fits", "tone", "words"),
    [
        ("v2.0", False, "bad", "PentAGI v2.0.0 and earlier crash after call"),
        ("v2.1", True, "good", "to spare"),
        ("", True, "unsure", "only on PentAGI v2.1.0 or newer"),
    ],
)
def test_the_crash_of_early_releases(release, fits, tone, words):
    report = Report(replayed(PENTESTER, pentagi=release, **CRASHING))
    assert (report.analysis.fits, report.verdict.tone) == (fits, tone)
    assert words in report.verdict.headline
    assert any("need PentAGI v2.1.0" in line for line in report.env_comments) is (release != "v2.0")


def test_a_verdict_that_rests_on_the_guard_names_the_release():
    values = {
        "window": 32768,
        "guard": True,
        "bytes_per_token": 4.4,
        "reserve_tokens": 1000,
        "max_tokens__all": 1000,
    }
    long, values["PRESERVE_LAST"] = chain_of(simple_chain(*["x" * 5000] * 40)), False
    assert "only on a PentAGI newer than v2.1.0" in verdict(long, **values).headline
    assert verdict(long, pentagi="main", **values).tone == "good"
    assert verdict(long, pentagi="v2.1", **values).tone == "bad"


@pytest.mark.parametrize(
    ("spare", "fits", "tone"),
    [(0.5, True, "good"), (0.05, True, "unsure"), (-0.05, False, "unsure"), (-0.5, False, "bad")],
)
def test_a_call_within_the_error_of_the_limit_is_too_close_to_tell(spare, fits, tone):
    chain = asked(50_000)
    window = int(replayed(chain).peak_tokens * (1 + spare)) + 4096
    found = replayed(chain, window=window, **SURE)
    assert (found.fits, Report(found).verdict.tone) == (fits, tone)
    assert Report(found).verdict.headline.startswith("Too close to tell") is (tone == "unsure")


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
    assert "no window for lab" in Report(found).verdict.headline


def test_a_what_if_and_a_history_with_gaps_are_never_green():
    assert (
        "only if no tool result is over 1 KB"
        in verdict(asked(9), window="1M", max_result_bytes=1024).headline
    )
    assert verdict(chain_of([say("human", "h"), *summary_turn("s")]), window="1M").tone == "unsure"


def test_an_image_counts_by_bytes_for_the_rules_and_not_for_tokens():
    found = analyse(
        flows_in("cases/small-image.json"), scenario_of(window=16384, bytes_per_token=3.2)
    )
    assert found.fits
    assert found.chains[0].replay.sizes[0] > 60_000


@settings(max_examples=40)
@given(strategies.chains)
def test_the_window_needed_is_the_smallest_in_which_every_call_fits(messages):
    chain, values = chain_of(messages), {"LAST_SEC_BYTES": 4000, "max_tokens__all": 700}
    if needed := replayed(chain, **values).window_needed:
        assert replayed(chain, window=needed, **values).fits
        assert not replayed(chain, window=needed - 1, **values).fits


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (
            {"window": "128K"},
            "however long the run, while a single turn stays under",
        ),
        ({"window": "16K"}, "allow no bound in this window. A window of"),
        ({"window": "1M", "PRESERVE_LAST": False}, "With PRESERVE_LAST off"),
    ],
)
def test_the_guarantee_stands_beside_every_verdict(values, words):
    assert words in Report(replayed(PENTESTER, **values)).guarantee


def test_flows_of_one_name_are_told_apart():
    found = analyse([*as_flow(asked(9)), *as_flow(asked(90_000))], scenario_of(window=9000))
    assert "of pentester (flow #2)" in Report(found).verdict.headline
