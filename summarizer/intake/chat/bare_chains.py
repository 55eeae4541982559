"""Reads a file that holds one chain, and puts its messages in the order that PentAGI's have."""

from collections import Counter
from typing import Any

from summarizer.chains.history import NO_ARGUMENTS, check_length
from summarizer.chains.messages import Json, PackedMessage, call_part, message, parts_of
from summarizer.errors import InputError
from summarizer.flows.recordings import ChainRecording, checked_message, in_message, opening_of
from summarizer.intake.chat.documents import Document
from summarizer.intake.chat.messages import ChatReader, is_stored


class BareChain:
    """Collects one chain's messages. Those in PentAGI's own form get only PentAGI's repairs."""

    def __init__(self, document: Document) -> None:
        self._agent, self._tools = document.agent, document.tools
        self._reader = ChatReader()
        self._system: list[Json] = []
        self._others: list[PackedMessage] = []
        self._read = 0
        self._roles: Counter[str] = Counter()

    def add(self, raw: Any) -> None:
        with in_message(self._read):
            for stored in self._reader.read(raw):
                self._place(stored, is_chat=not is_stored(raw))
        self._read += 1
        check_length(self._roles["ai"], self._roles["human"])  # before the rest is read

    def recording(self, key: str) -> ChainRecording:
        system = self._system
        if len(system) > 1:
            system = [message("system", (p.stored for packed in system for p in parts_of(packed)))]
        messages = [*map(PackedMessage.of, system), *self._others]
        chain = ChainRecording(
            key,
            messages,
            self._agent,
            tool_bytes=len(self._tools) or None,
            tools=self._tools,
            opening=opening_of(messages),
        )
        # PentAGI's repair drops a result that follows no call, and the chain's mark says so.
        kept = sum(len(turn.positions) for turn in chain.history.turns)
        chain.lost_messages = self._roles["ai"] + self._roles["tool"] - kept
        return chain

    def _place(self, stored: Json, *, is_chat: bool) -> None:
        role = stored["role"]
        position = 0 if is_chat and role == "system" else len(self._system) + len(self._others)
        packed = checked_message(stored, position)
        if role == "system":
            self._system.append(stored)
            return
        if is_chat and role == "tool":
            self._make_room_for(packed)
        self._others.append(packed)
        self._roles[role] += 1

    def _make_room_for(self, result: PackedMessage) -> None:
        """Add the call that a result answers, if the log has left it out."""
        last = self._others[-1] if self._others else None
        if last is None or last.outline.role == "human":
            raise InputError("this tool result follows no assistant message, so it has no call")
        if last.outline.role == "ai" and not last.outline.tools:
            calls = [call_part(*tool[:2], NO_ARGUMENTS, "") for tool in result.outline.tools]
            said = [part.stored for part in parts_of(last.stored())]
            self._others[-1] = PackedMessage.of(message("ai", said + calls))
