from dataclasses import replace
from math import ceil

from hypothesis import given, settings
from hypothesis import strategies as st

from summarizer.advice.chain_scores import ChainScores, Replays
from summarizer.analysis.analysis import analyse_chain
from summarizer.engine.comparing import FIELDS
from summarizer.engine.replay import replay
from summarizer.pentagi.settings import Preset, Settings
from tests.harness.data import chain_of, history_of
from tests.support import strategies
from tests.support.analysis import as_flow, scenario_of


def inside(*compared):
    def values(field):
        least = max(limits[field].least for limits in compared)
        most = min(limits[field].most for limits in compared)
        if isinstance(getattr(Settings(), field), bool):
            return st.sampled_from([switch for switch in (False, True) if least <= switch <= most])
        return st.sampled_from([max(1, least), most]) | st.integers(max(1, least), most)

    return st.builds(Settings, **{field: values(field) for field in FIELDS})


@given(strategies.chains, strategies.plans, st.data())
def test_any_settings_inside_the_reported_ranges_give_the_same_replay(messages, plan, data):
    history = history_of(messages)
    done = replay(history, plan)

    def within(*compared):
        return replay(history, replace(plan, settings=data.draw(inside(*compared))))

    for field in FIELDS:
        limit = done.compared[field]
        assert limit.least <= getattr(plan.settings, field) <= limit.most
    for _ in range(3):
        assert replace(within(done.compared), underfilled_at=done.underfilled_at) == done
        assert within(done.compared, done.compared_for_crash) == done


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
    trials = ChainScores(flow, flow.chains[0], scenario, Replays())
    trials.score = score
    fields = (
        "last_sec_bytes",
        "max_bp_bytes",
        "max_qa_bytes",
        "max_qa_sections",
        "keep_qa_sections",
    )
    moved = [
        replace(trial, **{name: ceil(getattr(trial, name) * times)})
        for trial in tried
        for name in fields
        for times in (0.3, 0.8, 2, 20)
    ]
    for candidate in (*tried, *moved):
        direct = scenario.with_settings(Preset(candidate, candidate))
        in_use = direct.preset.of(flow.chains[0].role)  # the assistant lacks two of the switches
        assert trials(in_use) == score(analyse_chain(flow, flow.chains[0], direct))
