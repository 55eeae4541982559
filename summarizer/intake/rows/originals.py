"""What a dump's other tables hold of the turns that PentAGI has summarized.

A summarizer's prompt has no reasoning, and a long one has lost its middle. But `toolcalls` has
every call and result whole, and `msglogs` and `assistantlogs` have each turn's reasoning.
"""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

import msgspec

from summarizer.chains.messages import Json, digest_of, parts_of, text_part, utf8
from summarizer.intake.rows.prompts import CUT_MARK
from summarizer.intake.rows.row import Row, id_in, moment_of

# The columns that are read here, beyond those in `other_tables`.
COLUMNS = {
    "toolcalls": ("id", "args", "subtask_id", "created_at"),
    "msglogs": ("thinking",),
    "assistantlogs": ("thinking",),
}
_MESSAGE_COMPARED = 500  # characters; PentAGI cuts a log's message at 2048 bytes
_ROW_SIZE = 200  # about what a kept row takes in memory, besides its texts


class ToolCall(NamedTuple):
    id: int
    name: str
    arguments: bytes
    result: bytes
    scope: tuple[int | None, int | None]  # its task and subtask
    began: datetime | None
    ended: datetime | None


class _Arguments(msgspec.Struct):
    message: str = ""


class FlowOriginals:
    def __init__(self) -> None:
        self.calls: list[ToolCall] = []
        # By the digest of a log's message. Blank where two rows with one message disagree.
        self.reasoning: dict[int, bytes] = {}

    def put_back_reasoning(self, answer: Json, provider: str) -> None:
        """Give a model's message its reasoning, if the logs have only one that can be its own."""
        if not self.reasoning:
            return
        parts = parts_of(answer)
        call = next((part for part in parts if part.kind == "call"), None)
        words = next((part for part in parts if part.kind == "text"), None)
        logged = _message_in(call.text) if call else words.text if words else ""
        if not logged.strip() or not (thinking := self.reasoning.get(_key(logged))):
            return
        reasoning = {"content": thinking.decode(errors="replace")}
        if call and provider == "gemini":  # the one provider whose reasoning PentAGI keeps there
            call.stored["tool_call"]["reasoning"] = reasoning
        elif words:
            words.stored["reasoning"] = reasoning
        else:
            answer["parts"].insert(0, text_part("") | {"reasoning": reasoning})


class Originals:
    """Keeps original results and reasoning. They are large, so only for flows that need them."""

    def __init__(self) -> None:
        self.flows: dict[int | None, FlowOriginals] = defaultdict(FlowOriginals)
        self._has_seen_chains = False  # until then, any flow may need them
        self._summarized: set[int | None] = set()
        self._cut: set[int | None] = set()

    def expect(self, row: Row) -> None:
        """Note what a row of msgchains has lost."""
        self._has_seen_chains = True
        if row.prompt:
            self._summarized.add(row.flow_id)
        if CUT_MARK in row.prompt:
            self._cut.add(row.flow_id)

    def take(self, table: str, cells: Json) -> int:
        """Keep what may be needed of another table's row, and return how many bytes that is."""
        if table not in COLUMNS:
            return 0
        flow_id = id_in(cells, "flow_id")
        needing = self._cut if table == "toolcalls" else self._summarized
        if self._has_seen_chains and flow_id not in needing:
            return 0
        flow = self.flows[flow_id]
        size = _take_call(flow, cells) if table == "toolcalls" else _take_reasoning(flow, cells)
        return size + _ROW_SIZE


def _take_call(flow: FlowOriginals, cells: Json) -> int:
    # A failed call is tried again, and only the result of the last attempt enters the chain.
    if cells.get("status") != "finished":
        return 0
    call = ToolCall(
        id_in(cells, "id") or len(flow.calls),
        cells.get("name", ""),
        utf8(cells.get("args", "")),
        utf8(cells.get("result", "")),
        (id_in(cells, "task_id"), id_in(cells, "subtask_id")),
        moment_of(cells.get("created_at")),
        moment_of(cells.get("updated_at")),
    )
    flow.calls.append(call)
    return len(call.arguments) + len(call.result)


def _take_reasoning(flow: FlowOriginals, cells: Json) -> int:
    key, thinking = _key(cells.get("message", "")), utf8(cells.get("thinking", ""))
    if flow.reasoning.setdefault(key, thinking) != thinking:
        flow.reasoning[key] = b""
    return len(thinking)


def _key(message: str) -> int:
    return digest_of(utf8(message.strip()[:_MESSAGE_COMPARED]))


def _message_in(arguments: str) -> str:
    """Return the `message` argument of a tool call, under which PentAGI logs its turn."""
    try:
        return msgspec.json.decode(utf8(arguments), type=_Arguments).message
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return ""
