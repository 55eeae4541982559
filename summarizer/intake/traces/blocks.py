"""Turns a generation's request and answer into blocks that can be compared without their text."""

import json
import marshal
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, Literal

from msgspec import structs

from summarizer import limits, units
from summarizer.chains.history import check_role
from summarizer.chains.messages import (
    MARKER,
    REBUFFS,
    ROLES,
    SUMMARY_TOOL,
    Json,
    Part,
    compact,
    digest_of,
    message,
    outline_of,
    parts_of,
    size_of,
    utf8,
)
from summarizer.errors import InputError, located
from summarizer.flows.recordings import in_message
from summarizer.intake.chat.documents import find_messages
from summarizer.intake.chat.messages import ChatReader, is_message, role_of
from summarizer.intake.rows.row import CHAIN_PROMPT_START
from summarizer.pentagi.catalogue import BARRIER_TOOLS
from summarizer.record.observations import FOREIGN, Block, Observation, Texts
from summarizer.text.counts import count_text

_MOST_SPACE = 10  # times the size of the JSON without it
_RESULT_ROLES = ("tool", "function")


class RequestReader:
    """Reads each message once, however many requests repeat it, and puts it in `texts`."""

    def __init__(self) -> None:
        self.texts: Texts = {}
        self._blocks: dict[int, list[tuple[str, Block]]] = {}  # with the role of each
        self._last: tuple[object, Observation] | None = None

    def with_request(
        self, found: Observation, request: Any, is_pentagi: bool, results_size: int | None
    ) -> Observation:
        """Add a request's blocks to an observation.

        `results_size` is PentAGI's own count of the bytes in its tool messages.
        """
        if self._last and self._last[0] == (request, is_pentagi, results_size):  # as in an update
            last = self._last[1]
            return structs.replace(
                found,
                tool_bytes=last.tool_bytes,
                tools=last.tools,
                system=last.system,
                request=last.request,
            )
        with located("in “input”"):
            document = find_messages({"input": _as_request(request)})
            listed = document.messages
            limits.MESSAGES.check(len(listed))
            read = list(self._read(_respaced(listed, results_size) if is_pentagi else listed))
            blocks = [(role, block) for role, block in read if role != "system"]
            system = self._as_one([block for role, block in read if role == "system"])
            if blocks and not system:
                check_role(blocks[0][0], 0)
        sent = tuple(block for _, block in blocks)
        if tools := digest_of(document.tools) if document.tools else 0:
            self.texts.setdefault(tools, document.tools)
        found = structs.replace(
            found, tool_bytes=document.tool_bytes, tools=tools, system=system, request=sent
        )
        self._last = (request, is_pentagi, results_size), found
        return found

    def measured(self, found: Observation) -> Observation:
        """Add the counts of a single exchange to an observation. Its text is not kept."""
        instructions = self._text(found.system.digests if found.system else ())
        prompt = self._text(digest for block in found.request for digest in block.digests)
        return structs.replace(
            found,
            asked=(count_text(instructions), count_text(prompt)),
            condenses=prompt.startswith(CHAIN_PROMPT_START),
        )

    def with_answer(self, found: Observation, answer: Any) -> Observation:
        with located("in “output”"):
            # Behind a stand-in request, an answer is found in all the shapes that files have.
            listed = find_messages({"input": [_said_by_user("")], "output": answer}).messages[1:]
            stored = _stored(map(_as_sent, listed), 0)
            for converted in stored:
                check_role(converted["role"], 1)
        parts = [part for converted in stored for part in parts_of(converted)]
        if found.caller != FOREIGN and len(stored) > 1:
            # Anthropic's text and calls come as separate choices, which PentAGI makes one message.
            stored = [message("ai", (part.stored for part in parts))]
        calls = (part for part in parts if part.kind == "call")
        return structs.replace(
            found,
            answer=tuple(block_of(group, self.texts) for group in _groups(stored)),
            calls=tuple((units.encodable(call.id), units.encodable(call.name)) for call in calls),
            answered=count_text(b"".join(utf8(part.text) for part in parts)),
        )

    def _read(self, listed: list[Any]) -> Iterator[tuple[str, Block]]:
        number = 0
        for group in _groups(listed):
            key = digest_of(marshal.dumps(group, 2))  # several times quicker than JSON
            if key not in self._blocks:
                groups = list(_groups(_stored(group, number)))
                if any(its[0]["role"] != "ai" and its[-1]["role"] == "tool" for its in groups):
                    raise InputError(f"message {number + 1}: a tool result follows no call")
                self._blocks[key] = [(its[0]["role"], block_of(its, self.texts)) for its in groups]
            yield from self._blocks[key]
            number += len(group)

    def _as_one(self, systems: list[Block]) -> Block | None:
        if len(systems) <= 1:
            return next(iter(systems), None)
        parts = self._parts(digest for block in systems for digest in block.digests)
        return block_of([message("system", (part.stored for part in parts))], self.texts)

    def _parts(self, digests: Iterable[int]) -> Iterator[Part]:
        return (part for digest in digests for part in parts_of(json.loads(self.texts[digest])))

    def _text(self, digests: Iterable[int]) -> bytes:
        return b"".join(utf8(part.text) for part in self._parts(digests))


