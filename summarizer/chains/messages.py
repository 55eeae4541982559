"""One message in PentAGI's stored form: its parts, and the outline that a replay needs."""

import base64
import hashlib
import json
from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct, structs

from summarizer import units
from summarizer.errors import InputError
from summarizer.text.counts import TextCounts, count_text

Json = dict[str, Any]

ROLES = ("system", "human", "ai", "tool")
MARKER = "**summarized content:**\n"
SUMMARY_TOOL = "execute_task_and_return_summary"
# 84 bytes, as PentAGI's own.
SUMMARY_ARGUMENTS = (
    '{"question": "carry out the earlier steps of this task, and sum up all the results"}'
)
_NO_SUCH_TOOL = f"function '{SUMMARY_TOOL}' not found in available tools list"
# How PentAGI's answer starts when a model calls that tool itself. The last has a mentor's advice.
REBUFFS = (
    _NO_SUCH_TOOL,
    f"tool call '{SUMMARY_TOOL}' is repeating, please try another tool",
    f"<enhanced_response>\n<original_result>\n{_NO_SUCH_TOOL}",
)
_MEDIA = ("image", "binary")
_MARKS = {"text": (MARKER,), "result": REBUFFS}


class Part(Struct, frozen=True):
    kind: Literal["text", "call", "broken call", "result", "image", "binary"]
    stored: Json
    size: int
    text: str = ""  # the text, a call's arguments or a result's content
    id: str = ""
    type: str = ""
    name: str = ""
    reasoning: bool = False


class Outline(Struct, frozen=True, array_like=True, gc=False):
    """What a replay needs of a message. It is stored, so a change takes a migration."""

    role: str
    size: int
    text_size: int
    tools: tuple[tuple[str, str, int], ...]  # id, name and size of each call or result
    marked: bool  # starts with the marker of a summary or, as a result, with a rebuff
    carried: int | None  # size of the first text part that has reasoning
    signed: bool  # a tool call has reasoning
    counts: TextCounts | None = None
    reasoning: TextCounts | None = None  # which is in no size and not in `counts`


def is_summary(ai: Outline, *results: Outline) -> bool:
    """Tell whether a turn is a summary that PentAGI made.

    A model sometimes imitates the summary tool. That turn is an ordinary call.
    """
    if not ai.tools:
        return ai.marked
    return ai.tools[0][1] == SUMMARY_TOOL and not (results and results[0].marked)


class PackedMessage(Struct, frozen=True, gc=False):
    """A message's outline, with its JSON as UTF-8.

    The JSON is kept as bytes, since one emoji makes a Python string four times as large.
    """

    outline: Outline
    body: bytes

    @classmethod
    def of(cls, stored: Json) -> "PackedMessage":
        return cls(outline_of(stored), utf8(compact(stored)))

    def stored(self) -> Json:
        stored: Json = json.loads(self.body)
        return stored


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def utf8(text: str) -> bytes:
    # A lone surrogate takes three bytes, like the U+FFFD that Go reads in its place.
    return text.encode("utf-8", "surrogatepass")


def size_of(*texts: str) -> int:
    return sum(len(text) if text.isascii() else len(utf8(text)) for text in texts)


def string_at(holder: Json, key: str) -> str:
    value = holder.get(key)
    if value is not None and not isinstance(value, str):
        raise InputError(f"“{key}” must be text")
    return value or ""


def object_at(holder: Json, key: str) -> Json:
    value = holder.get(key)
    if not isinstance(value, dict):
        raise InputError(f"“{key}” must be an object")
    return value


def objects_at(holder: Json, key: str) -> list[Json]:
    value = holder.get(key)
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise InputError(f"“{key}” must be a list of objects")
    return value


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def call_part(call_id: str, name: str, arguments: str, call_type: str = "function") -> Json:
    function = {"name": name, "arguments": arguments}
    call = {"id": call_id, "type": call_type, "function": function}
    return {"type": "tool_call", "tool_call": call}


def result_message(call_id: str, name: str, content: str) -> Json:
    result = {"tool_call_id": call_id, "name": name, "content": content}
    return message("tool", [{"type": "tool_response", "tool_response": result}])


def message(role: str, parts: Iterable[Json]) -> Json:
    return {"role": role, "parts": list(parts)}


