"""Adds up the earlier reasoning that a request holds, where PentAGI sends it back."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Literal

from summarizer.chains.history import History
from summarizer.engine.replay import Replay
from summarizer.engine.summaries import Step, Summary
from summarizer.tokens.estimator import Estimator

# Whose reasoning a server counts: no turn's, that of the turns since the last request, or all.
Reach = Literal["none", "section", "all"]
_CARRYING = (Step.OVERSIZED, Step.RECENT)


def reach_of(is_sent: bool | None, keeps_earlier: bool | None, restores: bool) -> Reach:
    """Decide whose reasoning a request holds. A restore drops that of all earlier sections."""
    return "none" if not is_sent else "all" if keeps_earlier and not restores else "section"


class Reasoning:
    """The tokens of reasoning in each turn of a history."""

    def __init__(self, history: History, estimator: Estimator) -> None:
        self.turns = [estimator.aside(turn.reasoning) for turn in history.turns]
        self.most = max(self.turns, default=0)
        self._calls = history.requests
        self._starts = [0, *accumulate(len(section.turns) for section in history.sections)]

    def at_calls(self, replay: Replay, reach: Reach) -> list[float]:
        calls = self._calls[: len(replay.sizes)]
        oldest = [self._starts[call.section] if reach == "section" else 0 for call in calls]
        changes = [0.0] * (len(calls) + 1)
        for summary, removed in _removed(replay.summaries, self.turns):
            if (stop := bisect_right(oldest, summary.turns[0].first)) > summary.call:
                changes[summary.call] -= removed
                changes[stop] += removed
        before = [0, *accumulate(self.turns)]
        return [
            before[call.turn] - before[start] + change
            for call, start, change in zip(calls, oldest, accumulate(changes), strict=False)
        ]


def _removed(
    summaries: Sequence[Summary], by_turn: Sequence[float]
) -> Iterator[tuple[Summary, float]]:
    """Yield each summary of turns, with the tokens of reasoning that it removed.

    A summary of step 2 keeps the first reasoning among the turns that it replaces.
    """
    carried: list[float] = []
    for summary in summaries:
        turns = summary.turns
        held = [by_turn[t.first] if t.made_by is None else carried[t.made_by] for t in turns]
        carries = summary.step in _CARRYING and any(t.kind != "completion" for t in turns)
        carried.append(next(filter(None, held), 0) if carries else 0)
        if turns:
            yield summary, sum(held) - carried[-1]
