"""A whole chain with its text, to and from its rows."""

import hashlib
from dataclasses import replace

from dashboard.models import Chain
from dashboard.storage import messages
from summarizer.chains.messages import PackedMessage, digest_of
from summarizer.flows.recordings import ChainRecording

_COPIED = (
    *("task_id", "running", "started", "opening", "tool_bytes"),
    *("cut_prompts", "lost_messages", "inherited", "log"),
)


def load(chain: Chain) -> ChainRecording:
    rows = chain.messages.order_by("position").values_list("outline", "body")
    packed = [PackedMessage(messages.read_outline(outline), bytes(body)) for outline, body in rows]
    recording = ChainRecording(chain.key, packed, tools=bytes(chain.tools))
    return replace(recording, **{n: getattr(chain, n) for n in _COPIED})


def write(chain: Chain, new: ChainRecording) -> bool:
    """Store a chain, and return whether it changed. Only the messages that differ are written."""
    stale, fresh = messages.differences(
        chain, [digest_of(message.body) for message in new.messages]
    )
    has_new_tools, chain.tools = bytes(chain.tools) != new.tools, new.tools
    has_new_facts = chain.assign({name: getattr(new, name) for name in _COPIED})
    if is_changed := bool(has_new_facts or has_new_tools or stale or fresh):
        messages.write(chain, stale, [(at, new.messages[at]) for at in fresh])
    return is_changed


def fingerprint(chain: ChainRecording) -> str:
    digest = hashlib.blake2b(ascii([getattr(chain, n) for n in _COPIED]).encode(), digest_size=16)
    for message in chain.messages:
        digest.update(message.body)
    digest.update(chain.tools)
    return digest.hexdigest()
