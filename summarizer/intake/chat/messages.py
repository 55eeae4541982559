"""Converts OpenAI's and Anthropic's chat messages to and from PentAGI's stored form."""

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
from summarizer.intake.chat import stray_text

_ROLES = {"user": "human", "assistant": "ai", "developer": "system"}
_OPENAI_ROLES = {"human": "user", "ai": "assistant"}
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_IMAGE_BLOCKS = ("image", "image_url")
_CHAT_KEYS = ("content", "tool_calls", "function_call", "refusal")
_RESPONSES_ITEMS = ("function_call", "function_call_output", "reasoning", "item_reference")


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value


def role_of(raw: Json) -> str:
    """Return a message's role, under PentAGI's name for it."""
    role = string_at(raw, "role").strip().lower()
    return _ROLES.get(role, role)


def is_stored(raw: Json) -> bool:
    """Tell whether a message is in PentAGI's own form."""
    if raw.get("parts"):
        return True
    if any(raw.get(key) for key in _CHAT_KEYS):
        return False
    return "parts" in raw or ("text" in raw and ("content" not in raw or bool(raw["text"])))


def check_is_no_item(value: Any) -> None:
    if isinstance(value, dict) and value.get("type") in _RESPONSES_ITEMS:
        raise InputError(f"this is an item of OpenAI's Responses API. {stray_text.WHAT_IS_READ}")


class ChatReader:
    """Reads one chain's messages in order, in any of the three forms."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}  # of the latest turn's calls, since ids may repeat

    def read(self, raw: Any) -> list[Json]:
        """Convert a message. Anthropic's user message with tool results in it becomes several."""
        if not is_message(raw):
            check_is_no_item(raw)
            raise InputError(f"this is not a message: it has no “role”. {stray_text.WHAT_IS_READ}")
        role = role_of(raw)
        if is_stored(raw):
            stray_text.check_stored(raw)
            stored = [raw if raw["role"] == role else raw | {"role": role}]
        else:
            stored = self._from_chat(role, _flattened(raw))
        if role == "ai":
            self.names = {part.id: part.name for part in parts_of(stored[-1])}
        return stored

    def read_one(self, raw: Any) -> Json:
        """Convert a message to exactly one, for callers that rely on positions."""
        stored = self.read(raw)
        if role_of(raw) == "function" or _flattened(raw).get("function_call"):
            raise InputError("use “tool_calls” and the role “tool” here, not the old functions")
        blocks = [] if role_of(raw) == "tool" else _blocks(raw)
        if any(block.get("type") in ("tool_use", "tool_result") for block in blocks):
            raise InputError("use PentAGI's or OpenAI's format here, not Anthropic's")
        return stored[0]

    def _from_chat(self, role: str, raw: Json) -> list[Json]:
        is_result = role in ("tool", "function")
        if is_result:
            # The old functions had no call ids.
            stored = [self._result(_answered_call(raw) if role == "tool" else "", raw)]
        else:
            stored = self._from_blocks(role, raw)
        parts = [part for converted in stored for part in parts_of(converted)]
        texts = [part.text or ("" if is_result else part.name or part.type) for part in parts]
        stray_text.check_message(raw, ["content"] if is_result else _CHAT_KEYS, texts)
        return stored

    def _result(self, call_id: str, holder: Json) -> Json:
        name = string_at(holder, "name") or self.names.get(call_id, "")
        text, images = _result_content(holder.get("content"))
        stored = result_message(call_id, name, text)
        stored["parts"] += images
        return stored

    def _from_blocks(self, role: str, raw: Json) -> list[Json]:
        results, parts = [], []
        thought = raw.get("reasoning_content") or raw.get("reasoning")
        reasoning: Json = {"content": thought} if thought and isinstance(thought, str) else {}
        thoughts = []
        for block in _blocks(raw):
            match block.get("type"):
                case "tool_result":
                    stray_text.check_holder(block, "content")
                    results.append(self._result(string_at(block, "tool_use_id"), block))
                case "thinking":
                    thoughts.append(string_at(block, "thinking"))
                    reasoning["signature"] = string_at(block, "signature")
                case "redacted_thinking":
                    reasoning["redacted"] = string_at(block, "data")
                case _:
                    parts.append(_block_part(block))
        if thoughts:
            reasoning["content"] = "\n".join(thoughts)
        if refusal := string_at(raw, "refusal"):
            parts.append(text_part(refusal))
        parts += [_call(call) for call in objects_at(raw, "tool_calls")]
        if raw.get("function_call"):
            parts.append(_call({"function": raw["function_call"]}))
        if reasoning:
            # PentAGI keeps a turn's reasoning on its text, even when that is empty.
            if not parts or parts[0]["type"] != "text":
                parts.insert(0, text_part(""))
            parts[0]["reasoning"] = reasoning
        return results + ([message(role, parts)] if parts or not results else [])


def _flattened(raw: Json) -> Json:
    """Lift out the calls that LangChain keeps under a key of its own."""
    more = raw.get("additional_kwargs")
    if not isinstance(more, dict):
        return raw
    own = {key: value for key, value in raw.items() if value or key not in more}
    return more | own | {"additional_kwargs": None}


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
        key = "refusal" if kind == "refusal" else "text"
        stray_text.check_holder(block, key)
        return text_part(string_at(block, key))
    if kind == "tool_use":
        stray_text.check_holder(block, "input")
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
    stray_text.check_holder(function, "arguments")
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


def _result_content(content: Any) -> tuple[str, list[Json]]:
    """Return a result's text, and a part for each image in it."""
    if content is None or isinstance(content, str):
        return content or "", []
    if isinstance(content, list) and content and all(map(_is_result_block, content)):
        images = [_block_part(block) for block in content if block["type"] in _IMAGE_BLOCKS]
        return "".join(string_at(block, "text") for block in content), images
    return compact(content), []  # Langfuse shows a result that is JSON as the parsed value


def _is_result_block(block: Any) -> bool:
    kind = block.get("type") if isinstance(block, dict) else None
    return kind in _IMAGE_BLOCKS or (kind in _TEXT_BLOCKS and "text" in block)


def to_openai(stored: Json) -> Json:
    """Convert a message that a pass has made or repaired. Such a tool message has one result."""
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
