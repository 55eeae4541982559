"""Parses a chain's messages into sections and turns that know their size.

PentAGI repairs a chain before it sends it, for example by adding a result to a call that has none.
The sizes here include those repairs.
"""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from msgspec import Struct, structs
from propcache.api import cached_property

from summarizer import limits
from summarizer.chains.lost_reasoning import lost_reasoning
from summarizer.chains.messages import SUMMARY_TOOL, Outline, is_summary, size_of
from summarizer.errors import InputError
from summarizer.pentagi.catalogue import BARRIER_TOOLS
from summarizer.record.run_log import ChainLog, Span
from summarizer.text.counts import TextCounts, total

UNHANDLED = "the call was not handled, please try again"
NO_ARGUMENTS = "{}"


class Header(Struct, frozen=True, gc=False):
    """A section's human message, with the system message in the first section."""

    first: int  # the sections of the history that it stands for, from 0
    last: int
    system: int
    human: int
    human_text: int
    counts: TextCounts = TextCounts()  # of the human message
    made_by: int | None = None  # the summary that replaced its leading human messages

    @property
    def size(self) -> int:
        return self.system + self.human


class Turn(Struct, frozen=True, gc=False):
    """An ai message with its tool results, or a summary of such turns."""

    size: int
    kind: Literal["completion", "summary", "tool"]
    condensed: bool  # and so no model call, unlike a "summary" that the model imitated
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
    counts: TextCounts = TextCounts()
    answer: TextCounts = TextCounts()  # the part that the model wrote, without its reasoning
    result_sizes: tuple[int, ...] = ()
    reasoning: TextCounts | None = None

    @property
    def looks_condensed(self) -> bool:
        """Whether a pass takes this turn for a summary. A pass goes by the tool's name alone."""
        return self.condensed or self.kind == "summary"


class Section(NamedTuple):
    """One request, and the turns that answer it."""

    header: Header
    turns: tuple[Turn, ...]
    human_positions: tuple[int, ...] = ()


class Call(Struct, frozen=True, gc=False):
    """One call to the model: the moment before a turn that the model wrote."""

    section: int
    turn: int
    size: int  # with no summarizing


@dataclass(frozen=True, eq=False)
class History:
    """An agent's whole chain, with no summary undone or made, as numbers."""

    sections: tuple[Section, ...]
    has_system: bool = False
    system_counts: TextCounts = field(default_factory=TextCounts)
    length: int = 0  # in messages
    has_next_call: bool = False  # it ends where PentAGI would send another request
    summary_sizes: Mapping[Span, int] = field(default_factory=dict)  # in the recorded run
    # By section, where PentAGI rendered the system prompt anew. Only the newest one's text is kept.
    system_sizes: Sequence[int] = ()
    schema_counts: TextCounts | None = None  # the tools' size and tokens, if a server counted them

    @cached_property
    def turns(self) -> list[Turn]:
        return [turn for section in self.sections for turn in section.turns]

    @cached_property
    def size(self) -> int:
        headers = sum(section.header.size for section in self.sections)
        return headers + sum(turn.size for turn in self.turns)

    @cached_property
    def has_reasoning(self) -> bool:
        return any(turn.reasoning for turn in self.turns)

    @cached_property
    def calls(self) -> list[Call]:
        calls: list[Call] = []
        size = place = 0
        for number, section in enumerate(self.sections):
            size += section.header.size
            change = self.system_size_in(number) - self.system_size
            for turn in section.turns:
                if not turn.condensed:
                    calls.append(Call(number, place, size + change))
                size += turn.size
                place += 1
        return calls

    @cached_property
    def requests(self) -> list[Call]:
        """The calls, and the next call if there is one."""
        following = Call(len(self.sections) - 1, len(self.turns), self.size)
        return [*self.calls, following] if self.has_next_call else self.calls

    @cached_property
    def unsummarized(self) -> int:
        """The bytes that all its calls would send with no summarizing."""
        return sum(call.size for call in self.calls)

    def with_turns(self, changed: Callable[[Turn], Turn]) -> "History":
        sections = (
            section._replace(turns=tuple(map(changed, section.turns))) for section in self.sections
        )
        return replace(self, sections=tuple(sections))

    def system_size_in(self, section: int) -> int:
        return self.system_sizes[section] if self.system_sizes else self.system_size

    @property
    def system_size(self) -> int:
        return self.sections[0].header.system if self.sections else 0


def check_role(role: str, position: int) -> None:
    if position == 0 and role in ("ai", "tool"):
        raise InputError(f"a chain must start with a system or human message, not with “{role}”")
    if position > 0 and role == "system":
        raise InputError("a system message can only be the first message of a chain")


def check_length(turns: int, humans: int) -> None:
    limits.TURNS.check(turns)
    limits.SECTIONS.check(humans)


