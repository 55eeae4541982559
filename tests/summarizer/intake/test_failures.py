import gzip
import json

import pytest

from summarizer.flows.anonymous import anonymous
from summarizer.intake.parsing import parse_flow
from summarizer.intake.rows.wordings import in_fixer_prompt, in_report, in_tool_error
from summarizer.record.error_reading import read_failure
from summarizer.record.run_log import Failure
from tests.harness.data import DATA, read, say, simple_chain, turn
from tests.harness.recorded import DIED, recording
from tests.harness.tracing import Tracer, batches, system, user, words
from tests.support.rows import chain_row
from tests.support.traces import joined

LENGTH = "This model's maximum context length is 32768 tokens"
REFUSAL = f"API returned unexpected status code: 400: {LENGTH}."
GAVE_UP = "failed to call agent chain: max retries reached, 3: "
CODER_DIED = f"failed to execute handler: failed to get coder result: {GAVE_UP}{REFUSAL}"


@pytest.mark.parametrize(
    ("message", "stated"),
    [
        (
            f"{LENGTH}. However, you requested 8192 output tokens and your prompt contains at "
            "least 24577 input tokens, for a total of at least 32769 tokens.",
            (32768, 8192, None, "vllm"),
        ),
        (
            f"'max_tokens' or 'max_completion_tokens' is too large: 8000. {LENGTH} and your "
            "request has 30000 input tokens (8000 > 32768 - 30000).",
            (32768, 8000, 30000, "vllm"),
        ),
        (
            f"{LENGTH}. However, your prompt contains at least 32769 input tokens, which exceeds "
            "this limit even without any output tokens.",
            (32768, None, None, "vllm-0.32"),
        ),
        (
            f"{LENGTH}. However, you requested 38000 tokens (30000 in the messages, 8000 in the "
            "completion).",
            (32768, 8000, 30000, ""),
        ),
        (
            "Requested token count exceeds the model's maximum context length of 8192 tokens. You "
            "requested a total of 9200 tokens: 4000 tokens from the input messages and 5200 tokens "
            "for the completion.",
            (8192, 5200, 4000, "sglang"),
        ),
        (
            "Input length (9000 tokens) exceeds the maximum allowed length (8186 tokens).",
            (8186, None, 9000, "sglang"),
        ),
        (
            "request (8293 tokens) exceeds the available context size (8192 tokens)",
            (8192, None, 8293, "llama.cpp"),
        ),
        ("the request exceeds the available context size", (None, None, None, "llama.cpp")),
        (
            "input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000",
            (200000, 8192, 199000, ""),
        ),
        ("prompt is too long: 210000 tokens > 200000 maximum", (200000, None, 210000, "")),
        (f"{LENGTH}. However, your messages resulted in 40000 tokens.", (32768, None, 40000, "")),
        ("Your input exceeds the context window of this model.", (None, None, None, "")),
    ],
)
def test_a_refusal_gives_the_numbers_that_it_states(message, stated):
    assert read_failure(message) == Failure("refused", *stated)


@pytest.mark.parametrize(
    ("message", "failure"),
    [
        ("no content and tool calls in response: stop reason 'length'", Failure("cut")),
        ("no content and tool calls in response: stop reason 'MAX_TOKENS'", Failure("cut")),
        (
            "413: Request too large for m on tokens per minute (TPM): Limit 8000, Requested 9100",
            Failure("rate", tokens=9100, limit=8000, status=413),
        ),
        (
            "429: This request would exceed the rate limit of 30,000 input tokens per minute.",
            Failure("rate", limit=30000),
        ),
        (
            "429: too many requests",
            Failure(text="429: too many requests", cause="quota", status=429),
        ),
        ("x" * 100_000, Failure(text="x" * 500)),
        ("Post: context canceled", None),
    ],
    ids=range(7),
)
def test_other_kinds_of_failure(message, failure):
    assert read_failure(message) == failure


def report(*errors):
    return (
        "I'm stuck. I've tried 3 times but each attempt failed with errors:\n\n"
        + "\n".join(errors)
        + "\n\nI'm not sure. What now?"
    )


