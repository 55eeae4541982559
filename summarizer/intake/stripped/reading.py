"""Reads a stripped file as recordings whose messages have an outline and no text."""

import hashlib
import re
from typing import IO, Any

import msgspec

from summarizer import limits
from summarizer.chains.messages import Outline, PackedMessage, compact, message, utf8
from summarizer.errors import InputError
from summarizer.flows.recordings import ChainRecording, FlowRecording
from summarizer.intake.stripped.layout import (
    VERSION,
    VERSION_KEY,
    StrippedChain,
    StrippedFlow,
    checksum_of,
)
from summarizer.pentagi.catalogue import AGENTS

_START = re.compile(rf'\s*\{{\s*"{VERSION_KEY}"')
_DAMAGED = "this stripped file has been edited or cut short. Make it again with “chaintune strip”"


def is_stripped(start: str) -> bool:
    return _START.match(start) is not None


def stripped_flows(text: IO[str], budget: limits.Budget) -> list[FlowRecording]:
    flows = _decoded(text.read())
    for flow in flows:
        budget.spend(sum(len(chain.messages) for chain in flow.chains), len(flow.chains))
    return [*map(_recording, flows)]


def _decoded(text: str) -> list[StrippedFlow]:
    try:
        document: dict[str, Any] = msgspec.json.decode(text, type=dict)
        if (version := msgspec.convert(document[VERSION_KEY], int)) > VERSION:
            raise InputError(
                f"this stripped file has version {version}, which only a later Chaintune reads"
            )
        if document.get("checksum") != checksum_of(document.get("flows")):
            raise InputError(_DAMAGED)
        flows = msgspec.convert(document["flows"], list[StrippedFlow])
    except (msgspec.DecodeError, msgspec.ValidationError, RecursionError, UnicodeError):
        raise InputError(_DAMAGED) from None
    if not flows or any(chain.agent not in AGENTS for flow in flows for chain in flow.chains):
        raise InputError(_DAMAGED)
    return flows


def _recording(flow: StrippedFlow) -> FlowRecording:
    # It has no text to be known by, so the same file is known again by all its numbers.
    identity = hashlib.blake2b(msgspec.json.encode(flow), digest_size=16).hexdigest()
    chains = [_chain(chain, number, identity) for number, chain in enumerate(flow.chains, 1)]
    name = f"Flow {flow.flow_id}, stripped" if flow.flow_id is not None else "A stripped flow"
    model = chains[0].log.model if chains else None
    return FlowRecording(
        name,
        chains,
        flow.flow_id,
        model.provider if model else "",
        model.name if model else "",
        flow.measured,
        flow.log,
        window=flow.window,
        guard=flow.guard,
    )


def _chain(chain: StrippedChain, number: int, identity: str) -> ChainRecording:
    return ChainRecording(
        f"{chain.agent}, stripped {number}",
        [*map(_without_text, chain.messages)],
        chain.agent,
        chain.task_id,
        chain.running,
        opening=identity,
        tool_bytes=chain.tool_bytes,
        cut_prompts=chain.cut_prompts,
        lost_messages=chain.lost_messages,
        inherited=chain.inherited,
        log=chain.log,
    )


def _without_text(outline: Outline) -> PackedMessage:
    return PackedMessage(outline, utf8(compact(message(outline.role, []))))
