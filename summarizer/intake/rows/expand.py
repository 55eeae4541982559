"""Rebuilds a whole history, by putting the turns back in place of each summary.

PentAGI stores only the summarized chain. But it also stores each call to the summarizer as a row,
whose prompt quotes the turns and whose answer is the summary. Take these rows, in which H is a
request, T a turn and S a summary:

    row 7, the agent's chain    H  S2  T4
    row 8, the summarizer       prompt: T1 T2    answer: S1
    row 9, the summarizer       prompt: S1 T3    answer: S2

The text of S2 is the answer of row 9, so S2 gives way to S1 T3. In the same way S1 gives way to T1
T2, and the history is H T1 T2 T3 T4. A summary with no such row stays as it is. A prompt that
PentAGI cut gives back only a part, and the chain is then marked as a lower bound.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from summarizer import limits
from summarizer.chains.history import build_history
from summarizer.chains.messages import (
    MARKER,
    Json,
    PackedMessage,
    is_summary,
    message,
    parts_of,
    text_part,
    utf8,
)
from summarizer.intake.rows.cuts import CutFiller
from summarizer.intake.rows.originals import FlowOriginals
from summarizer.intake.rows.prompts import Prompt, parse_prompt
from summarizer.intake.rows.row import Row

TurnMessages = list[PackedMessage]


@dataclass
class RebuiltSection:
    humans: list[PackedMessage]
    turns: list[TurnMessages] = field(default_factory=list)
    summary: TurnMessages | None = None  # set when one summary stood for all its turns


class Undone(NamedTuple):
    """A summary that was replaced with what it stood for."""

    row: Row
    first: tuple[int, int]  # a section, and a turn in it
    last: tuple[int, int]
    again: bool = False
    cut: bool = False
    of_requests: bool = False


@dataclass
class Expansion:
    system: list[PackedMessage]
    sections: list[RebuiltSection] = field(default_factory=list)
    undone: list[Undone] = field(default_factory=list)
    cut_prompts: int = 0
    lost_messages: int = 0

    def messages(self) -> list[PackedMessage]:
        messages = self.system.copy()
        for section in self.sections:
            messages += section.humans
            messages += (packed for turn in section.turns for packed in turn)
        return messages


class _Pending(NamedTuple):
    turn: TurnMessages
    before_row: float  # a nested summary was written before the prompt that quotes it
    is_whole_section: bool = False


# An Undone waits under its turns, and learns where it ends once they are all in place.
_Item = RebuiltSection | _Pending | Undone


class Expander:
    """Undoes summaries with one flow's summarizer rows.

    All the flow's tasks share those rows, because PentAGI writes none for a cached answer.
    """

    def __init__(
        self, rows: Sequence[Row], id_bytes: int, budget: limits.Budget, originals: FlowOriginals
    ) -> None:
        self.originals = originals
        self.filler = CutFiller(originals.calls, rows)
        self.id_bytes = id_bytes
        self.budget = budget
        self.by_summary: dict[bytes, list[Row]] = defaultdict(list)
        for row in rows:
            if row.summary:
                self.by_summary[row.summary].append(row)

    def expand(self, stored: Row) -> Expansion:
        messages = stored.messages
        history = build_history([packed.outline for packed in messages])
        expansion = Expansion(messages[: history.has_system])
        # A stack, since a long task nests its summaries deeper than Python recurses.
        stack: list[_Item] = []
        for section in reversed(history.sections):
            turns = [[messages[at] for at in turn.positions] for turn in section.turns]
            stack += reversed(_section([messages[at] for at in section.human_positions], turns))
        used: set[int] = set()
        while stack:
            item = stack.pop()
            if isinstance(item, RebuiltSection):
                expansion.sections.append(item)
            elif isinstance(item, Undone):
                last = len(expansion.sections) - 1, len(expansion.sections[-1].turns) - 1
                expansion.undone.append(item._replace(last=last))
            else:
                stack += reversed(self._expand_turn(item, stored, expansion, used))
        return expansion

    def _expand_turn(
        self, item: _Pending, stored: Row, expansion: Expansion, used: set[int]
    ) -> Sequence[_Item]:
        section = expansion.sections[-1]
        row = self._row_behind(_summary_text(item.turn), item.before_row, stored, used)
        prompt = row and parse_prompt(row.prompt, self.id_bytes, partial(self.filler.fill, row))
        if not row or not prompt or not prompt.turns:
            section.turns.append(item.turn)
            return []
        used.add(row.id)
        # Summaries that quote each other twice over would otherwise expand without bound.
        self.budget.spend(sum(map(len, prompt.turns)), size=len(row.prompt))
        expansion.cut_prompts += prompt.turns_before_cut is not None
        expansion.lost_messages += prompt.lost_messages
        for turn in prompt.turns:
            self.originals.put_back_reasoning(turn[0], stored.model.provider)
        turns = [[PackedMessage.of(quoted) for quoted in turn] for turn in prompt.turns]
        here = len(expansion.sections) - 1, len(section.turns)
        again = len(turns) == 1 and is_condensed(turns[0])
        undone = [Undone(row, here, here, again, prompt.turns_before_cut is not None)]
        if len(prompt.tasks) > 1 and not section.turns:
            expansion.sections.pop()
            if asked := self._row_behind(human_text(section.humans), item.before_row, stored, used):
                undone.append(Undone(asked, here, here, of_requests=True))
            return [*_unmerged(section.humans, prompt, turns, row.id), *undone]
        if item.is_whole_section:
            section.summary = item.turn
        return [*(_Pending(turn, row.id) for turn in turns), *undone]

    def _row_behind(
        self, text: bytes | None, before_row: float, stored: Row, used: set[int]
    ) -> Row | None:
        """Find the row that wrote a summary.

        Among rows with the same text, prefer an unused one, then one of the same task, then the
        newest.
        """
        rows = self.by_summary.get(text, ()) if text else ()
        return max(
            (row for row in rows if row.id < before_row),
            key=lambda row: (row.id not in used, row.task_id == stored.task_id, row.id),
            default=None,
        )


def _section(
    humans: list[PackedMessage], turns: list[TurnMessages], before_row: float = float("inf")
) -> list[RebuiltSection | _Pending]:
    return [
        RebuiltSection(humans),
        *(_Pending(turn, before_row, len(turns) == 1) for turn in turns),
    ]


def human_text(humans: Iterable[PackedMessage]) -> bytes:
    """Join the text of human messages as a summarizer's prompt quotes it."""
    parts = (part for human in humans for part in parts_of(human.stored()))
    return b"\n".join(utf8(part.text) for part in parts if part.kind == "text")


