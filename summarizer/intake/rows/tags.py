"""Finds the true tags in a summarizer prompt, where nothing is escaped and text can imitate them.

A *joint* is the run of tags between two texts. A path through the joints is true when ids count
up, tags pair off, each call gets a result, and it reaches the end.
"""

import re
from typing import NamedTuple

_MESSAGE = rb'<message id="(?P<id>\d{1,9})" role="(?P<role>ai|tool)">\n'
_JOINT = re.compile(
    rb"\n</(?P<closes>start|task|content|tool_call|tool_call_response)>\n"
    rb"(?P<between>(?>(?:</?(?:tasks|messages)>\n|</message>\n"
    rb'|<message id="\d{1,9}" role="\w{1,9}">\n</message>\n)*))'
    rb"(?:(?:" + _MESSAGE + rb")?"
    rb"<(?P<opens>task|content|tool_call|tool_call_response)"
    rb'(?: name="(?P<name>[^\n]{0,500}?)")? (?:id|part)="(?P<number>\d{1,9})">(?=\n)|\Z)'
)
_NESTED = re.compile(rb'<messages>\n<message id="0" |</message>\n</messages>')
START = b"\n</start>\n"  # put before the first tag, it makes that a joint like any other
_ROLE_OF = {b"content": b"ai", b"tool_call": b"ai", b"tool_call_response": b"tool"}
_TRIES_PER_JOINT = 100


class Joint(NamedTuple):
    start: int
    end: int
    closes: bytes
    between: bytes
    message: int | None  # the id of the message that it opens
    role: bytes | None
    opens: bytes | None  # None at the end of the prompt
    name: bytes
    number: int  # of the task or the part

    @property
    def empty_messages(self) -> int:
        return self.between.count(b"<message id")


class _Place(NamedTuple):
    """A position in a prompt's structure. A field is None where a cut has left it unknown."""

    inside: bytes | None
    message: int | None
    number: int | None
    unanswered: int | None


def true_joints(text: bytes, *, has_start: bool, has_end: bool) -> list[Joint] | None:
    joints = [_joint(found) for found in _JOINT.finditer(text)]
    place = _Place(b"start", -1, -1, 0) if has_start else _Place(None, None, None, None)
    # A whole prompt quoted inside a text counts up from 0 again, and would pass for the real one.
    unquoted = _outside_quoted_prompts(text, joints)
    if len(unquoted) < len(joints):
        path = _path(unquoted, place, has_end)
        if path is not None and len(path) == len(unquoted):
            return path
    return _path(joints, place, has_end)


def _joint(found: re.Match[bytes]) -> Joint:
    return Joint(
        found.start(),
        found.end(),
        found["closes"],
        found["between"],
        int(found["id"]) if found["id"] else None,
        found["role"],
        found["opens"],
        found["name"] or b"",
        int(found["number"] or 0),
    )


def _outside_quoted_prompts(text: bytes, joints: list[Joint]) -> list[Joint]:
    opened: list[int] = []
    quoted = bytearray(len(text))
    for found in _NESTED.finditer(text):
        if not found[0].startswith(b"</"):
            opened.append(found.start())
        elif opened and text[found.end() : found.end() + 2] not in (b"", b"\n"):
            start = opened.pop()
            quoted[start : found.end()] = b"\1" * (found.end() - start)
    return [joint for joint in joints if not quoted[joint.end - 1]]


def _path(joints: list[Joint], place: _Place, has_end: bool) -> list[Joint] | None:
    """Find joints that form a whole prompt.

    Take each that can come next, and back up at a dead end.
    """
    taken: list[tuple[int, _Place]] = []
    dead_ends: set[tuple[int, _Place]] = set()
    at = 0
    for _ in range(_TRIES_PER_JOINT * (len(joints) + 10)):
        if at == len(joints):
            if not has_end or (taken and joints[taken[-1][0]].opens is None):
                return [joints[index] for index, _ in taken]
            if not taken:
                return None
            dead_ends.add(taken[-1])
            at, place = taken.pop()
        elif (at, place) not in dead_ends and (after := _after(place, joints[at])):
            taken.append((at, place))
            place = after
        at += 1
    return None


def _after(place: _Place, joint: Joint) -> _Place | None:
    """Return the place that the joint leads to, or None if it cannot stand here."""
    if place.inside not in (None, joint.closes):
        return None
    if joint.opens is None:
        is_end = joint.between.endswith((b"</messages>\n", b"</tasks>\n"))
        return place if is_end and not place.unanswered else None
    if joint.opens == b"task":
        in_order = place.number in (None, joint.number - 1)
        is_task = joint.closes in (b"start", b"task") and in_order
        return _Place(b"task", -1, joint.number, 0) if is_task else None

    message, unanswered = place.message, place.unanswered
    if joint.message is None:
        same_role = _ROLE_OF.get(joint.closes) == _ROLE_OF[joint.opens]
        if joint.between or not same_role or joint.number <= (place.number or 0):
            return None
    else:
        in_order = message in (None, joint.message - 1 - joint.empty_messages)
        if not joint.between or not in_order or joint.role != _ROLE_OF[joint.opens]:
            return None
        message = joint.message
        if joint.role == b"ai":
            if unanswered:
                return None
            unanswered = 0
    if unanswered is not None:
        unanswered += (joint.opens == b"tool_call") - (joint.opens == b"tool_call_response")
        if unanswered < 0:
            return None
    return _Place(joint.opens, message, joint.number, unanswered)
