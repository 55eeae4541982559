"""Finds the messages in a JSON object: a request body, a transcript or a Langfuse generation."""

from typing import Any, NamedTuple

from summarizer.chains.messages import Json, compact, utf8
from summarizer.errors import InputError, located
from summarizer.intake.chat.messages import check_is_no_item, is_message, role_of
from summarizer.intake.chat.stray_text import WHAT_IS_READ
from summarizer.pentagi.catalogue import AGENTS
from summarizer.streams import parse_json

_USUAL_KEYS = ("messages", "chain", "history", "traj")
_SYSTEM_KEYS = (
    *("system", "instructions", "system_prompt", "systemPrompt"),
    *("system_instruction", "systemInstruction", "system_message"),
)
_ANSWER_KEYS = ("output", "response", "completion", "choices")


class Document(NamedTuple):
    messages: list[Any]
    agent: str | None = None
    tools: bytes = b""  # the schemas, as JSON

    @property
    def tool_bytes(self) -> int | None:
        return len(self.tools) or None


def find_messages(value: Json) -> Document:
    if "input" in value and "messages" not in value:
        return _generation(value)
    found = _request(value)
    last = found.messages[-1]
    # Beside a transcript that has its answer, these keys repeat it or are notes.
    is_answered = is_message(last) and role_of(last) == "ai"
    answers = [
        answer
        for key in _ANSWER_KEYS
        if value.get(key) is not value[_messages_key(value)]
        for answer in _answers(value, key, takes_text=not is_answered)
        if not (is_answered and answer in found.messages)
    ]
    return found._replace(messages=found.messages + answers)


def _messages_key(value: Json) -> str:
    lists = [key for key, held in value.items() if _is_message_list(held)]
    keys = [key for key in _USUAL_KEYS if key in lists][:1] or lists
    if not keys:
        for held in (
            value,
            *(listed[0] for listed in value.values() if listed and type(listed) is list),
        ):
            check_is_no_item(held)
        raise InputError(f"this object has no list of messages. {WHAT_IS_READ}")
    if len(keys) > 1:
        named = " and ".join(f"“{key[:30]}”" for key in keys[:2])
        raise InputError(f"both {named} hold messages. Rename the right one to “messages”.")
    return keys[0]


def _request(value: Json) -> Document:
    listed = value[_messages_key(value)]
    # Langfuse's LangChain handler lists each tool's schema as a message.
    messages = [item for item in listed if not _is_schema(item)] or listed
    tools = value.get("tools") or value.get("functions")
    tools = tools or [item["content"] for item in listed if _is_schema(item)]
    prompts = [{"role": "system", "content": value[key]} for key in _SYSTEM_KEYS if value.get(key)]
    return Document(
        [prompt for prompt in prompts if prompt != messages[0]] + messages,
        tools=utf8(compact(tools)) if tools and isinstance(tools, list) else b"",
    )


def _generation(value: Json) -> Document:
    request, metadata = _unpacked(value["input"]), _unpacked(value.get("metadata"))
    if not isinstance(request, dict):
        request = {"messages": request}
    beside = {key: value[key] for key in (*_SYSTEM_KEYS, "tools") if key in value}
    found = _request(beside | request)
    answers = [answer for key in _ANSWER_KEYS for answer in _answers(value, key, takes_text=True)]
    agent = metadata.get("agent") if isinstance(metadata, dict) else None
    return found._replace(
        messages=found.messages + answers,
        agent=agent if isinstance(agent, str) and agent in AGENTS else None,
    )


def _answers(holder: Json, key: str, *, takes_text: bool) -> list[Any]:
    """Return the messages of a model's answer. An answer of no known shape counts as text."""
    written = holder.get(key)
    try:
        answer = _unpacked(written)
    except InputError:
        answer = written  # prose may open with a bracket
    match answer:
        case {"choices": [{"message": dict(first)}, *_]} | [{"message": dict(first)}, *_]:
            return [{"role": "assistant"} | first]
        case {"role": _}:
            return [answer]
        case [{"role": _}, *_]:
            return list(answer)
        case {"tool_calls": [_, *_]} | {"function_call": {}} if takes_text:
            return [{"role": "assistant"} | answer]
        case [first, *_]:
            with located(f"in “{key}”"):
                check_is_no_item(first)
    if not takes_text or written in (None, "", [], {}):
        return []
    return [{"role": "assistant", "content": written if type(written) is str else compact(written)}]


def _unpacked(value: Any) -> Any:
    """Parse a field that Langfuse's exports hold as JSON text."""
    is_json = isinstance(value, str) and value.lstrip().startswith(("{", "["))
    return parse_json(value) if is_json else value


def _is_message_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and is_message(value[0])


def _is_schema(value: Any) -> bool:
    match value:
        case {"role": "tool", "content": {"type": "function", "function": {}}, **others}:
            return not others
    return False
