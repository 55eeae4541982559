from dataclasses import replace

import pytest

from summarizer.analysis.analysis import analyse
from summarizer.analysis.notes import assumptions_used
from summarizer.analysis.verdict import verdict_of
from summarizer.chains.messages import call_part, message, result_message, text_part
from summarizer.deployment.changes import Change, spell_switch
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.inference.calibrating import calibrate
from summarizer.record.run_log import Bill, ChainLog, ModelName, RecordedSummary, Usage
from tests.harness.data import chain_of, history_of, say
from tests.support.analysis import BARE, as_flow, flows_in, replayed, scenario_of

MODEL = ModelName("custom", "m")
WORDS = "The host may run another service on that port, so it is worth a second look. "


def thinking(thought, result="ok"):
    said = text_part("") | ({"reasoning": {"content": thought}} if thought else {})
    call = message("ai", [said, call_part("c", "terminal", "")])
    return [call, result_message("c", "terminal", result)]


def with_setting(setting, **values):
    scenario = scenario_of(**values)
    return scenario.with_changes([Change("reasoning", spell_switch(setting))])


def sent_back(messages, agent="pentester", **values):
    """The bytes of reasoning in each call."""
    flows = as_flow(chain_of(messages, agent))
    on, off = (analyse(flows, with_setting(s, **BARE | values)).chains[0] for s in (True, False))
    assert on.calls.sizes == off.calls.sizes
    return [a - b for a, b in zip(on.calls.tokens, off.calls.tokens, strict=True)]


def test_reasoning_belongs_to_its_answer_and_to_no_size():
    long, short = (chain_of([say("human", "go"), *thinking("t" * n)]) for n in (30_000, 1))
    assert long.history.size == short.history.size
    assert replayed(long, **BARE).chains[0].answers.longest == 30_000 + len("cfunctionterminal")


@pytest.mark.parametrize(
    ("setting", "state", "line"),
    [
        (True, "fails", "sent back (your setting)"),
        (False, "fits", "not sent back (your setting)"),
        (None, "fits", "not sent back (PentAGI's default)"),
    ],
)
def test_a_custom_endpoint_follows_its_setting(setting, state, line):
    scenario = with_setting(setting, window="24K", guard=False, pentagi="v2.1", reserve_tokens=4096)
    found = analyse(flows_in("cases/reasoning-sent-back.jsonl"), scenario)
    assert verdict_of(found).state == state
    assert f"Reasoning: {line}" in assumptions_used(found)


@pytest.mark.parametrize(
    ("provider", "pentagi", "is_sent"),
    [
        ("kimi", "v2.0", True),
        ("glm", "v2.0", False),
        ("qwen", "v2.1", True),
        ("openai", "main", False),
    ],
)
def test_a_built_in_provider_goes_by_the_release_alone(provider, pentagi, is_sent):
    chain = chain_of([say("human", "go"), *thinking("t")])
    recorded = replace(chain, log=ChainLog(ModelName(provider, "unlisted")))
    for its, chosen in ((recorded, {"window": "32K"}), (chain, {"model": provider})):
        found = analyse(as_flow(its), with_setting(not is_sent, pentagi=pentagi, **chosen))
        assert found.chains[0].setup.serving.reasoning.is_sent is is_sent


def test_a_summary_carries_the_first_reasoning_that_it_replaces():
    turns = [
        message for n in (1, 20, 300, 4000, 50000) for message in thinking("t" * n, "r" * 1000)
    ]
    found = sent_back([say("human", "go"), *turns], LAST_SEC_BYTES=2500)
    assert found == [0, 1, 1 + 20, 1 + 300, 1 + 300 + 4000, 1 + 50000]


def test_a_restore_drops_the_reasoning_so_far():
    messages = [say("human", "a"), *thinking("t" * 70), say("human", "b"), *thinking("t" * 5)]
    assert sent_back(messages) == [0, 0, 5]


def conversation():
    turns = [message for n in (30, 80, 50) for message in thinking(WORDS * n, WORDS * 5)]
    return [say("system", WORDS * 50), *[say("human", "go"), *turns, say("ai", "done")] * 3]


def test_the_reasoning_of_earlier_requests_widens_the_error():
    assert sent_back(conversation(), "assistant")[3:5] == [160 * len(WORDS), 0]
    flows = as_flow(chain_of(conversation(), "assistant"))
    on, off = (analyse(flows, with_setting(s, tool_bytes=0)).chains[0] for s in (True, False))
    assert on.calls.highest > off.calls.peak + sum(on.weights.reasoning.turns)


@pytest.mark.parametrize("reach", ["none", "section", "all"])
def test_the_bill_tells_whose_reasoning_the_server_counts(reach):
    chain = chain_of(conversation(), "assistant")
    run = replayed(chain).chains[0]
    true = run.weights.at_calls(run.replay, run.setup.plan.tool_bytes, reach)
    bills = tuple(Bill(at, at, Usage(tokens), MODEL) for at, tokens in enumerate(true))
    flow = ParsedFlow("f", (replace(chain, log=ChainLog(MODEL, bills=bills)),))
    calls = analyse([replace(flow, calibration=calibrate(flow))], scenario_of()).chains[0].calls
    assert calls.serving.reasoning[:2] == (reach != "none", "by the bill")
    assert calls.tokens == pytest.approx(true, rel=0.01)
    assert calls.error < 0.1


@pytest.mark.parametrize(("early", "is_output_billed"), [(40, False), (120, True)])
def test_reasoning_that_a_rebuild_lost_is_allowed_for(early, is_output_billed):
    def messages(thoughts):
        turns = [message for n in thoughts for message in thinking(WORDS * n, WORDS * 100)]
        return [say("human", "go"), *turns]

    whole = chain_of(messages([early] * 6 + [40] * 6))
    run = analyse(as_flow(whole), with_setting(True)).chains[0]
    assert run.summaries[-1].span.last == 5
    usage = Usage(sum(run.calls.tokens[:-1]), round(run.answers.tokens) * is_output_billed)
    summaries = tuple(RecordedSummary(summary.span, summary.text.size) for summary in run.summaries)
    log = ChainLog(MODEL, bills=(Bill(0, 11, usage),), summaries=summaries)
    history = history_of(messages([0] * 6 + [40] * 6), log=log)
    flow = ParsedFlow("f", (ParsedChain(history, "pentester", "p", log=log),))
    flow = replace(flow, calibration=calibrate(flow))
    for values in ({}, {"LAST_SEC_BYTES": 200_000}):
        true = analyse(as_flow(whole), with_setting(True, **values)).peak_tokens
        assert analyse([flow], scenario_of(**values)).peak_tokens == pytest.approx(true, rel=0.03)
