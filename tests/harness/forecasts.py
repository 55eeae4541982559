"""How well the forecast warns: each chain is cut short at every turn, as if it were running."""

from dataclasses import replace
from typing import NamedTuple

from summarizer.analysis.analysis import analyse, analyse_chain
from summarizer.analysis.forecast import forecast
from summarizer.flows.recordings import FlowRecording
from summarizer.intake.builtin import flows as built_in
from summarizer.intake.builtin.chains import synthetic_chain
from summarizer.intake.parsing import parse_flow
from tests.support.analysis import recorded, scenario_of

LEAD = 3
NEAR_MISS = 0.85  # a chain that comes this close to its limit was rightly warned of


class Trial(NamedTuple):
    deaths: int = 0
    warned: int = 0  # at least LEAD turns before
    lived: int = 0
    warnings: int = 0  # among those that lived
    roomy: int = 0  # of those that lived: no chain took more than NEAR_MISS of its room
    false_alarms: int = 0  # a chain was warned of, and stayed under NEAR_MISS


def synthetic_flows(seeds):
    scripts = (built_in._LIGHT, built_in._TYPICAL, built_in._HEAVY)
    for seed in seeds:
        chains = [
            synthetic_chain(script, 1000 * seed + at) for at, script in enumerate(scripts[seed % 3])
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


def _is_roomy(result):
    return result.calls.peak < NEAR_MISS * result.setup.serving.room


def trial(flows, windows):
    """A flow dies with the first of its chains that has a call over the window."""
    outcomes = []
    for flow in flows:
        for window in windows:
            analysis = analyse(
                [flow], scenario_of(window=window, max_tokens__all=8192, pentagi="v2.1")
            )
            chains, scenario = analysis.chains, analysis.scenario
            if dying := next((chain for chain in chains if chain.calls.over), None):
                calls = range(dying.calls.over[0] - LEAD + 1)
                outcomes.append(Trial(1, _warns(dying, scenario, calls)))
            else:
                warned = [c for c in chains if _warns(c, scenario, range(len(c.calls)))]
                is_roomy, is_false = all(map(_is_roomy, chains)), any(map(_is_roomy, warned))
                outcomes.append(Trial(0, 0, 1, bool(warned), is_roomy, is_false))
    return Trial(*map(sum, zip(*outcomes, strict=True)))
