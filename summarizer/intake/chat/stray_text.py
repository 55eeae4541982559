"""Refuses text that sits where no reader looks, since it would count as nothing."""

from collections.abc import Collection
from typing import Any

from summarizer import units
from summarizer.chains.messages import Json, objects_at, parts_of
from summarizer.errors import InputError

WHAT_IS_READ = (
    "Chaintune reads PentAGI's msgchains (JSON, CSV or a pg_dump) and stored chains, "
    "OpenAI's and Anthropic's chat messages, and Langfuse's generations."
)

# Keys that say something about a message or a part, and never hold what the model reads.
_LABELS = frozenset(
    {
        *("role", "type", "name", "id", "tool_call_id", "tool_call_ids", "tool_use_id", "uuid"),
        *("model", "agent", "status", "phase", "finish_reason", "stop_reason", "cache_control"),
        *("timestamp", "created_at", "signature", "reasoning", "reasoning_content", "thinking"),
        *("reasoning_details", "thinking_blocks"),
    }
)
# Where the formats that we know of keep what the model reads.
_CONTENT_KEYS = frozenset(
    {
        *("content", "text", "parts", "tool_calls", "function_call", "refusal", "contents"),
        *("message", "messages", "body", "output", "result", "audio", "images", "tool_call"),
        *("toolCalls", "functionCall", "toolInvocations", "tool_results", "tool_responses"),
    }
)
_LONGEST_NOTE = 100


def check_message(raw: Json, read: Collection[str], texts: Collection[str]) -> None:
    """Refuse a message that has text under a key that was not read.

    `texts` came from the keys in `read`. If there are any, an unknown key is taken for a note.
    """
    for key, value in raw.items():
        if key in read or key in _LABELS:
            continue
        if key in _CONTENT_KEYS:
            repeats = {*texts, "".join(texts)}
            is_unread = any(text not in repeats for text in _texts_in(value))
        else:
            is_unread = not any(texts) and _is_no_note(
                value, any(read_key in raw for read_key in read)
            )
        if is_unread:
            raise _refusal(key)


def check_holder(holder: Json, key: str) -> None:
    """Refuse a part that has nothing under `key`, and its text under another name."""
    if not holder.get(key):
        for other, value in holder.items():
            if other not in _LABELS and _is_no_note(value, key in holder):
                raise _refusal(other)


def check_stored(stored: Json) -> None:
    """Refuse a message in PentAGI's form that has text where PentAGI does not look."""
    parts = parts_of(stored)
    read = ["parts"] if objects_at(stored, "parts") else ["parts", "text"]
    check_message(stored, read, [part.text or part.name or part.type for part in parts])
    for part in parts:
        if part.kind == "text":
            check_holder(part.stored, "text")
        elif part.kind == "result":
            check_holder(part.stored["tool_response"], "content")
        elif part.kind == "call":
            check_holder(part.stored["tool_call"]["function"], "arguments")
    for stored_part in objects_at(stored, "parts"):
        if stored_part.get("type") == "tool_call":
            check_holder(stored_part["tool_call"], "function")


def _is_no_note(value: Any, is_beside_a_blank: bool) -> bool:
    """Tell whether a value has more text than a note would. Only a blank text may have a note."""
    return sum(map(len, _texts_in(value))) > (_LONGEST_NOTE if is_beside_a_blank else 0)


def _texts_in(value: Any) -> list[str]:
    texts, waiting = [], [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            waiting += (held for key, held in item.items() if key not in ("type", "role"))
        elif isinstance(item, list):
            waiting += item
        elif isinstance(item, str) and item:
            texts.append(item)
    return texts


def _refusal(key: str) -> InputError:
    named = units.one_line(str(key), 30)
    return InputError(f"the text under “{named}” would not be counted. {WHAT_IS_READ}")
