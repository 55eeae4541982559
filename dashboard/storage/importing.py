"""Stores imported flows. The same flow again is an update, and no import removes a stored turn."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
from django.db import transaction
from django.db.models import QuerySet, Sum

from dashboard.models import Chain, Flow
from dashboard.storage import database, messages, recordings, runs
from dashboard.storage.traces import traced_runs
from dashboard.storage.traces.traced_flows import catch_up
from summarizer.flows.recordings import ChainRecording, FlowRecording, request_of
from summarizer.intake.copies.merging import continues, merge, merge_logs
from summarizer.pentagi.catalogue import DEFAULT_AGENT
from summarizer.record import times
from summarizer.record.run_log import FlowLog


class Imported(NamedTuple):
    flow: Flow
    is_new: bool
    is_changed: bool  # in its chains, or in what is measured of it
    changed: int  # chains
    kept: list[tuple[Chain, ChainRecording]]  # the stored chain was the longer one
    reassigned: list[Chain]  # these count as another agent's now


def import_flows(
    flows: Sequence[FlowRecording],
    source: Flow.Source,
    agent: str | None = None,
    twin: Flow | None = None,
) -> list[Imported]:
    """Store all the flows, or none of them.

    `agent` is the operator's choice for chains that do not name theirs. `twin` is the stored flow
    to update, where the caller knows it.
    """
    for recording in flows:
        unite_parts(recording)
    numbers = {recording.flow_id for recording in flows}
    for streamed in _streamed().filter(is_behind=True):
        if streamed.pentagi_id in numbers:
            catch_up(streamed)  # before the lock, which joining must not hold
    imports = []
    with database.one_at_a_time(), transaction.atomic():
        for recording in flows:
            flow = (twin and database.locked(twin.pk)) or _stored_twin(recording, source)
            imports.append(update_flow(flow or _new_flow(recording, source), recording, agent))
    return imports


def unite_parts(recording: FlowRecording) -> None:
    """Make one flow of those that streamed apart, if the recording shows them to be one run."""
    if len(recording.log.trace_ids) < 2:
        return
    parts = runs.all_with_trace(_streamed(), recording.log.trace_ids)
    if parts.count() > 1:
        with transaction.atomic():
            traced_runs.unite([*parts.select_for_update()])


def update_flow(flow: Flow, recording: FlowRecording, agent: str | None = None) -> Imported:
    stored = _imported_chains(flow)
    if flow.stream_key:
        recording = replace(recording, chains=[*map(_beside_the_stream, recording.chains)])
    chains = stored.copy()
    changed, kept, reassigned = 0, [], []
    for new in recording.chains:
        named = new.agent or agent
        chain = stored.get(new.key) or Chain.objects.create(
            flow=flow, key=new.key, agent=named or DEFAULT_AGENT
        )
        chains[new.key] = chain
        if _take_agent(chain, new, named):
            reassigned.append(chain)
        is_changed, is_shorter = _take_chain(chain, new, is_merged=recording.flow_id is not None)
        changed += is_changed
        if is_shorter:
            kept.append((chain, new))
    lacks_chains = bool(stored.keys() - {new.key for new in recording.chains})
    is_behind = _is_behind(
        recording.log, _imported_log(flow), lacks_chains or (bool(kept) and not changed)
    )
    fields = [] if is_behind else _take_measurements(flow, recording)
    fields += _take_log(flow, recording, chains.values(), is_behind)
    if is_changed := bool(changed or reassigned or fields):
        flow.touch(*fields)
    return Imported(flow, not (stored or flow.stream_key), is_changed, changed, kept, reassigned)


def _imported_chains(flow: Flow) -> dict[str, Chain]:
    every = flow.chains.all()
    return {row.key: row for row in every if not (flow.stream_key and runs.is_traced(row.key))}


def _imported_log(flow: Flow) -> FlowLog:
    return (
        msgspec.json.decode(flow.rows_log or b"{}", type=FlowLog) if flow.stream_key else flow.log
    )


def _beside_the_stream(chain: ChainRecording) -> ChainRecording:
    return replace(chain, key=f"{chain.key}, imported") if runs.is_traced(chain.key) else chain


def is_same_flow(flow: Flow, recording: FlowRecording, source: Flow.Source) -> bool:
    """Tell whether a recording is of a stored flow's run.

    A run is known by its trace id and its start. Only where those are missing does the text decide.
    """
    stored = _imported_chains(flow)
    common = [(stored[new.key], new) for new in recording.chains if new.key in stored]
    if any(times.differ(old.started, new.started) for old, new in common):
        return False
    if flow.traces and recording.log.trace_ids:
        if {*flow.traces.split()}.isdisjoint(recording.log.trace_ids):
            return False
        if any(old.started and new.started for old, new in common):
            return True  # the trace id and the start agree, whatever the chains hold by now
    if recording.flow_id is None:
        # One file in common does not make two sets of files the same flow.
        return (
            len(common) >= max(1, min(len(stored), len(recording.chains)))
            and all(keys & stored.keys() for keys in recording.keys_by_file)
            and all(continues(recordings.load(old), new) for old, new in common)
        )
    if _share_a_row({*stored, *(new.key for new in recording.chains)}):
        return False
    # Every installation has a flow 1, so the chains in common must also be alike.
    verdicts = [_are_alike(old, new, source) for old, new in common]
    return True in verdicts and False not in verdicts


def _share_a_row(keys: set[str]) -> bool:
    """Tell whether two agents' chains start in the same row, which never happens in one run."""
    rows = [key.rpartition(", row ")[2] for key in keys]
    return len(set(rows)) < len(rows)


