"""Flows and chains as they come out of a file or a database, text included."""

import hashlib
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime

from propcache.api import cached_property

from summarizer.chains.assumptions import Assumptions
from summarizer.chains.history import History, build_history, check_length, check_role
from summarizer.chains.messages import Json, PackedMessage, parts_of, utf8
from summarizer.errors import located
from summarizer.record.run_log import ChainLog, FlowLog

_DIGEST_BYTES = 8


@dataclass
class ChainRecording:
    """A chain's whole history with its text, and what its source tells of it."""

    key: str  # stays the same when the chain grows and is imported again
    messages: list[PackedMessage]
    agent: str | None = None
    task_id: int | None = None
    running: bool = False
    started: datetime | None = None
    opening: str = ""
    tool_bytes: int | None = None
    cut_prompts: int = 0
    lost_messages: int = 0
    inherited: int = 0  # summaries that stand for another chain's turns
    log: ChainLog = field(default_factory=ChainLog)
    tools: bytes = b""  # the schemas as JSON, kept only so that a server can count them

    def __post_init__(self) -> None:
        roles = [message.outline.role for message in self.messages]
        check_length(roles.count("ai"), roles.count("human"))

    @cached_property
    def history(self) -> History:
        outlines = [message.outline for message in self.messages]
        return build_history(outlines, running=self.running, log=self.log)


@dataclass
class FlowRecording:
    """A flow's chains with their text, and what its source tells of the run."""

    name: str
    chains: list[ChainRecording]
    flow_id: int | None = None
    provider: str = ""
    model: str = ""
    measured: Assumptions = field(default_factory=Assumptions)
    log: FlowLog = field(default_factory=FlowLog)
    keys_by_file: list[set[str]] = field(default_factory=list)  # if it is made of several
    untitled: str = ""  # its name in an export that has no titles
    window: int | None = None  # stated for this flow alone, as the API can
    guard: bool = False


def in_message(position: int) -> AbstractContextManager[None]:
    return located(f"message {position + 1}")


def checked_message(stored: Json, position: int) -> PackedMessage:
    message = PackedMessage.of(stored)
    check_role(message.outline.role, position)
    return message


def opening_of(messages: Sequence[PackedMessage]) -> str:
    """Fingerprint a chain's first request and first answer, to know the chain again later.

    A chain with no answer yet gets a prefix of its later fingerprint. Call ids are left out because
    a rebuild loses them, and the system message because PentAGI renews it.
    """
    fingerprint = ""
    for role in ("human", "ai"):
        if first := next((message for message in messages if message.outline.role == role), None):
            text = "\n".join(part.text for part in parts_of(first.stored()))
            fingerprint += hashlib.blake2b(utf8(text), digest_size=_DIGEST_BYTES).hexdigest()
    return fingerprint


def request_of(opening: str) -> str:
    """Return the half of an opening's fingerprint that stands for the request."""
    return opening[: 2 * _DIGEST_BYTES]
