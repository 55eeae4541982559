"""A whole chain with its text, to and from its rows."""

import hashlib
from dataclasses import replace

from dashboard.models import Chain
from dashboard.storage import messages
from summarizer.chains.messages import PackedMessage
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
    stored = dict(chain.messages.values_list("position", "digest")) if chain.length else {}
    fresh = [
        (position, message)
        for position, message in enumerate(new.messages)
        if position not in stored or stored[position] != messages.digest_of(message)
    ]
    stale = [position for position, _ in fresh if position in stored]
    stale += range(len(new.messages), len(stored))
    if not fresh and not stale and all(getattr(chain, n) == getattr(new, n) for n in _COPIED):
        return False
    for start in range(0, len(stale), messages.BATCH):
        chain.messages.filter(position__in=stale[start : start + messages.BATCH]).delete()
    messages.insert(chain, fresh)
    for name in _COPIED:
        setattr(chain, name, getattr(new, name))
    chain.length = chain.turns = chain.humans = chain.size = 0
    messages.add_to_totals(chain, new.messages)
    chain.save()
    return True


def digest_of(chain: ChainRecording) -> str:
    digest = hashlib.blake2b(ascii([getattr(chain, n) for n in _COPIED]).encode(), digest_size=16)
    for message in chain.messages:
        digest.update(message.body)
    return digest.hexdigest()