def parts_of(stored: Json) -> list[Part]:
    """List a message's parts. Like PentAGI, drop the calls with no function before a real one."""
    stored_parts = objects_at(stored, "parts")
    if not stored_parts and (text := string_at(stored, "text")):
        stored_parts = [text_part(text)]
    parts: list[Part] = []
    called = False
    for part in map(_part, stored_parts):
        called = called or part.kind == "call"
        if called or part.kind != "broken call":
            parts.append(part)
    return parts


def outline_of(stored: Json, *, counted: bool = True) -> Outline:
    """Reduce a message to the numbers that a replay needs.

    Counting the text takes most of the time, and only an estimate of tokens needs it.
    """
    role = stored.get("role")
    if role not in ROLES:
        named = units.one_line(str(role), 30)
        raise InputError(f"the role “{named}” is none of system, human, user, ai, assistant, tool")
    parts = parts_of(stored)
    texts = [part for part in parts if part.kind == "text"]
    images = sum(part.kind in _MEDIA for part in parts)
    tool_kind = "call" if role == "ai" else "result"
    return Outline(
        role=role,
        size=sum(part.size for part in parts),
        text_size=sum(part.size for part in texts),
        tools=tuple(
            (units.encodable(part.id), units.encodable(part.name), part.size)
            for part in parts
            if part.kind == tool_kind
        ),
        marked=bool(parts) and parts[0].text.startswith(_MARKS.get(parts[0].kind, ())),
        carried=next((part.size for part in texts if part.reasoning), None),
        signed=any(part.reasoning for part in parts if part.kind == "call"),
        counts=count_text(utf8(text_of(parts)), images) if counted else None,
        reasoning=_reasoning_in(parts) if counted and role == "ai" else None,
    )


def text_of(parts: Iterable[Part]) -> str:
    """Join all that a model reads as text."""
    return "".join(p.id + p.type + p.name + p.text for p in parts if p.kind not in _MEDIA)


def _part(stored: Json) -> Part:
    match stored.get("type") or "text":
        case "text":
            text = string_at(stored, "text")
            return Part("text", stored, size_of(text), text, reasoning=_has_reasoning(stored))
        case "tool_call":
            return _call(stored, object_at(stored, "tool_call"))
        case "tool_response":
            result = object_at(stored, "tool_response")
            call_id, name, text = (
                string_at(result, k) for k in ("tool_call_id", "name", "content")
            )
            return Part("result", stored, size_of(call_id, name, text), text, call_id, name=name)
        case "image_url":
            url = string_at(object_at(stored, "image_url"), "url")
            return Part("image", stored, size_of(url), url)
        case "binary":
            binary = object_at(stored, "binary")
            size = _decoded_size(string_at(binary, "data"))
            return Part("binary", stored, size, type=string_at(binary, "mime_type"))
        case other:
            raise InputError(f"a part has the unknown type “{units.one_line(str(other), 30)}”")


def _call(stored: Json, call: Json) -> Part:
    call_id, call_type = string_at(call, "id"), string_at(call, "type")
    if call.get("function") is None:
        return Part("broken call", stored, size_of(call_id, call_type), "", call_id, call_type)
    function = object_at(call, "function")
    name, arguments = string_at(function, "name"), string_at(function, "arguments")
    size = size_of(call_id, call_type, name, arguments)
    return Part("call", stored, size, arguments, call_id, call_type, name, _has_reasoning(call))


def _has_reasoning(holder: Json) -> bool:
    if holder.get("reasoning") is None:
        return False
    reasoning = object_at(holder, "reasoning")
    return any(reasoning.get(key) for key in ("content", "signature", "redacted", "blocks"))


def reasoning_of(parts: Iterable[Part]) -> str:
    """Return a message's reasoning once, although parallel calls may each hold a copy of it."""
    holders = (
        p.stored["tool_call"] if p.kind == "call" else p.stored for p in parts if p.reasoning
    )
    contents = (holder["reasoning"].get("content") for holder in holders)
    return "".join(dict.fromkeys(text for text in contents if isinstance(text, str)))


def _reasoning_in(parts: Iterable[Part]) -> TextCounts | None:
    text = reasoning_of(parts)
    return structs.replace(count_text(utf8(text)), messages=0) if text else None


def _decoded_size(data: str) -> int:
    try:
        return len(base64.b64decode(data))
    except ValueError:
        raise InputError("a binary part's “data” is not base64") from None


def digest_of(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)
