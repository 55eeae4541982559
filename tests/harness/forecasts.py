"""How well the forecast warns: each chain is cut short at every turn, as if it were running."""

from dataclasses import replace
from typing import NamedTuple

from summarizer.analysis.analysis import analyse, analyse_chain
from summarizer.analysis.forecast import forecast
from summarizer.chains.recordings import FlowRecording
from summarizer.flows.parsing import parse_flow
from summarizer.intake.builtin import flows as built_in
from summarizer.intake.builtin.chains import synthetic_chain
from tests.support.analysis import recorded, scenario_of

LEAD = 3


class Trial(NamedTuple):
    deaths: int = 0
    warned: int = 0  # at least LEAD turns before
    lived: int = 0
    false_alarms: int = 0
    green: int = 0  # of those that lived: with more room than the estimate's error
    green_alarms: int = 0


def synthetic_flows(seeds):
    scripts = (built_in._LIGHT, built_in._TYPICAL, built_in._HEAVY)
    for seed in seeds:
        chains = [
            synthetic_chain(each, 1000 * seed + at) for at, each in enumerate(scripts[seed % 3])
        ]
        yield parse_flow(FlowRecording(str(seed), chains))


def recorded_flows():
    return [flow for name in ("defaults", "tight", "refused", "traced") for flow in recorded(name)]


def _until(chain, call):
    history, at = chain.history, chain.history.requests[call]
    *earlier, last = history.sections[: at.section + 1]
    last = last._replace(turns=tuple(turn for turn in last.turns if turn.first < at.turn))
    return replace(chain, history=replace(history, sections=(*earlier, last), has_next_call=True))


def _warns(result, scenario, calls):
    return any(
        forecast(analyse_chain(result.flow, _until(result.chain, c), scenario)) for c in calls
    )


def trial(flows, windows):
    """A flow dies with the first of its chains that has a call over the window."""
    outcomes = []
    for flow in flows:
        for window in windows:
            analysis = analyse(
                [flow], scenario_of(window=window, max_tokens__all=8192, pentagi="v2.1")
            )
            chains, scenario = analysis.chains, analysis.scenario
            if dying := next((each for each in chains if each.calls.over), None):
                calls = range(dying.calls.over[0] - LEAD + 1)
                outcomes.append(Trial(1, _warns(dying, scenario, calls)))
            else:
                alarm = any(_warns(each, scenario, range(len(each.calls))) for each in chains)
                is_green = not analysis.close_calls
                outcomes.append(Trial(0, 0, 1, alarm, is_green, is_green and alarm))
    return Trial(*map(sum, zip(*outcomes, strict=True)))
