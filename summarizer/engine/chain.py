"""The chain as it stands in a running agent, and the three edits that can be made to it."""

from collections.abc import Sequence
from typing import NamedTuple

from summarizer.chains.history import Header, Pair, total
from summarizer.engine.summaries import Step, Summary, Writer, summary_pair


class LiveSection:
    """Only appending changes a section. A summary makes a new one, so a pass can be undone."""

    __slots__ = ("header", "largest", "pairs", "size", "verbatim")

    def __init__(self, header: Header, pairs: list[Pair]) -> None:
        self.header = header
        self.pairs: list[Pair] = []
        self.size = header.system + header.human
        self.verbatim = 0
        self.largest = 0  # of the pairs that are neither condensed nor last
        for pair in pairs:
            self.append(pair)

    def append(self, pair: Pair) -> None:
        if self.pairs:
            previous = self.pairs[-1]
            if previous.size > self.largest and not previous.condensed:
                self.largest = previous.size
        self.pairs.append(pair)
        self.size += pair.size
        if not pair.condensed:
            self.verbatim += pair.size

    @property
    def is_one_summary(self) -> bool:
        return len(self.pairs) == 1 and self.pairs[0].condensed


class _Checkpoint(NamedTuple):
    sections: list[LiveSection]
    size: int
    verbatim: int
    intact: int
    summaries: int


class LiveChain:
    """Running totals keep a pass that has nothing to do from looking at any pair."""

    def __init__(self, write: Writer, id_bytes: int) -> None:
        self.write = write
        self.id_bytes = id_bytes
        self.sections: list[LiveSection] = []
        self.summaries: list[Summary] = []
        self.size = 0
        self.verbatim = 0
        self.intact = 0  # leading bytes that are as they were at the previous model call
        self.calls = 0
        self.settled = 0  # leading sections that step 1 has already seen to
        self.owner: Step | None = None
        self.checkpoint: _Checkpoint | None = None

    def open(self, header: Header) -> None:
        self.sections.append(LiveSection(header, []))
        self.size += header.size

    def append(self, pair: Pair) -> None:
        self.sections[-1].append(pair)
        self.size += pair.size
        if not pair.condensed:
            self.verbatim += pair.size

    def replace(self, index: int, start: int, stop: int, step: Step) -> None:
        """Put one summary in place of some pairs of a section."""
        section = self.sections[index]
        before, after = section.pairs[:start], section.pairs[stop:]
        summary = self._summarize_pairs(step, (section.header,), section.pairs[start:stop])
        unchanged = section.header.size + sum(pair.size for pair in before)
        self._swap(index, index + 1, LiveSection(section.header, [*before, summary, *after]))
        self.intact = min(self.intact, sum(each.size for each in self.sections[:index]) + unchanged)

    def merge(self, count: int, summarize_human: bool) -> None:
        """Make one section of the first `count`."""
        headers = tuple(section.header for section in self.sections[:count])
        pairs = [pair for section in self.sections[:count] for pair in section.pairs]
        header = self._summarize_human(headers) if summarize_human else _joined(headers)
        summary = self._summarize_pairs(Step.MERGE, headers, pairs)
        self._swap(0, count, LiveSection(header, [summary]))
        self.intact = min(self.intact, header.system)
        self.settled = max(1, self.settled - count + 1)

    def undo_pass(self) -> None:
        if self.checkpoint:
            self.sections, self.size, self.verbatim, self.intact, kept = self.checkpoint
            del self.summaries[kept:]
            self.settled = 0

    def _summarize_pairs(self, step: Step, headers: tuple[Header, ...], pairs: list[Pair]) -> Pair:
        text = self.write(headers, pairs, self.summaries)
        carry = step is Step.OVERSIZED or step is Step.RECENT
        pair = summary_pair(pairs, text, len(self.summaries), self.id_bytes, carry=carry)
        replaced = sum([each.size for each in pairs])
        owner = self.owner or step
        self._record(
            Summary(step, owner, self.calls, headers, tuple(pairs), text, replaced, pair.size)
        )
        return pair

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
            self.checkpoint = _Checkpoint(
                self.sections.copy(), self.size, self.verbatim, self.intact, len(self.summaries)
            )
        self.summaries.append(summary)

    def _swap(self, start: int, stop: int, new: LiveSection) -> None:
        for old in self.sections[start:stop]:
            self.size -= old.size
            self.verbatim -= old.verbatim
        self.sections[start:stop] = [new]
        self.size += new.size
        self.verbatim += new.verbatim


def _joined(headers: Sequence[Header]) -> Header:
    return Header(
        first=0,
        last=headers[-1].last,
        system=headers[0].system,
        human=sum(header.human for header in headers),
        human_text=sum(header.human_text for header in headers),
        count=total([header.count for header in headers]),
        made_by=headers[0].made_by,
    )
