"""A stored message's outline, as of format 4. The messages were checked when they were stored."""

import base64
import re
from typing import Any, NamedTuple

from msgspec import structs

from dashboard.migrations._frozen.counts import TextCounts, count_text

Json = dict[str, Any]

_SURROGATE = re.compile("[\ud800-\udfff]")
_MEDIA = ("image", "binary")
_TOOL = "execute_task_and_return_summary"
_NO_SUCH_TOOL = f"function '{_TOOL}' not found in available tools list"
_MARKS = {
    "text": ("**summarized content:**\n",),
    "result": (
        _NO_SUCH_TOOL,
        f"tool call '{_TOOL}' is repeating, please try another tool",
        f"<enhanced_response>\n<original_result>\n{_NO_SUCH_TOOL}",
    ),
}


class _Part(NamedTuple):
    kind: str
    text: str = ""
    id: str = ""
    type: str = ""
    name: str = ""
    reasoning: Json | None = None
    binary_size: int = 0

    @property
    def size(self) -> int:
        return self.binary_size + len(_utf8(self.id + self.type + self.name + self.text))


def outline_of(stored: Json) -> list[object]:
    """Return the fields of the outline, in the order in which they are stored."""
    role, parts = stored["role"], _parts_of(stored)
    texts = [part for part in parts if part.kind == "text"]
    tools = [part for part in parts if part.kind == ("call" if role == "ai" else "result")]
    readable = [part for part in parts if part.kind not in _MEDIA]
    text = "".join(part.id + part.type + part.name + part.text for part in readable)
    return [
        role,
        sum(part.size for part in parts),
        sum(part.size for part in texts),
        [(_encodable(part.id), _encodable(part.name), part.size) for part in tools],
        bool(parts) and parts[0].text.startswith(_MARKS.get(parts[0].kind, ())),
        next((part.size for part in texts if part.reasoning), None),
        any(part.reasoning for part in parts if part.kind == "call"),
        count_text(_utf8(text), len(parts) - len(readable)),
        _reasoning_in(parts) if role == "ai" else None,
    ]


def _parts_of(stored: Json) -> list[_Part]:
    stored_parts = stored.get("parts") or ([{"text": stored["text"]}] if stored.get("text") else [])
    parts, called = [], False
    for part in map(_part, stored_parts):
        called = called or part.kind == "call"
        if called or part.kind != "broken call":
            parts.append(part)
    return parts


def _part(stored: Json) -> _Part:
    match stored.get("type") or "text":
        case "text":
            return _Part("text", stored.get("text") or "", reasoning=_reasoning_of(stored))
        case "tool_call":
            call = stored["tool_call"]
            call_id, call_type = _strings(call, "id", "type")
            if call.get("function") is None:
                return _Part("broken call", "", call_id, call_type)
            name, arguments = _strings(call["function"], "name", "arguments")
            return _Part("call", arguments, call_id, call_type, name, _reasoning_of(call))
        case "tool_response":
            text, call_id, name = _strings(
                stored["tool_response"], "content", "tool_call_id", "name"
            )
            return _Part("result", text, call_id, name=name)
        case "image_url":
            return _Part("image", *_strings(stored["image_url"], "url"))
    return _Part("binary", binary_size=len(base64.b64decode(stored["binary"].get("data") or "")))


def _strings(holder: Json, *keys: str) -> list[Any]:
    return [holder.get(key) or "" for key in keys]


def _reasoning_of(holder: Json) -> Json | None:
    reasoning: Json = holder.get("reasoning") or {}
    has_any = any(reasoning.get(key) for key in ("content", "signature", "redacted", "blocks"))
    return reasoning if has_any else None


def _reasoning_in(parts: list[_Part]) -> TextCounts | None:
    contents = (part.reasoning.get("content") for part in parts if part.reasoning)
    text = "".join(dict.fromkeys(content for content in contents if isinstance(content, str)))
    return structs.replace(count_text(_utf8(text)), messages=0) if text else None


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _encodable(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)
