"""A history: a chain parsed once, with PentAGI's repairs, into pairs that know their size."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec import Struct

from summarizer import limits
from summarizer.catalogue import BARRIER_TOOLS
from summarizer.chains.messages import Outline, size_of
from summarizer.errors import InputError

UNHANDLED = "the call was not handled, please try again"
NO_ARGUMENTS = "{}"


class Count(NamedTuple):
    """Real tokens, and how many bytes they stand for. The other bytes go by the ratio."""

    tokens: int = 0
    size: int = 0


class Header(Struct, frozen=True, gc=False):
    """A section's human message, with the system message in the first section."""

    first: int  # the sections of the history that it stands for, from 0
    last: int
    system: int
    human: int
    human_text: int
    count: Count = Count()  # of the human message
    made_by: int | None = None  # the summary that replaced its leading human messages

    @property
    def size(self) -> int:
        return self.system + self.human


class Pair(Struct, frozen=True, gc=False):
    """An ai message with its tool results, or a summary of such pairs."""

    size: int
    kind: Literal["completion", "summary", "tool"]
    condensed: bool
    first: int  # the turns that it stands for, from 0
    last: int
    carried: int | None = None
    signed: bool = False
    made_by: int | None = None  # index among the replay's summaries; None when recorded
    barrier: bool = False
    in_progress: bool = False
    positions: tuple[int, ...] = ()
    tools: tuple[str, ...] = ()
    largest_result: tuple[int, str] = (0, "")
    missing_results: tuple[tuple[str, str], ...] = ()
    missing_calls: tuple[tuple[str, str], ...] = ()
    count: Count = Count()


class Section(NamedTuple):
    header: Header
    pairs: tuple[Pair, ...]
    human_positions: tuple[int, ...] = ()


class Call(Struct, frozen=True, gc=False):
    """The moment before a pair that the model wrote."""

    section: int
    turn: int
    size: int  # with no summarizing
    count: Count


@dataclass(frozen=True, eq=False)
class History:
    sections: tuple[Section, ...]
    has_system: bool = False
    system_count: Count = field(default_factory=Count)
    counted: bool = False
    length: int = 0  # in messages

    @cached_property
    def pairs(self) -> list[Pair]:
        return [pair for section in self.sections for pair in section.pairs]

    @cached_property
    def size(self) -> int:
        headers = sum(section.header.size for section in self.sections)
        return headers + sum(pair.size for pair in self.pairs)

    @cached_property
    def calls(self) -> list[Call]:
        calls: list[Call] = []
        size = turn = 0
        count = self.system_count
        for number, section in enumerate(self.sections):
            size += section.header.size
            count = total([count, section.header.count])
            for pair in section.pairs:
                if not pair.condensed:
                    calls.append(Call(number, turn, size, count))
                size += pair.size
                turn += 1
                if self.counted:
                    count = total([count, pair.count])
        return calls

    @property
    def system_size(self) -> int:
        return self.sections[0].header.system if self.sections else 0


def total(counts: Sequence[Count]) -> Count:
    return Count(sum(each.tokens for each in counts), sum(each.size for each in counts))


def check_role(role: str, position: int) -> None:
    if position == 0 and role in ("ai", "tool"):
        raise InputError(f"a chain must start with a system or human message, not with “{role}”")
    if position > 0 and role == "system":
        raise InputError("a system message can only be the first message of a chain")


def check_length(turns: int, humans: int) -> None:
    limits.TURNS.check(turns)
    limits.SECTIONS.check(humans)


def build_history(
    outlines: Sequence[Outline], *, running: bool = False, counts: Sequence[Count] | None = None
) -> History:
    """With `running`, a last call without a result is in progress and gets no repair."""

    def count_at(positions: Sequence[int]) -> Count:
        return total([counts[at] for at in positions]) if counts else _UNCOUNTED

    has_system = bool(outlines) and outlines[0].role == "system"
    sections: list[Section] = []
    turn = 0
    for number, (humans, groups) in enumerate(_group(outlines)):
        header = Header(
            first=number,
            last=number,
            system=outlines[0].size if has_system and number == 0 else 0,
            human=sum(outlines[at].size for at in humans),
            human_text=sum(outlines[at].text_size for at in humans),
            count=count_at(humans),
        )
        pairs = []
        for group in groups:
            is_open = running and group[-1] == len(outlines) - 1
            pairs.append(_pair(outlines, group, turn, is_open, count_at(group)))
            turn += 1
        sections.append(Section(header, tuple(pairs), tuple(humans)))
    system_count = count_at([0] if has_system else [])
    return History(tuple(sections), has_system, system_count, bool(counts), len(outlines))


_UNCOUNTED = Count()


def _group(outlines: Sequence[Outline]) -> list[tuple[list[int], list[list[int]]]]:
    """For each section, the positions of its human messages and of each pair's messages."""
    sections: list[tuple[list[int], list[list[int]]]] = [([], [])] if outlines else []
    for position, outline in enumerate(outlines):
        humans, groups = sections[-1]
        if outline.role == "human":
            if humans and groups:
                sections.append(([position], []))
            else:
                humans.append(position)
        elif outline.role == "ai":
            groups.append([position])
        elif outline.role == "tool" and groups and outlines[groups[-1][0]].tools:
            groups[-1].append(position)
    return sections


def _pair(
    outlines: Sequence[Outline], positions: list[int], turn: int, is_open: bool, count: Count
) -> Pair:
    ai = outlines[positions[0]]
    results = [result for at in positions[1:] for result in outlines[at].tools]
    called = {call_id: name for call_id, name, _ in ai.tools}
    answered = {call_id: name for call_id, name, _ in results}
    unanswered = tuple(call for call in called.items() if call[0] not in answered)
    missing_results = () if is_open else unanswered
    missing_calls = tuple(result for result in answered.items() if result[0] not in called)
    names = tuple(name for _, name, _ in ai.tools)
    return Pair(
        size=sum(outlines[at].size for at in positions)
        + sum(size_of(*call, UNHANDLED) for call in missing_results)
        + sum(size_of(*result, NO_ARGUMENTS) for result in missing_calls),
        kind="completion" if not names else "summary" if ai.is_condensed else "tool",
        condensed=ai.is_condensed,
        first=turn,
        last=turn,
        carried=ai.carried,
        signed=ai.signed,
        barrier=not BARRIER_TOOLS.isdisjoint([*names, *(name for _, name in missing_calls)]),
        in_progress=is_open and bool(unanswered),
        positions=tuple(positions),
        tools=names,
        largest_result=max(((size, name) for _, name, size in results), default=(0, "")),
        missing_results=missing_results,
        missing_calls=missing_calls,
        count=count,
    )
