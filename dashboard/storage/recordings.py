"""A whole chain with its text, to and from its rows."""

import hashlib
from dataclasses import replace

from dashboard.models import Chain
from dashboard.storage import messages
from summarizer.chains.messages import PackedMessage, digest_of
from summarizer.chains.recordings import ChainRecording

_COPIED = (
    *("task_id", "running", "started", "opening", "tool_bytes"),
    *("cut_prompts", "lost_messages", "inherited", "log"),
)


def load(chain: Chain) -> ChainRecording:
    rows = chain.messages.order_by("position").values_list("outline", "body")
    packed = [PackedMessage(messages.read_outline(outline), bytes(body)) for outline, body in rows]
    return replace(ChainRecording(chain.key, packed), **{n: getattr(chain, n) for n in _COPIED})


def write(chain: Chain, new: ChainRecording) -> bool:
    """Rewrites only the messages that differ, which for a running flow is the last few."""
    stale, fresh = messages.differences(chain, [digest_of(each.body) for each in new.messages])
    if is_changed := bool(chain.assign({n: getattr(new, n) for n in _COPIED}) or stale or fresh):
        messages.write(chain, stale, [(at, new.messages[at]) for at in fresh])
    return is_changed


def fingerprint(chain: ChainRecording) -> str:
    digest = hashlib.blake2b(ascii([getattr(chain, n) for n in _COPIED]).encode(), digest_size=16)
    for message in chain.messages:
        digest.update(message.body)
    return digest.hexdigest()
