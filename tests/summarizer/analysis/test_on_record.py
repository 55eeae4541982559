"""A refused call counts against the deployment that it ran under, unless it was harmless."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from summarizer.analysis.analysis import analyse
from summarizer.analysis.verdict import verdict_of
from summarizer.flows.anonymous import anonymous
from summarizer.intake.parsing import parse_flow
from summarizer.record.run_log import Failure
from tests.harness.data import read, say, simple_chain
from tests.support.analysis import installation_of, scenario_of
from tests.support.rows import chain_row

HOSTED = {"model": "deepseek-chat", "model_provider": "deepseek"}
OWN = {"model": "m", "model_provider": "custom"}
UNREAD = "API returned unexpected status code: 400: no (code 7)"
WORDS = st.sampled_from(
    [
        *("context", "length", "prompt", "input", "tokens", "max_tokens", "exceeds", "too large"),
        *("limit of 999999", "maximum context length is 9999999 tokens", "tokens per minute"),
        *(
            "Range of input length should be [1, 500000]",
            "valid range of max_tokens is [1, 900000]",
        ),
        *("timeout", "connection reset", "context canceled", "status code: 503", "EOF", "\n", "."),
    ]
)


def at(minute):
    return f"2026-01-01 10:{minute:02}:00+00"


def failed_flow(error, model=HOSTED, went_on=False, others=()):
    prompt = (
        "<context>\n<barrier_tools>\n<tool>code_result</tool>\n</barrier_tools>\n<message>\n"
        f"I'm stuck, and each attempt failed with errors:\n\n{error}\n\nI'm asking.\n"
        "</message>\n</context>\n"
    )
    times = {"created_at": at(0), "updated_at": at(9 if went_on else 1)}
    advice = [say("system", "s"), say("human", prompt), say("ai", "Try again.")]
    rows = [
        chain_row(1, simple_chain("a" * 4000, "b" * 4000), "coder", **times, **model),
        chain_row(2, advice, "reflector", created_at=at(5), **model),
        *others,
    ]
    return parse_flow(read(rows)[0])


def state_of(flow, *installation, **values):
    return verdict_of(analyse([flow], scenario_of(*installation, **values))).state


@given(
    st.sampled_from([400, 413, 422]),
    st.lists(WORDS | st.text(max_size=12), max_size=8).map(" ".join),
    st.sampled_from(["", "agent model call failed: "]),
    st.sampled_from([HOSTED, OWN]),
    st.booleans(),
)
def test_no_refusal_leaves_a_flow_green_as_it_ran(status, text, prefix, model, went_on):
    error = f"{prefix}API returned unexpected status code: {status}: {text}"
    flow = failed_flow(error, model, went_on)
    installation = installation_of(window="1M") if model is OWN else installation_of()
    failures = [failed.failure for failed in flow.log.failures]
    assert failures
    assert state_of(flow, installation) != "fits" or all(f.is_harmless for f in failures)


@pytest.mark.parametrize(
    "error",
    [
        "API returned unexpected status code: 401: Incorrect API key provided",
        "googleapi: Error 400: API key not valid. Please pass a valid API key.",
    ],
)
def test_a_flow_that_failed_on_a_wrong_key_is_judged_on_its_sizes(error):
    flow = failed_flow(error, OWN)
    assert flow.has_died
    states = [state_of(flow, window=window, pentagi="v2.1") for window in ("128K", "8K")]
    assert states == ["fits", "fails"]


def test_an_error_of_the_server_counts_only_if_it_ended_a_chain():
    error = "API returned unexpected status code: 500: oops"
    assert [state_of(failed_flow(error, went_on=went_on)) for went_on in (False, True)] == [
        "unknown",
        "fits",
    ]


def test_a_larger_window_than_the_flow_ran_with_is_another_server():
    flow, installation = failed_flow("prompt is too long", OWN), installation_of(window="64K")
    states = [state_of(flow, installation, window=window) for window in ("64K", "128K")]
    assert states == ["fails", "fits"]


def test_a_size_between_the_largest_answered_and_the_refused_is_too_close_to_tell():
    other = chain_row(3, simple_chain("a" * 4000, "b" * 2000), "coder", task_id=2, **OWN)
    flow = failed_flow("prompt is too long", OWN, others=[other])
    _, between = analyse([flow], scenario_of(window="64K")).chains
    assert (between.calls.misfits, between.calls.unproven) == ([], [2])
    assert 2 in between.calls.at_risk


def test_an_answer_holds_for_its_own_error_and_in_a_report_without_text():
    flow, other = failed_flow(f"{UNREAD} req_0123456789abcdef0"), failed_flow(f"{UNREAD} again")
    answer = {f"refusal.{flow.log.failures[0].failure.mark}": "other"}
    retried = failed_flow(f"{UNREAD} req_fedcba98765432100")
    states = [state_of(its, **answer) for its in (flow, *anonymous([flow]), retried, other)]
    assert states == ["fits", "fits", "fits", "unknown"]


def test_an_error_that_an_earlier_release_stored_unread_is_judged_by_what_it_says():
    (recording,) = read(
        json.dumps(chain_row(1, simple_chain("a" * 9000), "coder", **HOSTED)).encode()
    )
    stored = Failure(text="400: Range of input length should be [1, 4000]")
    chain = recording.chains[0]
    recording.chains = [replace(chain, log=structs.replace(chain.log, failure=stored))]
    (result,) = analyse([parse_flow(recording)], scenario_of()).chains
    assert (result.setup.serving.room, result.calls.misfits) == (4000, [1])
