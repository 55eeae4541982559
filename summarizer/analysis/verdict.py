"""Decides whether the server would take every request. In doubt, it does not say that all fits."""

from dataclasses import replace
from typing import Literal, NamedTuple

from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.on_record import open_questions, would_recur
from summarizer.analysis.totals import Series

State = Literal["fits", "close", "fails", "unknown"]
Cause = Literal["size", "crash", "record", "error", "what-if", "window", "guard", "no calls"]

_TONES: dict[State, str] = {"fits": "good", "close": "unsure", "fails": "bad", "unknown": "unknown"}
_EXIT_STATUSES: dict[State, int] = {"fits": 0, "close": 1, "fails": 1, "unknown": 2}


class Verdict(NamedTuple):
    state: State
    cause: Cause = "size"  # what decided the state
    so_far: bool = False  # a flow has no recorded end

    @property
    def tone(self) -> str:
        return "so-far" if self.so_far and self.state == "fits" else _TONES[self.state]

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUSES[self.state]


def verdict_of(analysis: Analysis) -> Verdict:
    so_far = not all(flow.has_ended and not flow.log.lost_chains for flow in analysis.flows)
    return _judged(analysis)._replace(so_far=so_far)


def _judged(analysis: Analysis) -> Verdict:
    if not analysis.series:
        return Verdict("unknown", "no calls")
    if analysis.crashes:
        return Verdict("fails", "crash")
    state = _state(analysis)
    if would_recur(analysis):
        is_explained = (
            analysis.misfits and not analysis.worst.requests.serving.refusals.refused_tokens
        )
        return Verdict("fails", "size" if is_explained else "record")
    if state != "fails" and open_questions(analysis):
        return Verdict("unknown", "error")
    if state == "unknown":
        return Verdict(state, "window")
    if _guard_may_act(analysis) and _turns_on_the_guard(state, analysis.unguarded):
        return Verdict("unknown", "guard")
    if state == "fits" and analysis.scenario.typed.max_result_bytes:
        # PentAGI has no such limit, so a what-if cannot make a deployment green.
        whole = _judged(with_whole_results(analysis))
        return whole if whole.state == "fits" else Verdict(whole.state, "what-if")
    return Verdict(state)


def _state(analysis: Analysis) -> State:
    if analysis.misfits:
        return "fails" if analysis.surely_over else "close"
    if analysis.unjudged:
        return "unknown"
    return "close" if analysis.close_calls else "fits"


def _turns_on_the_guard(state: State, unguarded: Analysis) -> bool:
    """Tell whether the verdict depends on the guard, so that the release must be asked for.

    A flow that fails with the guard, and is not green without it either, needs no question.
    """
    other = _state(unguarded)
    return other != state and (state, other) != ("fails", "close")


def _guard_may_act(analysis: Analysis) -> bool:
    def acts(series: Series) -> bool:
        requests = series.requests
        lowers = requests.peak_estimate > requests.serving.lowers_from
        return bool(lowers or requests.refused or (series.chain and series.chain.replay.compacted))

    releases = {flow: analysis.scenario.deployment_of(flow).release for flow in analysis.flows}
    unstated = {flow for flow, release in releases.items() if not release.is_stated}
    return any(acts(series) for series in analysis.series if series.flow in unstated)


def with_whole_results(analysis: Analysis) -> Analysis:
    scenario = analysis.scenario
    return analysis.under(replace(scenario, typed=replace(scenario.typed, max_result_bytes=None)))


def crashing_early_releases(analysis: Analysis) -> list[ChainResult]:
    """List the chains that would crash PentAGI v2.0.

    That release has no guard, so a replay in which the guard acted is taken again without it.
    """
    is_compacted = any(result.replay.compacted for result in analysis.chains)
    chains = analysis.unguarded.chains if is_compacted else analysis.chains
    return [result for result in chains if result.replay.underfilled_at is not None]
