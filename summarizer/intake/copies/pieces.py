"""Splits a chain into requests and turns that can be recognised in another copy, whole or cut."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from propcache.api import cached_property

from summarizer import units
from summarizer.chains.messages import (
    PackedMessage,
    call_part,
    is_summary,
    message,
    parts_of,
    result_message,
)
from summarizer.flows.recordings import ChainRecording
from summarizer.record.run_log import turns_in

_LONG = 4000  # characters; the tail of a cut prompt is never shorter
_TAGS = 200  # a cut that falls between two texts leaves at most this much of their tags


@dataclass(frozen=True, eq=False)
class Piece:
    """A section's human messages, or one turn."""

    messages: list[PackedMessage]
    number: int  # of the turn, or of the request's section
    in_cut_prompt: bool = False

    @property
    def is_request(self) -> bool:
        return self.messages[0].outline.role == "human"

    @property
    def is_summary(self) -> bool:
        return not self.is_request and is_summary(*(packed.outline for packed in self.messages))

    @property
    def is_turn(self) -> bool:
        return not self.is_request and not self.is_summary

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """What a summarizer's prompt keeps of it: no ids, reasoning or images."""
        parts = (part for packed in self.messages for part in parts_of(packed.stored()))
        texts = [
            units.encodable(part.text)
            for part in parts
            if part.kind in ("call", "result") or (part.kind == "text" and part.text)
        ]
        return ("\n".join(texts),) if self.is_request else tuple(texts)

    @property
    def identity(self) -> tuple[bool, tuple[str, ...]]:
        return self.is_request, self.texts

    @property
    def size(self) -> int:
        return sum(map(len, self.texts)) if self.is_turn else 0

    @property
    def calls(self) -> list[str]:
        return [name for _, name, _ in self.messages[0].outline.tools]

    @property
    def unanswered(self) -> list[tuple[str, str]]:
        answered = {tool[0] for result in self.messages[1:] for tool in result.outline.tools}
        return [tool[:2] for tool in self.messages[0].outline.tools if tool[0] not in answered]


class Pieces:
    def __init__(self, chain: ChainRecording) -> None:
        self.chain = chain
        self.system = chain.messages[: chain.history.has_system]
        self.all: list[Piece] = []
        cut = self._turns_in_cut_prompts()
        groups: list[list[PackedMessage]] = []
        for packed in chain.messages[len(self.system) :]:
            role, before = packed.outline.role, groups[-1][0].outline.role if groups else ""
            if (role == "tool" and groups) or role == before == "human":
                groups[-1].append(packed)
            else:
                groups.append([packed])
        turns = sections = 0
        for group in groups:
            if group[0].outline.role == "human":
                self.all.append(Piece(group, sections))
                sections += 1
            else:
                self.all.append(Piece(group, turns, turns in cut))
                turns += 1

    def _turns_in_cut_prompts(self) -> range | set[int]:
        spans = [summary.span for summary in self.chain.log.summaries if summary.cut]
        if self.chain.cut_prompts and not spans:  # nothing tells which, so it may be any
            return range(len(self.chain.messages))
        return turns_in(spans)

    @cached_property
    def long_texts(self) -> list[str]:
        return [text for piece in self.all for text in piece.texts if len(text) > _LONG]


def fuller_copy(old: Piece, new: Piece, olds: Pieces, news: Pieces) -> Piece | None:
    """Return the most that two copies of a turn hold, or None if they are different turns."""
    if not (old.is_turn and new.is_turn):
        return None
    for early, late, others in ((old, new, olds), (new, old, news)):
        if early.unanswered and _goes_on(early, late, others):
            return _completed(early, late)
    if new.in_cut_prompt and _are_cut_from(new.texts, old.texts, olds):
        return old
    if old.in_cut_prompt and _are_cut_from(old.texts, new.texts, news):
        return new
    return None


def without_known_head(piece: Piece, known: Mapping[tuple[str, ...], Piece]) -> Piece:
    """Mend a piece in which a cut joined the head of one result to the tail of a later one.

    If the other copy has the first result whole, only the tail is kept. `known` has that copy's
    turns, by all their texts but the last.
    """
    whole = known.get(piece.texts[:-1])
    if not (whole and piece.in_cut_prompt and piece.calls and len(piece.messages) > 1):
        return piece
    head = _shared_start(piece.texts[-1], whole.texts[-1])
    if whole.in_cut_prompt or not head or len(piece.texts[-1]) - head <= _LONG:
        return piece
    call_id, name, _ = piece.messages[0].outline.tools[-1]
    call = message("ai", [call_part(call_id, name, "")])
    tail = result_message(call_id, name, piece.texts[-1][head:])
    return replace(piece, messages=[PackedMessage.of(call), PackedMessage.of(tail)])


def _goes_on(early: Piece, late: Piece, others: Pieces) -> bool:
    start = late.texts[: len(early.texts)]
    if early.calls != late.calls or len(late.texts) <= len(early.texts):
        return False
    return start == early.texts or (
        late.in_cut_prompt and _are_cut_from(start, early.texts, others)
    )


def _completed(early: Piece, late: Piece) -> Piece:
    if not late.in_cut_prompt:
        return late
    # A turn that comes out of a prompt has made-up call ids.
    parts = (part for packed in late.messages[1:] for part in parts_of(packed.stored()))
    missing = early.unanswered
    results = [part.text for part in parts if part.kind == "result"][-len(missing) :]
    added = [result_message(*call, text) for call, text in zip(missing, results, strict=False)]
    return replace(late, messages=[*early.messages, *map(PackedMessage.of, added)])


def _are_cut_from(texts: Sequence[str], wholes: Sequence[str], others: Pieces) -> bool:
    return all(any(_is_cut_from(text, whole, others) for whole in wholes or [""]) for text in texts)


def _is_cut_from(text: str, whole: str, others: Pieces) -> bool:
    """Tell whether a text is what a cut left of a whole one.

    A cut leaves the head, the tail or both. It can also join the head to a later text's tail.
    """
    rest = text[_shared_start(text, whole) :]
    between = rest[: len(rest) - _shared_start(rest[::-1], whole[::-1])]
    if len(between) <= _TAGS and (between in "\n" or "\n<" in between or ">\n" in between):
        return True
    has_head = len(rest) < len(text) and len(rest) > _LONG
    return has_head and any(other.endswith(rest) for other in others.long_texts)


def _shared_start(one: str, other: str) -> int:
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071
