from dataclasses import replace
from itertools import product
from math import ceil

from hypothesis import given, settings
from hypothesis import strategies as st

from harness.data import chain_of, history_of
from summarizer.advice.leeway import ChainTrials
from summarizer.advice.merge_range import MergeRange
from summarizer.analysis.analysis import analyse_chain
from summarizer.engine.replay import replay
from summarizer.settings import Preset
from tests.support import strategies
from tests.support.analysis import as_flow, scenario_of


@settings(max_examples=60)
@given(
    strategies.chains,
    st.lists(strategies.settings, min_size=2, max_size=4),
    st.sampled_from(["pentester", "assistant"]),
    st.sampled_from(["v2.0", "main"]),
)
def test_a_replay_that_is_spared_would_have_given_the_same(messages, tried, agent, release):
    def score(result):
        return result.replay.sizes, result.replay.written, result.crashes

    (flow,) = as_flow(chain_of(messages, agent))
    scenario = scenario_of(pentagi=release, summary_bytes=700)
    trials = ChainTrials(flow, flow.chains[0], scenario, score)
    fields = (
        "last_sec_bytes",
        "max_bp_bytes",
        "max_qa_bytes",
        "max_qa_sections",
        "keep_qa_sections",
    )
    moved = [
        replace(each, **{name: ceil(getattr(each, name) * times)})
        for each in tried
        for name in fields
        for times in (0.3, 0.8, 2, 20)
    ]
    for each in (*tried, *moved):
        direct = replace(scenario, preset=Preset(each, each))
        assert trials(each) == score(analyse_chain(flow, flow.chains[0], direct))


@given(strategies.chains, strategies.plans)
def test_every_corner_of_a_merge_range_replays_the_same(messages, plan):
    history, own = history_of(messages), replace(plan.settings, use_qa=True)
    found = MergeRange(own)
    done = replay(history, replace(plan, settings=own), watch_merge=found.watch)
    assert found.holds(own)
    ends = (found.least_sections, found.most_sections), (found.least_size, found.most_size)
    for sections, size in product(*ends):
        corner = replace(own, max_qa_sections=sections, max_qa_bytes=size)
        there = replay(history, replace(plan, settings=corner))
        assert (there.sizes, there.summaries) == (done.sizes, done.summaries)
