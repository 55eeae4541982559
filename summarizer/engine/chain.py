"""The chain as it stands in a running agent, and the edits that can be made to it.

Sums are plain loops here: over a handful of items, a generator costs more than the adding.
"""

from collections.abc import Sequence

from msgspec import structs

from summarizer.chains.history import Header, Turn
from summarizer.engine.summaries import Step, Summary, Writer, summary_turn
from summarizer.text.counts import total


class LiveSection:
    """A section of a live chain, with running totals of its size.

    Only appending changes a section. A summary makes a new one, so that a pass can be undone.
    """

    __slots__ = ("header", "largest", "newest", "size", "turns", "verbatim")

    def __init__(self, header: Header, turns: list[Turn]) -> None:
        size = verbatim = largest = newest = 0
        for turn in turns:
            if newest > largest:
                largest = newest
            newest = 0 if turn.condensed else turn.size
            size += turn.size
            verbatim += newest
        self.header = header
        self.turns = turns
        self.size = header.system + header.human + size
        self.verbatim = verbatim
        self.newest = newest  # the last turn's verbatim bytes
        self.largest = largest  # the most of any turn before it

    @property
    def is_one_summary(self) -> bool:
        return len(self.turns) == 1 and self.turns[0].looks_condensed


class LiveChain:
    """The messages that an agent would send now, as sections of turns.

    It keeps running totals, so that a pass with nothing to do need not look at any turn.
    """

    def __init__(self, write: Writer, id_bytes: int) -> None:
        self.write = write
        self.id_bytes = id_bytes
        self.sections: list[LiveSection] = []
        self.summaries: list[Summary] = []
        self.size = 0
        self.verbatim = 0
        self.intact = 0  # leading bytes that are as they were at the previous model call
        self.calls = 0
        self.settled = 0  # leading sections that steps 1 and 2 can no longer change
        self.owner: Step | None = None
        self.checkpoint: tuple[list[LiveSection], tuple[int, int, int, int]] | None = None

    def open(self, header: Header) -> None:
        self.sections.append(LiveSection(header, []))
        self.size += header.size

    def renew_system(self, size: int) -> None:
        first = self.sections[0]
        if size != first.header.system:
            self.sections[0] = LiveSection(structs.replace(first.header, system=size), first.turns)
            self.size += size - first.header.system
            self.intact = 0

    def append(self, turn: Turn) -> None:
        section, size = self.sections[-1], turn.size
        section.turns.append(turn)
        section.size += size
        self.size += size
        if section.newest > section.largest:
            section.largest = section.newest
        section.newest = verbatim = 0 if turn.condensed else size
        section.verbatim += verbatim
        self.verbatim += verbatim

    def replace(self, index: int, start: int, stop: int, step: Step, carry: bool) -> None:
        """Put one summary in place of some turns of a section."""
        old = self.sections[index]
        turns = old.turns.copy()
        turns[start:stop] = [self._summarize_turns(step, (old.header,), turns[start:stop], carry)]
        self.sections[index] = new = LiveSection(old.header, turns)
        self.size += new.size - old.size
        self.verbatim += new.verbatim - old.verbatim
        unchanged = old.header.size
        for section in self.sections[:index]:
            unchanged += section.size
        for turn in turns[:start]:
            unchanged += turn.size
        if unchanged < self.intact:
            self.intact = unchanged

    def merge(self, count: int, summarize_human: bool) -> None:
        """Replace the first `count` sections by one that holds their summary."""
        old = self.sections[:count]
        headers = tuple([section.header for section in old])
        turns = [turn for section in old for turn in section.turns]
        header = self._summarize_human(headers) if summarize_human else _joined(headers)
        new = LiveSection(header, [self._summarize_turns(Step.MERGE, headers, turns, carry=False)])
        self.sections[:count] = [new]
        self.size += new.size
        for section in old:
            self.size -= section.size
            self.verbatim -= section.verbatim
        self.intact = min(self.intact, header.system)
        self.settled = max(1, self.settled - count + 1)

    def undo_pass(self) -> None:
        if self.checkpoint:
            self.sections, (self.size, self.verbatim, self.intact, kept) = self.checkpoint
            del self.summaries[kept:]
            self.settled = 0

    def _summarize_turns(
        self, step: Step, headers: tuple[Header, ...], turns: list[Turn], carry: bool
    ) -> Turn:
        text = self.write(headers, turns, self.summaries)
        turn = summary_turn(turns, text, len(self.summaries), self.id_bytes, carry=carry)
        owner, replaced = self.owner or step, 0
        for source in turns:
            replaced += source.size
        self._record(
            Summary(step, owner, self.calls, headers, tuple(turns), text, replaced, turn.size)
        )
        return turn

    def _summarize_human(self, headers: tuple[Header, ...]) -> Header:
        text = self.write(headers, (), self.summaries)
        joined, made_by = _joined(headers), len(self.summaries)
        owner = self.owner or Step.MERGE
        self._record(
            Summary(Step.MERGE, owner, self.calls, headers, (), text, joined.human, text.size)
        )
        return Header(0, joined.last, joined.system, text.size, text.size, made_by=made_by)

    def _record(self, summary: Summary) -> None:
        # Most passes change nothing, so the checkpoint waits for a pass's first summary.
        if self.checkpoint is None:
            totals = self.size, self.verbatim, self.intact, len(self.summaries)
            self.checkpoint = self.sections.copy(), totals
        self.summaries.append(summary)


def _joined(headers: Sequence[Header]) -> Header:
    return Header(
        first=0,
        last=headers[-1].last,
        system=headers[0].system,
        human=sum([header.human for header in headers]),
        human_text=sum([header.human_text for header in headers]),
        counts=total([header.counts for header in headers]),
        made_by=headers[0].made_by,
    )