def build_history(
    outlines: Sequence[Outline],
    *,
    running: bool = False,
    tokens: Sequence[int] | None = None,
    log: ChainLog | None = None,
) -> History:
    """Build a history from the outlines of a chain's messages.

    With `running`, a last call that has no result is taken to be in progress, and is not repaired.
    `tokens` has a tokenizer's count for each message.
    """
    counts = [outline.counts or TextCounts(outline.size, messages=1) for outline in outlines]
    if tokens:
        counts = [structs.replace(c, tokens=n) for c, n in zip(counts, tokens, strict=True)]

    def counts_at(positions: Sequence[int]) -> TextCounts:
        return total([counts[at] for at in positions])

    has_system = bool(outlines) and outlines[0].role == "system"
    sections: list[Section] = []
    place = 0
    for number, (humans, groups) in enumerate(_group(outlines)):
        header = Header(
            first=number,
            last=number,
            system=outlines[0].size if has_system and number == 0 else 0,
            human=sum(outlines[at].size for at in humans),
            human_text=sum(outlines[at].text_size for at in humans),
            counts=counts_at(humans),
        )
        turns = []
        for group in groups:
            is_open = running and group[-1] == len(outlines) - 1
            turns.append(_turn(outlines, counts, group, place, is_open))
            place += 1
        sections.append(Section(header, tuple(turns), tuple(humans)))
    history = History(
        tuple(sections),
        has_system,
        counts_at([0] if has_system else []),
        len(outlines),
        bool(outlines) and _awaits_a_call(outlines[-1].role, sections[-1].turns),
        {summary.span: summary.size for summary in log.summaries} if log else {},
        _system_sizes(sections, log) if log and has_system else (),
    )
    return _with_lost_reasoning(history, log) if log and log.summaries else history


def _with_lost_reasoning(history: History, log: ChainLog) -> History:
    written = (turn for turn in history.turns if not turn.condensed)
    lost = lost_reasoning({turn.first: (turn.answer, turn.reasoning) for turn in written}, log)

    def mended(turn: Turn) -> Turn:
        tokens = lost.get(turn.first)
        return structs.replace(turn, reasoning=TextCounts(lost=tokens)) if tokens else turn

    return history.with_turns(mended)


def _system_sizes(sections: Sequence[Section], log: ChainLog) -> list[int]:
    """List the system prompt's size in each section, or nothing if it never changed.

    A last request that got no answer has the newest prompt.
    """
    firsts, sizes = zip((0, sections[0].header.system), *log.system_sizes, strict=True)
    if len({*sizes}) == 1:
        return []
    return [
        sizes[bisect_right(firsts, section.turns[0].first) - 1] if section.turns else sizes[0]
        for section in sections
    ]


def _awaits_a_call(last_role: str, turns: Sequence[Turn]) -> bool:
    if last_role != "tool" or not turns:
        return last_role == "human"
    return turns[-1].kind != "completion" and not (turns[-1].barrier or turns[-1].in_progress)


def _group(outlines: Sequence[Outline]) -> list[tuple[list[int], list[list[int]]]]:
    """List, for each section, the positions of its human messages and of each turn's messages."""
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


def _turn(
    outlines: Sequence[Outline],
    counts: Sequence[TextCounts],
    positions: list[int],
    place: int,
    is_open: bool,
) -> Turn:
    ai = outlines[positions[0]]
    results = [result for at in positions[1:] for result in outlines[at].tools]
    called = {call_id: name for call_id, name, _ in ai.tools}
    answered = {call_id: name for call_id, name, _ in results}
    unanswered = tuple(call for call in called.items() if call[0] not in answered)
    missing_results = () if is_open else unanswered
    missing_calls = tuple(result for result in answered.items() if result[0] not in called)
    names = tuple(name for _, name, _ in ai.tools)
    repairs = sum(size_of(*call, UNHANDLED) for call in missing_results)
    repairs += sum(size_of(*result, NO_ARGUMENTS) for result in missing_calls)
    return Turn(
        size=sum(outlines[at].size for at in positions) + repairs,
        kind="completion" if not names else "summary" if names[0] == SUMMARY_TOOL else "tool",
        # PentAGI stores a summary with its result, so a call that awaits one is the model's.
        condensed=is_summary(*(outlines[at] for at in positions)) and not (is_open and unanswered),
        first=place,
        last=place,
        carried=ai.carried,
        signed=ai.signed,
        barrier=not BARRIER_TOOLS.isdisjoint([*names, *(name for _, name in missing_calls)]),
        in_progress=is_open and bool(unanswered),
        positions=tuple(positions),
        tools=names,
        largest_result=max(((size, name) for _, name, size in results), default=(0, "")),
        missing_results=missing_results,
        missing_calls=missing_calls,
        counts=total([TextCounts(repairs), *[counts[at] for at in positions]]),
        answer=counts[positions[0]],
        result_sizes=tuple(size for _, _, size in results),
        reasoning=ai.reasoning,
    )
