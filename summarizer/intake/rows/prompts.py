"""Reads back the human texts and the turns that a summarizer prompt was made from."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from summarizer.chains.messages import Json, call_part, message, result_message, text_part
from summarizer.intake.rows.tags import START, Joint, true_joints

CUT_MARK = b"\n\n{TRUNCATED}...\n\n"
_INSTRUCTIONS_END = b"</instructions>\n\n"
_HEAD_SIZES = (32768, 16384)
_REPLACEMENT = "\ufffd".encode()
_SPLIT_CHARACTER_GROWTH = 6  # up to three bytes, each turned into a three-byte U+FFFD
_SPLIT_TAGS = re.compile(rb"\n</(?:task|content|tool_call\w{0,9})>\n.{0,200}\Z", re.DOTALL)
RESULT = b"tool_call_response"


@dataclass
class Prompt:
    tasks: list[str] = field(default_factory=list)
    turns: list[list[Json]] = field(default_factory=list)  # each an ai message and its results
    turns_before_cut: int | None = None
    lost_messages: int = 0


@dataclass
class Element:
    """The text between a pair of tags: a task, an answer's words, a tool call or a result."""

    tag: bytes
    message: int | None
    name: bytes
    text: bytes
    lost_before: int | None = None  # set on the first element after a cut


class Filled(NamedTuple):
    """A cut prompt with the calls and results of its middle put back."""

    elements: list[Element]
    is_whole: bool  # no words that stood beside those calls can be missing, or only a few


Filler = Callable[[list[Element], list[Element]], Filled | None]


def parse_prompt(prompt: bytes, id_bytes: int, fill: Filler | None = None) -> Prompt | None:
    """Read a prompt back, or return None when it does not have the layout.

    The calls get made-up ids of `id_bytes`. `fill` is given what stands before and after a cut.
    """
    head, tail = _split_at_cut(prompt)
    if _INSTRUCTIONS_END not in head:
        return None
    head = START + head.partition(_INSTRUCTIONS_END)[2]
    if tail is None:
        elements = _elements(_ended(head), has_start=True, has_end=True)
        return None if elements is None else _assemble(elements, id_bytes)

    before = _elements(head, has_start=True, has_end=False)
    after = _elements(_ended(tail), has_start=False, has_end=True)
    if not before or not after:
        return None
    before[-1].text = _SPLIT_TAGS.sub(b"", before[-1].text)
    filled = fill(before, after) if fill else None
    found = _assemble(filled.elements if filled else _joined_at_cut(before, after), id_bytes)
    is_whole = filled and filled.is_whole
    if found.turns_before_cut is None and not is_whole:
        found.turns_before_cut = len(found.turns)
    return found


def _ended(text: bytes) -> bytes:
    return text.rstrip(b"\n") + b"\n"


def _split_at_cut(prompt: bytes) -> tuple[bytes, bytes | None]:
    """Split a prompt where PentAGI cut it.

    The mark counts only at its exact place, not in a quote.
    """
    for size in _HEAD_SIZES:
        at = prompt.find(CUT_MARK, size, size + _SPLIT_CHARACTER_GROWTH + len(CUT_MARK))
        head, tail = prompt[:at], prompt[at + len(CUT_MARK) :]
        if at >= 0 and abs(len(tail) - size) <= _SPLIT_CHARACTER_GROWTH:
            for _ in range(3):
                head, tail = head.removesuffix(_REPLACEMENT), tail.removeprefix(_REPLACEMENT)
            return head, tail
    return prompt, None


def _elements(text: bytes, *, has_start: bool, has_end: bool) -> list[Element] | None:
    joints = true_joints(text, has_start=has_start, has_end=has_end)
    if not joints:
        return None
    elements = []
    if not has_start:
        elements.append(Element(joints[0].closes, None, b"", text[: joints[0].start]))
    current = None
    bounds: list[Joint] = [*joints, joints[-1]._replace(start=len(text))]
    for joint, following in pairwise(bounds):
        if joint.message is not None:
            current = joint.message
        # A message with no parts is an empty answer.
        empties = [Element(b"empty", None, b"", b"")] * joint.empty_messages
        elements += empties
        if joint.opens:
            body = text[joint.end + 1 : following.start]
            elements.append(Element(joint.opens, current, joint.name, body))
    return elements


def _joined_at_cut(before: list[Element], after: list[Element]) -> list[Element]:
    """Join the elements before and after a cut, and count the messages that were lost in it.

    The tail starts inside a message, whose id is one less than the next id in the tail.
    """
    last, first = before[-1], after[0]
    last_id = -1 if last.message is None else last.message
    next_id = next((element.message for element in after if element.message is not None), None)
    first_id = last_id + (first.tag != last.tag) if next_id is None else next_id - 1
    for element in after:
        if element.message is None:
            element.message = first_id
    if first.tag == last.tag and first_id == last_id:
        last.text += first.text
        return before + after[1:]
    first.lost_before = max(0, first_id - last_id - 1)
    return before + after


class _Turn:
    def __init__(self, message_id: int | None, id_bytes: int) -> None:
        self.message_id = message_id
        self.id_bytes = id_bytes
        self.parts: list[Json] = []
        self.results: list[Json] = []
        self.unanswered: list[tuple[str, str]] = []

    def call(self, name: str, arguments: str) -> None:
        call_id = f"{len(self.parts):x}".rjust(self.id_bytes, "0")
        self.parts.append(call_part(call_id, name, arguments))
        self.unanswered.append((call_id, name))

    def answer(self, name: str, content: str) -> None:
        if not self.unanswered:
            self.call(name, "")
        call = next((call for call in self.unanswered if call[1] == name), self.unanswered[0])
        self.unanswered.remove(call)
        self.results.append(result_message(call[0], name or call[1], content))

    def messages(self) -> list[Json]:
        # A result lost to a cut is left empty, which keeps the size a lower bound.
        lost = [result_message(call_id, name, "") for call_id, name in self.unanswered]
        return [message("ai", self.parts), *self.results, *lost]


def _assemble(elements: list[Element], id_bytes: int) -> Prompt:
    prompt = Prompt()
    turns: list[_Turn] = []
    for element in elements:
        name, text = (text.decode("utf-8", "replace") for text in (element.name, element.text))
        if element.tag == b"task":
            prompt.tasks.append(text)
            continue
        if element.lost_before is not None:
            prompt.turns_before_cut, prompt.lost_messages = len(turns), element.lost_before
        if not turns or not _continues(turns[-1], element):
            turns.append(_Turn(element.message, id_bytes))
        if element.tag == b"content":
            turns[-1].parts.append(text_part(text))
        elif element.tag == b"tool_call":
            turns[-1].call(name, text)
        elif element.tag == RESULT:
            turns[-1].answer(name, text)
    prompt.turns = [turn.messages() for turn in turns]
    return prompt


def _continues(turn: _Turn, element: Element) -> bool:
    if element.tag == RESULT:
        return not element.lost_before or element.lost_before < len(turn.unanswered)
    return element.tag != b"empty" and element.message == turn.message_id