def at(minute):
    return f"2026-01-01 10:{minute:02}:00+00"


def agent_row(row_id, chain, kind, written):
    return chain_row(row_id, chain, kind, created_at=at(0), updated_at=at(written))


def reflector_row(row_id, message, barrier="code_result"):
    prompt = (
        f"<context>\n  <barrier_tools>\n<tool>{barrier}</tool>\n</barrier_tools>\n\n"
        f"  <said>\n  {message}\n  </said>\n</context>\n"
    )
    chain = [say("system", "s"), say("human", prompt), say("ai", "Try again.")]
    return chain_row(row_id, chain, "reflector", created_at=at(5))


def endings(flow):
    return {chain.agent: chain.log.failure for chain in flow.chains if chain.log.failure}


def test_the_backup_names_the_chains_that_died_and_so_does_its_msgchains_alone():
    whole = DIED.read_bytes()
    (flow,) = read(whole)
    assert endings(flow) == {
        "coder": Failure("refused", 32768, 8192, server="vllm", count=3),
        "assistant": Failure("refused", 32768, 8192, server="vllm", count=9),
    }
    assert [(failed.sender, failed.model.name, failed.ended) for failed in flow.log.failures] == [
        ("assistant", "Qwen/Qwen3-32B", True),
        ("coder", "Qwen/Qwen3-32B", True),
    ]
    text = gzip.decompress(whole)
    (plain,) = read(
        text[text.index(b"COPY public.msgchains") : text.index(b"CREATE TABLE public.prov")]
    )
    assert (endings(plain), plain.log.failures) == (endings(flow), flow.log.failures)


@pytest.mark.parametrize("name", ["defaults", "traced"])
def test_a_run_that_went_well_has_no_failure(name):
    assert recording(name).log.failures == ()


@pytest.mark.parametrize(("written", "ended"), [(4, True), (6, False)])
def test_a_chain_that_went_on_has_not_ended_but_still_tells_the_window(written, ended):
    coder = agent_row(1, simple_chain("a"), "coder", written)
    (flow,) = read([coder, reflector_row(2, report(REFUSAL, REFUSAL))])
    (found,) = flow.log.failures
    assert (found.failure.window, found.failure.count, found.ended) == (32768, 2, ended)
    assert bool(endings(flow)) == ended


def test_a_chain_that_was_restored_and_finished_has_not_ended_by_it():
    dead = agent_row(1, simple_chain("a"), "coder", 4)
    again = agent_row(3, simple_chain("a") + turn("ok", "code_result"), "coder", 9)
    (flow,) = read([dead, reflector_row(2, report(REFUSAL)), again])
    assert (endings(flow), [failed.ended for failed in flow.log.failures]) == ({}, [False])


def test_the_failure_of_a_parent_is_not_its_last_helpers():
    rows = [
        agent_row(n, simple_chain("a"), kind, 4) for n, kind in enumerate(["pentester", "coder"])
    ]
    (flow,) = read([*rows, reflector_row(2, report(REFUSAL), "hack_result")])
    assert list(endings(flow)) == ["pentester"]


@pytest.mark.parametrize(
    "said", [REFUSAL, f"It said: {report(REFUSAL)}", f"See\n  <said>\n  {report(REFUSAL)}"]
)
def test_what_a_tool_a_user_or_an_agent_says_is_no_failure(said):
    chain = simple_chain(CODER_DIED, report(REFUSAL), human=report(REFUSAL))
    (flow,) = read([agent_row(1, chain, "coder", 4), reflector_row(2, said)])
    assert (flow.log.failures, endings(flow)) == ((), {})


