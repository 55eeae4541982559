"""Warns of a running chain that is heading for its window.

The chain is replayed some turns further, several times, with turns drawn from its own recent ones.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median_low
from typing import NamedTuple

from msgspec import structs

from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.requests import Requests
from summarizer.chains.history import History, Turn
from summarizer.engine.replay import replay
from summarizer.flows.parsed import agent_title

NEARLY_FULL = 0.85  # of its room. One large result can end such a chain, so it is always at risk.
_OUTGROWN = 1.02  # of its room, by its futures on average. Less gives too many false alarms.
_AHEAD = 6  # turns
_FUTURES = 16
_RECENT = 40  # turns that a future is drawn from
_FEWEST = 5
_STEADY_AFTER = 400  # turns. Such a chain has met its settings, and each future replays them all.


class Forecast(NamedTuple):
    result: ChainResult
    turns_left: int | None  # None if it is nearly full, and no future overflows

    def __str__(self) -> str:
        calls = self.result.calls
        when = "now" if self.turns_left == 0 else "with its next large result"
        if self.turns_left:
            when = f"in about {units.counted(self.turns_left, 'turn')}"
        return (
            f"The {agent_title(self.result.chain.agent).lower()} may outgrow its window {when}: it "
            f"has about {round(calls.tokens[-1], -2):,} tokens, and there is room for "
            f"{max(0, calls.room_at(len(calls) - 1)):,}. To save this flow, serve its model with a "
            "larger window, or deploy the recommendation and restart PentAGI, which then runs the "
            "current subtask again from its beginning."
        )


def running_chains(analysis: Analysis) -> list[ChainResult]:
    """Return the chains that wait for an answer or a result, and have not died."""
    results = analysis.chains
    return [result for result in results if result.chain.is_open and not result.chain.log.failure]


def fullness(result: ChainResult) -> float | None:
    """Return the share of its room that a chain's latest request takes, if the window is known."""
    if result.setup.serving.room is None or not result.calls:
        return None
    return _share_of_room(result.calls, len(result.calls) - 1)


def forecasts(analysis: Analysis) -> list[Forecast]:
    """Return a warning for each running chain that is at risk, the most urgent first."""
    warnings = filter(None, map(forecast, running_chains(analysis)))
    return sorted(warnings, key=lambda warning: (warning.turns_left is None, warning.turns_left))


def forecast(result: ChainResult) -> Forecast | None:
    """Warn if a chain is nearly full, or if its futures on average outgrow its room."""
    if (share := fullness(result)) is None:
        return None
    if result.answered in result.calls.over[-1:]:
        return Forecast(result, 0)
    futures = [_outcome(result, turns) for turns in _futures(result.chain.history)]
    outgrows = bool(futures) and fmean(future.peak for future in futures) > _OUTGROWN
    if not outgrows and share < NEARLY_FULL:
        return None
    ends = [future.turns_left for future in futures if future.turns_left is not None]
    return Forecast(result, median_low(ends) if ends else None)


class _Outcome(NamedTuple):
    peak: float  # as a share of the room
    turns_left: int | None


def _futures(history: History) -> list[list[Turn]]:
    """Draw ways in which a chain may go on, from its own recent turns."""
    usual = [turn for turn in history.turns[-_RECENT:] if _is_usual(turn)]
    if len(usual) < _FEWEST:
        return []
    count = _FUTURES if len(history.turns) < _STEADY_AFTER else 2
    return [random.Random(seed).choices(usual, k=_AHEAD) for seed in range(count)]


def _is_usual(turn: Turn) -> bool:
    return turn.kind == "tool" and not (turn.barrier or turn.in_progress or turn.condensed)


def _outcome(result: ChainResult, future: Sequence[Turn]) -> _Outcome:
    history = _continued(result.chain.history, future)
    chain = replace(result.chain, history=history)
    calls = replace(result, chain=chain, replay=replay(history, result.setup.plan)).calls
    peak = max(_share_of_room(calls, call) for call in range(result.answered, len(calls)))
    left = [call - result.answered for call in calls.over if call >= result.answered]
    return _Outcome(peak, min(left, default=None))


def _share_of_room(calls: Requests, call: int) -> float:
    return calls.tokens[call] / max(1, calls.room_at(call))


def _continued(history: History, future: Sequence[Turn]) -> History:
    *earlier, last = history.sections
    places = enumerate(future, len(history.turns))
    turns = (*last.turns, *(structs.replace(turn, first=at, last=at) for at, turn in places))
    return replace(history, sections=(*earlier, last._replace(turns=turns)), has_next_call=True)
