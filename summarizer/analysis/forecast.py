"""Whether a running chain is heading for its window: it is replayed on, with turns like its own."""

import random
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low
from typing import NamedTuple

from msgspec import structs

from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult
from summarizer.chains.history import History, Turn
from summarizer.engine.replay import replay
from summarizer.flows.parsed import agent_title

_AHEAD = 8  # turns
_FUTURES = 8
_ALARMING = 0.375  # share of the futures
_RECENT = 40  # turns that a future is drawn from
_FEWEST = 5
_STEADY_AFTER = 400  # turns. Such a chain has met its settings, and each future replays them all.


class Forecast(NamedTuple):
    result: ChainResult
    turns_left: int

    def __str__(self) -> str:
        calls, serving = self.result.calls, self.result.setup.serving
        left = f"in about {units.counted(self.turns_left, 'turn')}" if self.turns_left else "now"
        return (
            f"The {agent_title(self.result.chain.agent).lower()} may outgrow its window {left}: it "
            f"has about {round(calls.tokens[-1], -2):,} tokens, and there is room for "
            f"{max(0, serving.room or 0):,}. Serve a larger window, or deploy the recommendation."
        )


def forecasts(analysis: Analysis) -> list[Forecast]:
    """The most urgent first."""
    running = (
        each for each in analysis.chains if each.chain.is_open and not each.chain.log.failure
    )
    return sorted(filter(None, map(forecast, running)), key=lambda each: each.turns_left)


def forecast(result: ChainResult) -> Forecast | None:
    history = result.chain.history
    if result.setup.serving.room is None or not result.calls:
        return None
    if result.answered in result.calls.over[-1:]:
        return Forecast(result, 0)
    usual = [turn for turn in history.turns[-_RECENT:] if _is_usual(turn)]
    if len(usual) < _FEWEST:
        return None
    count = _FUTURES if len(history.turns) < _STEADY_AFTER else 2
    futures = (random.Random(seed).choices(usual, k=_AHEAD) for seed in range(count))
    ends = [left for future in futures if (left := _turns_left(result, future)) is not None]
    return Forecast(result, median_low(ends)) if len(ends) >= _ALARMING * count else None


def _is_usual(turn: Turn) -> bool:
    return turn.kind == "tool" and not (turn.barrier or turn.in_progress or turn.condensed)


def _turns_left(result: ChainResult, future: Sequence[Turn]) -> int | None:
    history = _continued(result.chain.history, future)
    chain = replace(result.chain, history=history)
    later = replace(result, chain=chain, replay=replay(history, result.setup.plan))
    return next(
        (call - result.answered for call in later.calls.over if call >= result.answered), None
    )


def _continued(history: History, future: Sequence[Turn]) -> History:
    *earlier, last = history.sections
    places = enumerate(future, len(history.turns))
    turns = (*last.turns, *(structs.replace(turn, first=at, last=at) for at, turn in places))
    return replace(history, sections=(*earlier, last._replace(turns=turns)), has_next_call=True)
