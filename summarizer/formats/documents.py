"""Finds the messages in a JSON object: a request body, a transcript or a Langfuse generation."""

from typing import Any, NamedTuple

from summarizer.catalogue import AGENTS
from summarizer.chains.messages import Json, compact, size_of
from summarizer.errors import InputError
from summarizer.formats.chat import is_message
from summarizer.formats.streams import parse_json

_USUAL_KEYS = ("messages", "chain", "history", "traj")


class Document(NamedTuple):
    messages: list[Any]
    agent: str | None = None
    tool_bytes: int | None = None


def find_messages(value: Json) -> Document:
    if "input" in value and "messages" not in value:
        return _generation(value)
    lists = [key for key, held in value.items() if _is_message_list(held)]
    keys = [key for key in _USUAL_KEYS if key in lists][:1] or lists
    if not keys:
        raise InputError("this object is no message or msgchains row, and has no list of messages")
    if len(keys) > 1:
        named = " and ".join(f"“{key[:30]}”" for key in keys[:2])
        raise InputError(f"both {named} hold messages. Rename the right one to “messages”.")
    system = [{"role": "system", "content": value["system"]}] if value.get("system") else []
    tools = value.get("tools")
    tool_bytes = size_of(compact(tools)) if tools and isinstance(tools, list) else None
    return Document(system + value[keys[0]], tool_bytes=tool_bytes)


def _generation(value: Json) -> Document:
    request, answer, metadata = (_unpacked(value.get(k)) for k in ("input", "output", "metadata"))
    if not isinstance(request, dict):
        request = {"messages": request}
    found = find_messages({key: held for key, held in request.items() if key != "input"})
    answers = answer if _is_message_list(answer) else [answer] if is_message(answer) else []
    agent = metadata.get("agent") if isinstance(metadata, dict) else None
    return found._replace(
        messages=found.messages + answers,
        agent=agent if isinstance(agent, str) and agent in AGENTS else None,
    )


def _unpacked(value: Any) -> Any:
    """Langfuse's exports hold these fields as JSON text."""
    is_json = isinstance(value, str) and value.lstrip().startswith(("{", "["))
    return parse_json(value) if is_json else value


def _is_message_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and is_message(value[0])