def is_condensed(turn: TurnMessages) -> bool:
    return is_summary(*(packed.outline for packed in turn))


def _summary_text(turn: TurnMessages) -> bytes | None:
    ai = turn[0].outline
    if not is_condensed(turn):
        return None
    if not ai.tools:
        return utf8(parts_of(turn[0].stored())[0].text.removeprefix(MARKER))
    results = (part for result in turn[1:] for part in parts_of(result.stored()))
    return next((utf8(part.text) for part in results if part.id == ai.tools[0][0]), None)


def _unmerged(
    humans: list[PackedMessage], prompt: Prompt, turns: list[TurnMessages], row_id: int
) -> list[RebuiltSection | _Pending]:
    """Split a merged section into those that it was made of.

    The prompt's n-th task owns its n-th turn. After a cut, the turns are counted from the end.
    """
    owned: list[list[TurnMessages]] = [[] for _ in prompt.tasks]
    head = len(turns) if prompt.turns_before_cut is None else prompt.turns_before_cut
    skipped = max(0, len(owned) - len(turns))
    for index, turn in enumerate(turns):
        owned[min(index if index < head else index + skipped, len(owned) - 1)].append(turn)
    items: list[RebuiltSection | _Pending] = []
    for parts, its_turns in zip(_human_parts(humans, prompt.tasks), owned, strict=True):
        items += _section([PackedMessage.of(message("human", parts))], its_turns, row_id)
    return items


def _human_parts(merged: list[PackedMessage], tasks: list[str]) -> list[list[Json]]:
    """Split a merged header into each task's parts.

    The header has them exactly, unlike the prompt.
    """
    parts = [part for human in merged for part in parts_of(human.stored())]
    owned: list[list[Json]] = []
    at = 0
    for task in tasks:
        start, rest = at, task + "\n"
        while at < len(parts) and (rest or parts[at].kind != "text"):
            if parts[at].kind == "text":
                if not rest.startswith(parts[at].text + "\n"):
                    break
                rest = rest[len(parts[at].text) + 1 :]
            at += 1
        if rest:
            return [[text_part(task)] for task in tasks]
        owned.append([part.stored for part in parts[start:at]])
    return owned
