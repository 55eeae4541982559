"""A model that calls the summary tool itself has made a call, and no summary."""

import pytest

from summarizer.chains.messages import REBUFFS, SUMMARY_TOOL
from summarizer.engine.replay import Plan, replay
from summarizer.pentagi.settings import DEFAULT_PRESET
from tests.harness.data import chain_of, history_of, say, simple_chain, turn
from tests.harness.tracing import Tracer, batches, calling, step, system, user
from tests.support.traces import joined


def imitation(result=REBUFFS[0], arguments="{}"):
    return turn(result, SUMMARY_TOOL, arguments=arguments)


@pytest.mark.parametrize("rebuff", REBUFFS)
def test_it_is_a_call_and_leaves_no_gap(rebuff):
    chain = chain_of(simple_chain("a") + imitation(rebuff))
    assert (len(chain.history.calls), chain.gaps) == (2, "")
    assert chain_of(simple_chain("a") + imitation(f"It got: {rebuff}")).gaps


def test_it_is_a_call_while_it_awaits_its_result():
    assert len(history_of(simple_chain("a") + imitation()[:1], running=True).calls) == 2


@pytest.mark.parametrize("rest", [turn("a"), [say("human", "next"), *turn("a")]])
def test_the_passes_spare_it_as_they_would_a_summary(rest):
    """Whether it is oversized, or all that an older section has."""
    history = history_of(simple_chain() + imitation(arguments="x" * 20_000) + rest)
    result = replay(history, Plan(DEFAULT_PRESET.of("agent"), False, False, None, 0, 29, 100))
    assert (len(result.sizes), result.summaries, sum(result.final)) == (2, [], history.size)


def test_a_trace_records_no_summary_for_it():
    tracer, start = Tracer(), [system(), user("go")]
    tracer.call(start, calling("c1", SUMMARY_TOOL))
    tracer.call([*start, *step("c1", REBUFFS[0], SUMMARY_TOOL)], calling("c2"))
    (chain,) = joined(batches(tracer.events))[0].chains
    assert (len(chain.history.calls), chain.log.summaries, chain.lost_messages) == (2, (), 0)
