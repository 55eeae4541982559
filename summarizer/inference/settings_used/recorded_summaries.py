"""Compares the summaries of a replay with those that the recorded run made."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import accumulate
from typing import NamedTuple

from summarizer.chains.assumptions import ID_BYTES, SUMMARY_BYTES
from summarizer.chains.history import History
from summarizer.engine.replay import Plan, Replay, replay
from summarizer.engine.summaries import Summary
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.pentagi.catalogue import AGENTS
from summarizer.pentagi.settings import Settings
from summarizer.record.run_log import Span

_TURNS_KEPT_AT_MOST = 100  # a summary is made within this many turns of its last one
_SECTIONS_KEPT_AT_MOST = 51


class Guess(NamedTuple):
    """The settings, and the guard's window, that a role may have run with."""

    settings: Settings
    guard_window: int | None = None


class Shape(Enum):
    """What a summary stands for, which tells the setting behind it."""

    TURN = auto()
    START_OF_SECTION = auto()
    SECTION = auto()
    SECTIONS = auto()


class Miss(NamedTuple):
    span: Span
    shape: Shape
    is_extra: bool  # the replay made it and the run did not, and not the reverse


def has_record(flow: ParsedFlow) -> bool:
    """Tell whether a flow comes from PentAGI's rows or traces, and not from a bare history."""
    logs = (chain.log.bills or chain.log.summaries for chain in flow.chains)
    return bool(flow.log.started or flow.log.exchanges or any(logs))


