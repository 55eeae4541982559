"""Synthetic runs: a history replayed under known settings, and logged as rows would be."""

import random
from dataclasses import replace

from summarizer.engine.replay import Plan, replay
from summarizer.engine.summaries import Text
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.pentagi.catalogue import AGENTS
from summarizer.record.run_log import Bill, ChainLog, ModelName, RecordedSummary, Usage
from summarizer.tokens.calls import Weights
from summarizer.tokens.estimator import GENERAL
from tests.harness.data import history_of, say, turn

MODEL = ModelName("custom", "m")
_WORDS = ("open ", "port ", "10.0.3.117 ", "service: ", '{"id": 4}', "\n", "vulnerability ")


def text(rng, size):
    words = rng.choices(_WORDS, [rng.random() ** 2 for _ in _WORDS], k=40)
    return ("".join(words) * (size // 40 + 1))[:size]


def random_history(seed, sections=4, turns=20, ends_with="done"):
    rng = random.Random(seed)
    messages = [say("system", text(rng, 12000))]
    for _ in range(sections):
        messages.append(say("human", text(rng, rng.randint(200, 2000))))
        for _ in range(rng.randint(turns // 2, turns)):
            messages += turn(text(rng, min(30000, int(rng.lognormvariate(8, 1)))))
        messages += turn("ok", ends_with) if ends_with else [say("ai", text(rng, 800))]
    return history_of(messages)


def ran(history, settings, agent="pentester", guard=None, bill=None, truth=GENERAL, model=MODEL):
    """`bill` turns the true tokens of a section's calls into its usage."""
    rng, kind = random.Random(len(history.turns)), AGENTS[agent]
    plan = Plan(settings, kind.role == "assistant", kind.restored, guard, kind.tool_bytes, 29, 0)
    sizes = {}

    def write(_headers, turns, _summaries):
        key = (turns[0].first, turns[-1].last) if turns else None
        return Text(sizes.setdefault(key, rng.randint(2000, 5000)))

    run = replay(history, plan, write)
    tokens = Weights(history, truth).at_calls(run, kind.tool_bytes)
    bill = bill or (lambda calls: Usage(sum(calls)))
    bills = tuple(
        Bill(first, last, bill(tokens[first : last + 1]), model)
        for first, last in ((s.turns[0].first, s.turns[-1].last) for s in history.sections)
    )
    summaries = tuple(RecordedSummary(summary.span, summary.text.size) for summary in run.summaries)
    logged = replace(history, summary_sizes={summary.span: summary.size for summary in summaries})
    return ParsedChain(logged, agent, agent, log=ChainLog(model, None, bills, summaries))


def flow_of(*chains):
    return ParsedFlow("run", chains)
