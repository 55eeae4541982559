"""Stores imported flows. The same flow again is an update, and a shorter chain never wins."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction

from dashboard.models import Chain, Flow
from dashboard.storage import database, messages
from summarizer.catalogue import DEFAULT_AGENT
from summarizer.chains.recordings import ChainRecording, FlowRecording

_COPIED = (
    *("task_id", "running", "started", "opening", "tool_bytes"),
    *("cut_prompts", "lost_messages", "inherited", "log"),
)


class Imported(NamedTuple):
    flow: Flow
    is_new: bool
    changed: int
    kept: list[tuple[Chain, ChainRecording]]  # the stored chain was the longer one


def import_flows(
    recordings: Sequence[FlowRecording], source: Flow.Source, agent: str = DEFAULT_AGENT
) -> list[Imported]:
    """All of them or none. `agent` is for chains that do not say."""
    with database.one_at_a_time(), transaction.atomic():
        return [
            update_flow(_stored_twin(each) or _new_flow(each, source), each, agent)
            for each in recordings
        ]


def update_flow(flow: Flow, recording: FlowRecording, agent: str = DEFAULT_AGENT) -> Imported:
    stored = {chain.key: chain for chain in flow.chains.all()}
    changed, kept = 0, []
    for new in recording.chains:
        chain = stored.get(new.key)
        if chain and _is_shorter(new, chain):
            kept.append((chain, new))
        else:
            chain = chain or Chain.objects.create(flow=flow, key=new.key, agent=new.agent or agent)
            changed += _write(chain, new)
    if changed:
        measured = {} if kept else recording.measured.given()
        for name, value in measured.items():
            setattr(flow, name, value)
        flow.log = flow.log if kept else recording.log
        flow.touch(*measured, "packed_log")
    return Imported(flow, not stored, changed, kept)


def is_same_flow(flow: Flow, recording: FlowRecording) -> bool:
    """Every installation has a flow 1, so the chains in common must also begin alike."""
    stored = {chain.key: chain for chain in flow.chains.all()}
    common = [(stored[new.key], new) for new in recording.chains if new.key in stored]
    # With no id, one file in common does not make two sets of files the same flow.
    needed = min(len(stored), len(recording.chains)) if recording.flow_id is None else 1
    return len(common) >= max(1, needed) and all(_begin_alike(*both) for both in common)


def _begin_alike(old: Chain, new: ChainRecording) -> bool:
    if old.started and new.started and old.started != new.started:
        return False
    return old.opening.startswith(new.opening) or new.opening.startswith(old.opening)


def _stored_twin(recording: FlowRecording) -> Flow | None:
    keys = [chain.key for chain in recording.chains[: messages.BATCH]]
    candidates = Flow.objects.filter(
        pentagi_id=recording.flow_id, stream_key=None, chains__key__in=keys
    )
    for flow in candidates.distinct().order_by("pk"):
        if is_same_flow(flow, recording):
            return database.locked(flow.pk)
    return None


def _new_flow(recording: FlowRecording, source: Flow.Source) -> Flow:
    return Flow.objects.create(
        name=recording.name[:200],
        source=source,
        pentagi_id=recording.flow_id,
        provider=recording.provider,
        model=recording.model,
    )


def _is_shorter(new: ChainRecording, old: Chain) -> bool:
    turns = sum(message.outline.role == "ai" for message in new.messages)
    size = sum(message.outline.size for message in new.messages)
    # Turns that a cut prompt has since lost do not make a running chain an older one.
    newly_lost = max(0, new.lost_messages - old.lost_messages)
    return (turns + newly_lost, size) < (old.turns, old.size)


def _write(chain: Chain, new: ChainRecording) -> bool:
    """Rewrites only the messages that differ, which for a running flow is the last few."""
    stored = dict(chain.messages.values_list("position", "digest")) if chain.length else {}
    fresh = [
        (position, message)
        for position, message in enumerate(new.messages)
        if position not in stored or stored[position] != messages.digest_of(message)
    ]
    stale = [position for position, _ in fresh if position in stored]
    stale += range(len(new.messages), len(stored))
    if not fresh and not stale and chain.cut_prompts == new.cut_prompts:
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
