"""A generation's request and answer, as blocks that can be compared without their text."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import structs

from summarizer import limits, units
from summarizer.catalogue import BARRIER_TOOLS
from summarizer.chains.counts import count_text
from summarizer.chains.history import check_role
from summarizer.chains.messages import (
    MARKER,
    ROLES,
    SUMMARY_TOOL,
    Json,
    Part,
    compact,
    outline_of,
    parts_of,
    size_of,
    utf8,
)
from summarizer.chains.observations import FOREIGN, Block, Observation, Texts
from summarizer.chains.recordings import numbered
from summarizer.errors import InputError, located
from summarizer.formats.chat import ChatReader, is_message
from summarizer.formats.documents import Document, find_messages
from summarizer.formats.rows import CHAIN_PROMPT_START


def with_request(found: Observation, request: Any, texts: Texts, is_pentagi: bool) -> Observation:
    with located("in “input”"):
        document = _document(request)
        stored = _read(map(_as_sent, document.messages) if is_pentagi else document.messages, 0)
    system = stored[:1] if stored and stored[0]["role"] == "system" else []
    rest = stored[len(system) :]
    found = structs.replace(
        found,
        tool_bytes=document.tool_bytes,
        system=block_of(system, texts) if system else None,
        request=tuple(block_of(group, texts) for group in _groups(rest)),
    )
    if document.tool_bytes:
        return found
    prompt = _text(rest)
    asked = count_text(_text(system)), count_text(prompt)
    return structs.replace(found, asked=asked, condenses=prompt.startswith(CHAIN_PROMPT_START))


def with_answer(found: Observation, answer: Any, texts: Texts) -> Observation:
    if not _are_messages(answer):
        said = {"role": "assistant", "content": _as_text(answer)}
        answer = [answer if is_message(answer) else said]
    with located("in “output”"):
        stored = _read(map(_as_sent, answer), 1)
    if found.caller != FOREIGN and all(each["role"] == "ai" for each in stored):
        # Anthropic's text and calls come as separate choices, of which PentAGI makes one message.
        parts = [part.stored for each in stored for part in parts_of(each)]
        stored = [{"role": "ai", "parts": parts}] if len(stored) > 1 else stored
    calls = [part for each in stored for part in parts_of(each) if part.kind == "call"]
    return structs.replace(
        found,
        answer=tuple(block_of(group, texts) for group in _groups(stored)),
        calls=tuple((units.encodable(call.id), units.encodable(call.name)) for call in calls),
        answered=count_text(_text(stored)),
    )


def block_of(group: list[Json], texts: Texts) -> Block:
    digests = tuple(keep(each, texts) for each in group)
    parts = parts_of(group[0])
    said = "".join(part.text for part in parts if part.kind != "call")
    if group[0]["role"] != "ai":
        return Block("header", digests, _key(said), size=size_of(said))
    calls = [part for part in parts if part.kind == "call"]
    if (summary := _summary(said, calls, group[1:])) is not None:
        return Block("summary", digests, _key(summary), size=size_of(summary))
    if not calls:
        return Block("completion", digests, _key(said))
    kind: Literal["tool", "barrier"] = "tool"
    if not BARRIER_TOOLS.isdisjoint(call.name for call in calls):
        kind = "barrier"
    key = _key(said.strip(), *(call.name + call.text for call in calls))
    return Block(kind, digests, key, _key(*(call.id + call.name for call in calls)))


def keep(stored: Json, texts: Texts) -> int:
    body = utf8(compact(stored))
    texts.setdefault(digest := digest_of(body), body)
    return digest


def digest_of(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def _document(request: Any) -> Document:
    if _are_messages(request):
        return Document(request)
    if isinstance(request, dict) and any(map(_are_messages, request.values())):
        return find_messages({"messages": None} | request)
    return Document([request if is_message(request) else _said_by_user(request)])


def _said_by_user(prompt: Any) -> Json:
    return {"role": "user", "content": _as_text(prompt)}


def _are_messages(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and is_message(value[0])


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else compact(value)


def _as_sent(raw: Any) -> Any:
    """Undoes what PentAGI does to a message to suit Langfuse's pages."""
    match raw:
        case {"role": "tool", "content": content} if not isinstance(content, str):
            return raw | {"content": compact(content)}
        case {"thinking": [{"content": str(thought)}, *_], **rest}:
            return rest | {"reasoning_content": thought}
    return raw


def _read(messages: Iterable[Any], position: int) -> list[Json]:
    reader = ChatReader()
    stored: list[Json] = []
    for number, raw in enumerate(messages):
        limits.MESSAGES.check(number)
        try:
            for each in reader.read(raw):
                if each["role"] not in ROLES:
                    outline_of(each)  # which words the refusal
                check_role(each["role"], position + len(stored))
                stored.append(each)
        except InputError as error:
            raise numbered(error, number) from None
    return stored


def _groups(messages: list[Json]) -> Iterator[list[Json]]:
    group: list[Json] = []
    for each in messages:
        if group and each["role"] != "tool":
            yield group
            group = []
        group.append(each)
    if group:
        yield group


def _summary(said: str, calls: list[Part], results: list[Json]) -> str | None:
    if not calls:
        return said.removeprefix(MARKER) if said.startswith(MARKER) else None
    if calls[0].name != SUMMARY_TOOL or not results:
        return None
    return "".join(part.text for part in parts_of(results[0]))


def _text(messages: list[Json]) -> bytes:
    return b"".join(utf8(part.text) for each in messages for part in parts_of(each))


def _key(*texts: str) -> int:
    return digest_of(utf8("\0".join(texts).strip()))