def block_of(group: list[Json], texts: Texts) -> Block:
    digests = tuple(keep(member, texts) for member in group)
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


def _as_request(request: Any) -> Any:
    """Return a request with messages. A bare prompt or a function's arguments become a user's."""
    held = request.values() if isinstance(request, dict) else [request]
    if any(isinstance(value, list) and any(map(is_message, value[:1])) for value in held):
        return request
    return [request if is_message(request) else _said_by_user(request)]


def _said_by_user(prompt: Any) -> Json:
    return {"role": "user", "content": prompt if isinstance(prompt, str) else compact(prompt)}


def _as_sent(raw: Any) -> Any:
    """Undo what PentAGI does to a message to suit Langfuse's pages."""
    match raw:
        case {"role": "tool", "content": content} if not isinstance(content, str):
            return raw | {"content": compact(content)}
        case {"thinking": [{"content": str(thought)}, *_], **rest}:
            return rest | {"reasoning_content": thought}
    return raw


def _respaced(listed: list[Any], results_size: int | None) -> list[Any]:
    """Give the newest JSON results back the white space that PentAGI's parsing took out."""
    sent = [*map(_as_sent, listed)]
    results = [at for at, raw in enumerate(listed) if is_message(raw) and raw["role"] == "tool"]
    parsed = [at for at in results if not isinstance(listed[at].get("content", ""), str)]
    if not parsed or not results_size:
        return sent
    texts = (str(sent[at].get(key, "")) for at in results for key in ("name", "content"))
    sizes = {at: size_of(sent[at]["content"]) for at in parsed}
    share = min((results_size - size_of(*texts)) / sum(sizes.values()), _MOST_SPACE)
    newest = max(
        (at for at, raw in enumerate(listed) if is_message(raw) and raw["role"] == "assistant"),
        default=0,
    )
    for at in (at for at in parsed if at > newest):
        sent[at]["content"] += " " * round(sizes[at] * share)
    return sent


def _stored(messages: Iterable[Any], first: int) -> list[Json]:
    reader = ChatReader()
    stored: list[Json] = []
    for number, raw in enumerate(messages, first):
        with in_message(number):
            for converted in reader.read(raw):
                if converted["role"] not in ROLES:
                    outline_of(converted)  # which words the refusal
                stored.append(converted)
    return stored


def _groups(messages: list[Any]) -> Iterator[list[Any]]:
    """Yield each message together with the results that follow it."""
    starts = [at for at, raw in enumerate(messages) if not at or not _is_result(raw)]
    return (messages[start:stop] for start, stop in pairwise([*starts, len(messages)]))


def _is_result(raw: Any) -> bool:
    """Tell whether a message holds tool results. Anthropic's come in a user's message."""
    match raw:
        case {"role": str()} if role_of(raw) in _RESULT_ROLES:
            return True
        case {"content": [{"type": "tool_result"}, *_]}:
            return True
    return False


def _summary(said: str, calls: list[Part], results: list[Json]) -> str | None:
    if not calls:
        return said.removeprefix(MARKER) if said.startswith(MARKER) else None
    if calls[0].name != SUMMARY_TOOL or not results:
        return None
    text = "".join(part.text for part in parts_of(results[0]))
    return None if text.startswith(REBUFFS) else text


def _key(*texts: str) -> int:
    return digest_of(utf8("\0".join(texts).strip()))
