"""Works out whether the model could still read what each turn needed, under replayed settings."""

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from summarizer.chains.history import History
from summarizer.chains.messages import utf8
from summarizer.engine.replay import Replay
from summarizer.flows.parsed import ParsedChain
from summarizer.text.literals import marks_in
from summarizer.text.needs import Trail

LIMIT = (
    "A recording shows only the look-backs that its own settings allowed, and a summary may keep "
    "a literal: this shows what tighter settings risk, and understates what looser ones gain."
)
ENOUGH_LOOK_BACKS = 20  # with fewer, the bytes kept word for word are the better measure
_NEVER = sys.maxsize


class Lost(NamedTuple):
    turn: int
    source: int  # the turn whose result first had the literal
    mark: int


class LookBacks(NamedTuple):
    total: int = 0
    kept: int = 0
    repeats: int = 0

    def __str__(self) -> str:
        return f"{self.kept:,} of {self.total:,}"


def look_backs_of(chain: ParsedChain, replay: Replay) -> LookBacks:
    """Count a chain's look-backs, and those that are kept.

    A turn is one look-back however many literals it uses, and it is kept only if they all are.
    """
    needs = chain.needs
    if not (needs.literals or needs.calls):
        return LookBacks()
    view = _View(chain.history, replay)
    lost = {loss.turn for loss in view.lost(needs.literals)}
    repeats = sum(1 for _ in view.lost(needs.calls))
    return LookBacks(chain.look_backs, chain.look_backs - len(lost), repeats)


def lost_look_backs(chain: ParsedChain, replay: Replay) -> list[Lost]:
    return sorted(_View(chain.history, replay).lost(chain.needs.literals))


def survived(chain: ParsedChain, replay: Replay, lost: Sequence[Lost]) -> list[bool | None]:
    """Tell, for each lost literal, whether a real summary still held it. None is "not known"."""
    recorded = {summary.span: summary.marks for summary in chain.log.summaries}
    marks = [
        marks_in(utf8(summary.text.words)) if summary.text.words else recorded.get(summary.span)
        for summary in replay.summaries
    ]
    view = _View(chain.history, replay)
    successor = {
        turn.made_by: at for at, summary in enumerate(replay.summaries) for turn in summary.turns
    }
    first = {
        turn.first: at
        for at, summary in enumerate(replay.summaries)
        for turn in summary.turns
        if turn.made_by is None
    }
    holders = {trail.mark: trail.holders for trail in chain.needs.literals}

    def in_view(holder: int, turn: int) -> int:
        at = first[holder]
        while at in successor and view.turn_at(replay.summaries[successor[at]].call) <= turn:
            at = successor[at]
        return at

    def has(loss: Lost) -> bool | None:
        latest = [holder for holder in holders[loss.mark] if holder < loss.turn][-3:]
        known = [marks[at] for at in {in_view(holder, loss.turn) for holder in latest}]
        if any(its and loss.mark in its for its in known):
            return True
        return None if None in known else False

    return [*map(has, lost)]


class _View:
    """Knows from which turn on the model no longer reads each turn, and each request."""

    def __init__(self, history: History, replay: Replay) -> None:
        self.history = history
        self.turns = [_NEVER] * len(history.turns)
        self.requests: dict[int, int] = {}
        for summary in replay.summaries:
            since = self.turn_at(summary.call)
            for turn in summary.turns:
                if turn.made_by is None:
                    self.turns[turn.first] = since
            if not summary.turns:
                for section in range(len(self.requests), summary.headers[-1].last + 1):
                    self.requests[section] = since

    def turn_at(self, call: int) -> int:
        calls = self.history.calls
        return calls[call].turn if call < len(calls) else _NEVER

    def lost(self, trails: Sequence[Trail]) -> Iterator[Lost]:
        gone = self.turns
        for trail in trails:
            holders, at, until = trail.holders, 0, 0
            for use in trail.uses:
                while holders[at] < use:
                    if gone[holders[at]] > until:
                        until = gone[holders[at]]
                    at += 1
                if until <= use and not (trail.requests and self._is_asked(trail, use)):
                    yield Lost(use, holders[0], trail.mark)

    def _is_asked(self, trail: Trail, use: int) -> bool:
        sections = self.history.sections
        return any(
            sections[at].turns
            and sections[at].turns[0].first <= use < self.requests.get(at, _NEVER)
            for at in trail.requests
        )