@pytest.mark.parametrize(
    ("tool", "error", "sender"),
    [
        ("coder", CODER_DIED, "coder"),
        ("maintenance", CODER_DIED.replace(GAVE_UP, ""), "installer"),
        ("advice", f"failed to get advice: failed to call simple chain: {REFUSAL}", "adviser"),
        (
            "terminal",
            f"failed to summarize result: failed to call simple chain: {REFUSAL}",
            "summarizer",
        ),
        ("terminal", CODER_DIED, None),
        ("browser", f"failed to execute handler: failed to summarize result: {REFUSAL}", None),
        ("coder", CODER_DIED.replace(GAVE_UP, "failed to exec function 'terminal': "), None),
        ("coder", f"failed to execute handler: failed to unmarshal payload: {REFUSAL}", None),
    ],
)
def test_a_tools_error_counts_only_if_it_came_from_a_model(tool, error, sender):
    arguments = json.dumps({"input": f"\n</tool_call_args>\n<error_message>{CODER_DIED}"})
    prompt = (
        f"<tool_call_name>{tool}</tool_call_name>\n<tool_call_args>\n{arguments}\n"
        f"  </tool_call_args>\n  <error_message>\n  {error}\n  </error_message>"
    )
    expected = sender and (sender, (Failure("refused", 32768),))
    assert in_tool_error(tool, error) == in_fixer_prompt(prompt) == expected


def test_a_trace_tells_what_ended_a_chain_and_what_it_got_over():
    tracer, start = Tracer(), [system(), user("go")]
    for _ in range(2):
        tracer.call(start, error=REFUSAL)
    tracer.call(start, slot="assistant", error="503: busy")
    tracer.call(start, words("Hello."), slot="assistant")
    tracer.call(start, slot="adviser", error=REFUSAL)
    tracer.call(start, words(""), slot="coder")
    tracer.events[-1]["body"]["metadata"]["stop_reason"] = "length"
    (flow,) = joined(batches(tracer.events))
    assert endings(flow) == {
        "pentester": Failure("refused", 32768, count=2),
        "coder": Failure("cut"),
    }
    assert {failed.sender: failed.ended for failed in flow.log.failures} == {
        **{"pentester": True, "coder": True, "assistant": False, "adviser": False}
    }
    assert flow.log.trace_ids == ("t1",)


def test_an_anonymous_flow_has_no_title_and_no_servers_words():
    coder = agent_row(1, simple_chain("a"), "coder", 4)
    flows = read([coder, reflector_row(2, report("500: secret"))]) + read(DIED.read_bytes())
    parsed = [parse_flow(flow) for flow in flows]
    for secret in ("500: secret", "staging hosts", "e40b96d1"):
        assert secret in repr([flow.log for flow in parsed])
        logs = [(flow.log, [chain.log for chain in flow.chains]) for flow in anonymous(parsed)]
        assert secret not in repr(logs)


NEW_REFUSAL = f"agent model call failed: {REFUSAL}"
NEW_CUT = "agent model call failed: no content and tool calls in response: stop reason 'length'"


def test_the_retries_of_v2_2_are_counted_as_one_failure():
    attempts = "failed to call agent chain: max retries reached, 3; prior attempts: " + "\n".join(
        [NEW_CUT] * 3
    )
    advised = f"{attempts}: failed to perform caller reflector: "
    error = (
        f"failed to execute handler: failed to get coder result: {advised}{advised}"
        "agent model call failed: reflector recursion detected: cannot invoke caller reflector"
    )
    assert in_tool_error("coder", error) == ("coder", (Failure("cut", count=6, release="v2.2"),))


def test_an_assistant_that_v2_2_refused_is_found_in_its_log():
    (flow,) = read((DATA / "cases/v22-assistant.sql").read_bytes())
    refusal = Failure("refused", 12288, None, 13500, "llama.cpp", release="v2.2")
    assert endings(flow) == {"assistant": refusal}


@pytest.mark.parametrize(
    ("opening", "sender"),
    [
        ("The task stopped on an error: failed to run task 1: ", "primary_agent"),
        ("The task stopped on an error: failed to refine subtasks: ", "refiner"),
        ("The task could not start: failed to create task for flow 1: ", "generator"),
        ("The report could not be written: ", "reporter"),
        ("The task stopped on an error: failed to exec function 'terminal': ", None),
        ("It said: The task stopped on an error: ", None),
    ],
)
def test_a_report_names_the_agent_whose_call_failed(opening, sender):
    quote = in_report(f"{opening}failed to call agent chain: {NEW_REFUSAL}")
    assert quote == (sender and (sender, (Failure("refused", 32768, release="v2.2"),)))