class ChainRecord:
    """One chain's recorded summaries, to compare replays with.

    With `most_turns`, only the start of a longer chain is compared.
    """

    def __init__(self, chain: ParsedChain, most_turns: int | None = None) -> None:
        self.chain = chain
        turns = len(chain.history.turns)
        self.horizon = min(turns, most_turns or turns)
        self.is_whole = self.horizon == turns
        self.history = _start_of(chain, self.horizon + _TURNS_KEPT_AT_MOST)
        self.starts = [0, *accumulate(len(section.turns) for section in chain.history.sections)]
        self.recorded = {summary.span for summary in chain.log.summaries}
        # Only a trace has the schemas, and it has only the summaries that a model received.
        self._is_traced = chain.measured.tool_bytes is not None
        self._cut = {summary.span for summary in chain.log.summaries if summary.cut}
        self.gaps = self._gaps()
        self.due = {span for span in self._made_in_time() if self._is_due(span)}

    def replay(self, guess: Guess) -> Replay:
        chain, measured = self.chain, self.chain.measured
        plan = Plan(
            settings=guess.settings,
            assistant=chain.role == "assistant",
            restore=AGENTS[chain.agent].restored,
            guard_window=guess.guard_window,
            tool_bytes=measured.tool_bytes or AGENTS[chain.agent].tool_bytes,
            id_bytes=measured.id_bytes or ID_BYTES,
            summary_bytes=measured.summary_bytes or SUMMARY_BYTES,
            recorded_sizes=True,
        )
        return replay(self.history, plan)

    def misses(self, replayed: Replay) -> list[Miss]:
        made = {summary.span: summary.call for summary in reversed(replayed.summaries)}
        extra = [s for s in made if s not in self.recorded and self._is_extra(s, made[s])]
        if extra and self._is_traced:
            unseen = _replaced_unseen(replayed.summaries)
            extra = [span for span in extra if span not in unseen]
        missing = self.due.difference(made)
        misses = [Miss(span, self.shape(span), span in made) for span in (*extra, *missing)]
        return misses or [*self._merges_out_of_turn(replayed)]

    def _merges_out_of_turn(self, replayed: Replay) -> Iterator[Miss]:
        """Yield the merges that the replay made earlier or later than the run did.

        A merge ends its pass, so its place among the other summaries tells when it was made.
        """

        def places(spans: Iterable[Span]) -> dict[Span, int]:
            due = dict.fromkeys(s for s in spans if s in self.due and not s.of_requests)
            return {span: place for place, span in enumerate(due)}

        theirs = places(summary.span for summary in self.chain.log.summaries)
        for span, place in places(summary.span for summary in replayed.summaries).items():
            if place != theirs[span] and self.shape(span) == Shape.SECTIONS:
                yield Miss(span, Shape.SECTIONS, place < theirs[span])

    def section_of(self, turn: int) -> int:
        return bisect_right(self.starts, turn, hi=len(self.starts) - 1) - 1

    def shape(self, span: Span) -> Shape:
        section = self.section_of(span.first)
        if span.of_requests or span.last >= self.starts[section + 1]:
            return Shape.SECTIONS
        if span.first > self.starts[section]:
            return Shape.TURN
        is_all = span.last + 1 == self.starts[section + 1]
        return Shape.SECTION if is_all else Shape.START_OF_SECTION

    def _gaps(self) -> dict[int, int]:
        """Find the sections that were rebuilt only in part, each with its last call that is still
        exact.
        """
        condensed = [turn.first for turn in self.history.turns if turn.condensed]
        partial = {self.section_of(turn) for turn in condensed[self.chain.inherited :]}
        partial |= {self.section_of(s.first) for s in self._cut if self.shape(s) != Shape.SECTIONS}
        gaps = dict.fromkeys(partial, self.horizon)
        for span in self.recorded:
            section = self.section_of(span.first)
            if section in gaps and self.shape(span) != Shape.TURN:
                gaps[section] = min(gaps[section], span.last + 1)
        return gaps

    def _made_in_time(self) -> list[Span]:
        """List the recorded summaries that were surely made within the turns that are compared."""
        spans = [summary.span for summary in self.chain.log.summaries]
        if self.is_whole:
            return spans
        sections = len(self.history.sections) - _SECTIONS_KEPT_AT_MOST

        def is_early(span: Span) -> bool:
            if self.shape(span) in (Shape.TURN, Shape.START_OF_SECTION):
                return span.last < self.horizon
            return not span.of_requests and self.section_of(span.last) < sections

        return spans[: max((at + 1 for at, span in enumerate(spans) if is_early(span)), default=0)]

    def _is_due(self, span: Span) -> bool:
        """Tell whether a replay with the right settings is sure to make this summary."""
        match self.shape(span):
            case Shape.TURN:
                return span not in self._cut
            case Shape.START_OF_SECTION:
                return self.section_of(span.first) not in self.gaps
            case Shape.SECTION:
                return True
            case Shape.SECTIONS:
                return not self.chain.inherited

    def _is_extra(self, span: Span, call: int) -> bool:
        """Tell whether the run would surely have left a record of this summary, had it made it."""
        if call == len(self.history.calls) and (self._is_traced or self.history.has_next_call):
            return False  # no request shows that pass, or it may still be under way
        match self.shape(span):
            case Shape.START_OF_SECTION:
                return call <= self.gaps.get(self.section_of(span.first), call)
            case Shape.SECTIONS:
                # What was merged before the record began, or inside a cut, cannot be told.
                return not self.chain.inherited and not self.chain.lost_messages
            case _:
                return True


def most_telling(chains: Sequence[ParsedChain], most_turns: int) -> list[ChainRecord]:
    """Pick the chains with the most summaries, up to about `most_turns` in all."""
    records, room = [], most_turns
    # Among chains with bills, one with no record at all is no evidence that nothing was summarized.
    if any(chain.log.bills for chain in chains):
        chains = [chain for chain in chains if chain.log.bills or chain.log.summaries]
    for chain in sorted(chains, key=lambda c: (-len(c.log.summaries), -c.history.size)):
        if room > 0 and chain.history.calls:
            records.append(ChainRecord(chain, most_turns))
            room -= len(chain.history.turns) + 2  # a replay of even one turn takes time
    return records


def _replaced_unseen(summaries: Sequence[Summary]) -> set[Span]:
    """Find the summaries that another replaced before any model call could show them."""
    return {
        summaries[turn.made_by].span
        for summary in summaries
        for turn in summary.turns
        if turn.made_by is not None and summaries[turn.made_by].call == summary.call
    }


def _start_of(chain: ParsedChain, turns: int) -> History:
    sections = []
    for section in chain.history.sections:
        if turns >= 0:
            sections.append(section._replace(turns=section.turns[:turns]))
        turns -= len(section.turns)
    return replace(chain.history, sections=tuple(sections))
