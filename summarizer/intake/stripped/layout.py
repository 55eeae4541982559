"""The format of a stripped file. Files of every released version must stay readable."""

import hashlib
import json
from typing import Any

from msgspec import Struct

from summarizer.chains.assumptions import Assumptions
from summarizer.chains.messages import Outline
from summarizer.record.run_log import ChainLog, FlowLog

VERSION = 1
VERSION_KEY = "chaintune_stripped"  # it comes first, and the file is recognised by it


class StrippedChain(Struct, frozen=True, omit_defaults=True):
    agent: str
    messages: list[Outline]
    log: ChainLog  # with the chain's look-backs, which can no longer be found in its text
    task_id: int | None = None
    running: bool = False
    tool_bytes: int | None = None
    cut_prompts: int = 0
    lost_messages: int = 0
    inherited: int = 0


class StrippedFlow(Struct, frozen=True, omit_defaults=True):
    chains: list[StrippedChain]
    log: FlowLog
    measured: Assumptions
    flow_id: int | None = None
    window: int | None = None
    guard: bool = False


def checksum_of(flows: Any) -> str:
    """Fingerprint the flows' JSON, however it is indented, ordered or spelled.

    The numbers refer to each other, so an edit would give wrong figures and no error.
    """

    def number(text: str) -> float:
        return int(value) if (value := float(text)).is_integer() else value

    plain = json.dumps(json.loads(json.dumps(flows), parse_float=number), sort_keys=True)
    return hashlib.sha256(plain.encode()).hexdigest()[:16]