def _are_alike(old: Chain, new: ChainRecording, source: Flow.Source) -> bool | None:
    """Tell whether two chains are copies of one. Return None if they give no evidence."""
    is_dated = bool(old.started and new.started)
    # Two runs can start in the same second, but hardly in the same fraction of one.
    is_timed = all(start and start.microsecond for start in (old.started, new.started))
    shorter, longer = sorted([old.opening, new.opening], key=len)
    if old.cut_prompts or new.cut_prompts:  # the first answer may be lost
        shorter = request_of(shorter)
    if longer.startswith(shorter):
        # Copies of one run seem to part ways where either has lost turns.
        has_gaps = any(copy.cut_prompts or copy.lost_messages for copy in (old, new))
        return is_timed or (is_dated and has_gaps) or not merge(recordings.load(old), new).diverges
    if old.turns and new.history.turns:
        return False
    # A restore replaces a request that got no answer.
    is_replaced = bool(old.turns or new.history.turns) or source == Flow.Source.DATABASE
    return True if is_dated and is_replaced else None


def _streamed() -> QuerySet[Flow]:
    return Flow.objects.filter(stream_key__contains=" ")  # which no key of the API has


def _stored_twin(recording: FlowRecording, source: Flow.Source) -> Flow | None:
    if recording.log.is_stripped:
        # It is never merged with its original, whose text it would replace.
        openings = [chain.opening for chain in recording.chains[:1]]
        same = Flow.objects.filter(chains__opening__in=openings).first()
        return same and database.locked(same.pk)
    streamed = _streamed()
    ids, started = recording.log.trace_ids, recording.log.started
    if twin := runs.with_trace(streamed, ids) if ids else None:
        return database.locked(twin.pk)
    if not ids and (twin := runs.begun_with(streamed, recording.flow_id, started)):
        return database.locked(twin.pk)
    keys = [chain.key for chain in recording.chains[: messages.BATCH]]
    candidates = Flow.objects.filter(
        pentagi_id=recording.flow_id, stream_key=None, chains__key__in=keys
    )
    # A file may continue two flows, of which one is the start of the other.
    for flow in candidates.annotate(length=Sum("chains__length")).order_by("-length", "pk"):
        if is_same_flow(flow, recording, source):
            return database.locked(flow.pk)
    return None


def _new_flow(recording: FlowRecording, source: Flow.Source) -> Flow:
    return Flow.objects.create(
        name=recording.name[:200], source=source, pentagi_id=recording.flow_id
    )


def _take_agent(chain: Chain, new: ChainRecording, named: str | None) -> bool:
    """Take over the chain's agent, and return whether that overrides the operator's choice.

    What the operator has set stays, unless this import names another agent than the last one did.
    """
    before = chain.imported_agent or new.agent or DEFAULT_AGENT
    if not named or named == chain.imported_agent:
        return False
    is_reassigned = named not in (before, chain.agent)
    chain.agent, chain.imported_agent = named if is_reassigned else chain.agent, named
    chain.save(update_fields=["agent", "imported_agent"])
    return is_reassigned


def _take_chain(chain: Chain, new: ChainRecording, *, is_merged: bool) -> tuple[bool, bool]:
    """Store a chain. Return whether the stored one changed, and whether the new one was shorter."""
    digest = recordings.fingerprint(new)
    if digest == chain.imported_digest:
        return False, False
    is_shorter = False
    if is_merged and chain.length:
        new, is_shorter, _ = merge(recordings.load(chain), new)
    is_changed = recordings.write(chain, new)
    chain.imported_digest = digest
    chain.save(update_fields=["imported_digest"])
    return is_changed, is_shorter


def _is_behind(new: FlowLog, old: FlowLog, lacks_turns: bool) -> bool:
    """Tell whether the new log knows less of the run, as an earlier or a partial export does."""

    def amounts(log: FlowLog) -> tuple[int, int]:
        return len(log.exchanges), sum(call.usage.input for call in log.exchanges)

    return amounts(new) < amounts(old) or (lacks_turns and amounts(new) == amounts(old))


def _take_measurements(flow: Flow, recording: FlowRecording) -> list[str]:
    """Copy the recording's model and measurements to the flow. Return the changed fields."""
    told: dict[str, object] = {**recording.measured.given()}
    if recording.model:
        told |= {"provider": recording.provider, "model": recording.model}
        if flow.model and flow.model != recording.model:  # its window was the other model's
            told |= {"window": None, "guard": False}
    if recording.window:
        told |= {"window": recording.window, "guard": recording.guard}
    return flow.assign(told)


def _take_log(
    flow: Flow, recording: FlowRecording, chains: Iterable[Chain], is_behind: bool
) -> list[str]:
    """Merge the logs, and return the changed fields. A name that the operator set stays."""
    old, logs = _imported_log(flow), (chain.log for chain in chains)
    earlier, later = (recording.log, old) if is_behind else (old, recording.log)
    log = merge_logs(earlier, later, logs)
    is_ours = flow.name in (
        [old.title] if old.title else [f"Flow {recording.flow_id}", recording.untitled]
    )
    is_ours |= bool(flow.stream_key and log.title and re.match(r"Flow \d+ of ", flow.name))
    told: dict[str, object] = {"name": log.title or recording.name[:200]} if is_ours else {}
    if log != old:
        told["rows_log" if flow.stream_key else "packed_log"] = msgspec.json.encode(log)
        told["traces"] = flow.with_traces(log.trace_ids)
    return flow.assign(told)
