"""OpenAI's and Anthropic's chat messages, to and from PentAGI's stored form."""

import base64
from typing import Any

from summarizer.chains.messages import (
    Json,
    Part,
    call_part,
    compact,
    message,
    object_at,
    objects_at,
    parts_of,
    result_message,
    string_at,
    text_part,
    utf8,
)
from summarizer.errors import InputError

_ROLES = {"user": "human", "assistant": "ai", "developer": "system"}
_OPENAI_ROLES = {"human": "user", "ai": "assistant"}
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_RESULT_BLOCKS = (*_TEXT_BLOCKS, "image", "image_url")


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value


def role_of(raw: Json) -> str:
    """As PentAGI names it."""
    role = string_at(raw, "role").strip().lower()
    return _ROLES.get(role, role)


class ChatReader:
    """Reads one chain's messages in order, in any of the three forms."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}  # of the latest turn's calls, since ids may repeat

    def read(self, raw: Any) -> list[Json]:
        """One message, or several where Anthropic puts tool results inside a user message."""
        if not is_message(raw):
            raise InputError("this is not a message: it has no “role”")
        role = role_of(raw)
        if "parts" in raw or ("text" in raw and "content" not in raw):
            stored = [raw if raw["role"] == role else raw | {"role": role}]
        elif role == "tool":
            stored = [self._result(_answered_call(raw), raw)]
        else:
            stored = self._from_blocks(role, raw)
        if role == "ai":
            self.names = {part.id: part.name for part in parts_of(stored[-1])}
        return stored

    def read_one(self, raw: Any) -> Json:
        """For callers that rely on positions, which Anthropic's format would shift."""
        stored = self.read(raw)
        blocks = [] if role_of(raw) == "tool" else _blocks(raw)
        if any(block.get("type") in ("tool_use", "tool_result") for block in blocks):
            raise InputError("use PentAGI's or OpenAI's format here, not Anthropic's")
        return stored[0]

    def _result(self, call_id: str, holder: Json) -> Json:
        name = string_at(holder, "name") or self.names.get(call_id, "")
        return result_message(call_id, name, _result_text(holder.get("content")))

    def _from_blocks(self, role: str, raw: Json) -> list[Json]:
        results, parts = [], []
        thought = raw.get("reasoning_content") or raw.get("reasoning")
        reasoning: Json = {"content": thought} if thought and isinstance(thought, str) else {}
        for block in _blocks(raw):
            match block.get("type"):
                case "tool_result":
                    results.append(self._result(string_at(block, "tool_use_id"), block))
                case "thinking":
                    reasoning["content"] = string_at(block, "thinking")
                    reasoning["signature"] = string_at(block, "signature")
                case "redacted_thinking":
                    reasoning["redacted"] = string_at(block, "data")
                case _:
                    parts.append(_block_part(block))
        parts += [_call(call) for call in objects_at(raw, "tool_calls")]
        if reasoning:
            # PentAGI keeps a turn's reasoning on its text, even when that is empty.
            if not parts or parts[0]["type"] != "text":
                parts.insert(0, text_part(""))
            parts[0]["reasoning"] = reasoning
        return results + ([message(role, parts)] if parts or not results else [])


def _blocks(raw: Json) -> list[Json]:
    content = raw.get("content")
    if isinstance(content, str):
        return [text_part(content)] if content else []
    if isinstance(content, list):
        content = [text_part(block) if isinstance(block, str) else block for block in content]
    return objects_at({"content": content}, "content")


def _block_part(block: Json) -> Json:
    kind = block.get("type", "text")
    if kind in _TEXT_BLOCKS or kind == "refusal":
        return text_part(string_at(block, "refusal" if kind == "refusal" else "text"))
    if kind == "tool_use":
        arguments = compact(block.get("input", {}))
        return call_part(string_at(block, "id"), string_at(block, "name"), arguments)
    if kind == "image_url":
        image = block.get("image_url")
        return {"type": kind, kind: {"url": image} if isinstance(image, str) else image}
    if kind in ("image", "document"):
        source = object_at(block, "source")
        if source.get("type") == "base64":
            binary = {"mime_type": source.get("media_type"), "data": source.get("data")}
            return {"type": "binary", "binary": binary}
        if "url" in source:
            return {"type": "image_url", "image_url": {"url": source["url"]}}
    # PentAGI has no part for the rest. As JSON text they still take up their room.
    return text_part(compact(block))


def _call(call: Json) -> Json:
    function = object_at(call, "function")
    arguments = function.get("arguments", "")
    part = call_part(
        string_at(call, "id"),
        string_at(function, "name"),
        arguments if isinstance(arguments, str) else compact(arguments),
        string_at(call, "type") or "function",
    )
    match call:
        case {"extra_content": {"google": {"thought_signature": str(signature)}}}:
            part["tool_call"]["reasoning"] = {
                "signature": base64.b64encode(utf8(signature)).decode()
            }
    return part


def _answered_call(raw: Json) -> str:
    match raw:
        case {"tool_call_id": str(call_id)} | {"tool_call_ids": [str(call_id), *_]}:
            return call_id
    raise InputError("a tool message must name its call in “tool_call_id”")


def _result_text(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and content:
        kinds = [block.get("type") if isinstance(block, dict) else None for block in content]
        if all(kind in _RESULT_BLOCKS for kind in kinds):
            return "".join(string_at(block, "text") for block in content)
    return compact(content)  # Langfuse shows a result that is JSON as the parsed value


def to_openai(stored: Json) -> Json:
    """For the messages that a pass makes or repairs. Each tool message has one result."""
    parts = parts_of(stored)
    if stored["role"] == "tool":
        return {"role": "tool", "tool_call_id": parts[0].id, "content": parts[0].text}
    chat: Json = {"role": _OPENAI_ROLES.get(stored["role"], stored["role"])}
    blocks = [_openai_block(part) for part in parts if part.kind in ("text", "image", "binary")]
    only_text = len(blocks) == 1 and blocks[0]["type"] == "text"
    chat["content"] = blocks[0]["text"] if only_text else blocks or ""
    if calls := [_openai_call(part) for part in parts if part.kind == "call"]:
        chat |= {"content": chat["content"] or None, "tool_calls": calls}
    if thought := next((part for part in parts if part.kind == "text" and part.reasoning), None):
        chat["reasoning_content"] = thought.stored["reasoning"].get("content", "")
    return chat


def _openai_block(part: Part) -> Json:
    if part.kind == "binary":
        url = f"data:{part.type};base64,{part.stored['binary']['data']}"
        return {"type": "image_url", "image_url": {"url": url}}
    return text_part(part.text) if part.kind == "text" else part.stored


def _openai_call(part: Part) -> Json:
    call: Json = call_part(part.id, part.name, part.text)["tool_call"]
    if part.reasoning:
        signature = base64.b64decode(part.stored["tool_call"]["reasoning"]["signature"]).decode()
        call["extra_content"] = {"google": {"thought_signature": signature}}
    return call
