"""Stores a batch of PentAGI's Langfuse events: finds each one's flow, and keeps what is new."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

import msgspec
from django.db import connection, transaction
from django.db.models import Exists
from django.utils import timezone
from msgspec import structs

from dashboard.models import (
    ApiToken,
    Flow,
    TracedObservation,
    TracedText,
    Watch,
)
from dashboard.storage.messages import in_batches
from dashboard.storage.traces import traced_runs, traced_texts
from dashboard.storage.traces.traced_texts import FoldedObservation, read_folded
from summarizer.intake.rows.row import SINGLE_EXCHANGES
from summarizer.intake.traces.observations import OWN_TRACE, lane_of, trace_key
from summarizer.record.observations import FOREIGN, HELPER, Observation, Texts

_RUNNING = timedelta(minutes=10)  # a flow that was heard from since is taken to be running
_TEXTS = msgspec.msgpack.Decoder(Texts)
# Each batch runs these, and the ORM would take longer to build them than they take.
_NOTE_EVENT = "UPDATE dashboard_apitoken SET last_event = %s WHERE id = %s"
_STORED = (
    "SELECT key, id, traced_id, packed, texts FROM dashboard_tracedobservation"
    " WHERE token_id = %s AND key IN ({})"
)
_MARK_BEHIND = "UPDATE dashboard_flow SET is_behind = %s, updated = %s WHERE id = %s"
_COUNT_BATCH = "UPDATE dashboard_tracedflow SET batches = batches + 1 WHERE flow_id = %s"
_KEEP = """
    INSERT INTO dashboard_tracedobservation
        (token_id, key, traced_id, trace, received, packed, texts, batch)
    VALUES (%s, %s, %s, %s, %s, %s, %s,
        coalesce((SELECT batches FROM dashboard_tracedflow WHERE flow_id = %s), 0))
    ON CONFLICT (token_id, key) DO UPDATE SET
        traced_id = excluded.traced_id, trace = excluded.trace, received = excluded.received,
        packed = excluded.packed, texts = excluded.texts, batch = excluded.batch
"""


@transaction.atomic
def ingest(token: ApiToken, observations: Iterable[Observation], texts: Texts) -> None:
    # The update also locks the token's row, so an installation's batches take turns.
    with connection.cursor() as cursor:
        cursor.execute(_NOTE_EVENT, [_now(), token.pk])
        is_valid = cursor.rowcount
    if is_valid:
        _Batch(token, texts).store(observations)


class _Stored(NamedTuple):
    """A row of TracedObservation."""

    key: str
    pk: int
    traced_id: int | None
    packed: bytes
    texts: bytes | None


class _Batch:
    def __init__(self, token: ApiToken, texts: Texts) -> None:
        self.token = token
        self.texts = texts
        self.rows: dict[str, _Stored] = {}
        self.known: dict[str, Observation] = {}
        self.asked = {"", trace_key("")}
        self.renumbered: set[str] = set()  # traces whose flow's number has changed
        self.left: set[int] = set()  # flows that observations were taken out of

    def store(self, observations: Iterable[Observation]) -> None:
        changes = self._changes(observations)
        by_trace: dict[str, list[Observation]] = defaultdict(list)
        for change in changes:
            by_trace[change.trace].append(change)
        strays = by_trace.pop("", [])
        by_flow: dict[int | None, list[Observation]] = defaultdict(list)
        for trace, its in by_trace.items():
            if self._is_deleted(trace):  # only the ids stay, so that later events are known by them
                by_flow[None] += [Observation(seen.id, seen.kind, trace) for seen in its]
            else:
                by_flow[self._flow_of(trace, its)] += its
        running = self._running() | set(filter(None, by_flow)) if strays else set()
        for change in strays:
            by_flow[self._guess_flow(change, running)].append(change)
        for flow_id, its in by_flow.items():
            self._keep(flow_id, its)
        for flow_id in self.left:
            self._keep(flow_id, [])
            Flow.objects.filter(pk=flow_id, rows_log=None).exclude(
                Exists(TracedObservation.objects.filter(traced=flow_id))
            ).delete()

    def _changes(self, observations: Iterable[Observation]) -> list[Observation]:
        given: dict[str, Observation] = {}
        for seen in observations:
            given[seen.id] = given[seen.id].merged(seen) if seen.id in given else seen
        self._load(wanted := {*given, *(trace_key(seen.trace) for seen in given.values())})
        unseen = {
            e.trace for e in given.values() if e.trace and trace_key(e.trace) not in self.rows
        }
        while unseen and traced_runs.take_over(self.token, unseen):
            self.asked -= wanted
            self._load(wanted)
        changes = {}
        for key, seen in given.items():
            old = self.known.get(key)
            if (new := _kept(old.merged(seen) if old else seen)) and new != old:
                changes[key] = self.known[key] = new
                if old and old.flow_id != new.flow_id:
                    self.renumbered.add(new.trace)
        traces = {trace_key(seen.trace): seen.trace for seen in changes.values()}
        traces.pop(trace_key(""), None)
        self._load(traces)
        for key in traces.keys() - self.known.keys():
            changes[key] = self.known[key] = Observation(key, "trace", traces[key])
        return list(changes.values())

    def _load(self, keys: Iterable[str]) -> None:
        wanted = [key for key in keys if key not in self.asked and key not in self.known]
        self.asked.update(wanted)
        for batch in in_batches(wanted):
            for row in _stored(self.token, batch):
                folded = read_folded(row.packed)
                if row.texts:
                    self.texts.update(_TEXTS.decode(row.texts))
                elif row.traced_id and folded.runs:
                    traced_texts.fetch(row.traced_id, folded.runs, self.texts)
                self.rows[row.key], self.known[row.key] = row, folded.unfolded(self.texts)

    def _is_deleted(self, trace: str) -> bool:
        row = self.rows.get(trace_key(trace))
        return not (row and row.traced_id) and trace in Watch.get().deleted_traces

    def _flow_of(self, trace: str, changes: list[Observation]) -> int | None:
        """Find or create a trace's flow, or return None while it has nothing to show.

        Observations that waited for the flow are added to `changes`.
        """
        key = trace_key(trace)
        row = self.rows.get(key)
        current: int | None = row.traced_id if row else None
        # A run's own trace comes first, and tells its assistants' from those of an earlier run.
        is_run = self.known[key].name == OWN_TRACE
        if not (trace in self.renumbered if current else is_run or any(map(_shows, changes))):
            return current
        flow_id = traced_runs.flow_of(self.token, structs.replace(self.known[key], trace=trace))
        if row:  # what came of the trace so far has waited, or is in a flow with no number
            traces = [trace, ""] if current else [trace]
            keys = TracedObservation.objects.filter(
                token=self.token, traced=current, trace__in=traces
            ).values_list("key")
            others = {key for (key,) in keys} - {seen.id for seen in changes}
            self._load(others)
            changes += [
                self.known[key] for key in sorted(others, key=lambda key: self.rows[key].pk)
            ]
        return flow_id

    def _running(self) -> set[int]:
        recent = self.token.traced.filter(flow__updated__gt=timezone.now() - _RUNNING)
        return set(recent.values_list("pk", flat=True))

    def _guess_flow(self, seen: Observation, running: set[int]) -> int | None:
        """Guess the flow of an end whose start is missing. If the start comes later, it decides."""
        if not _shows(seen):
            return None
        if len(running) > 1 and seen.system:
            alike = TracedText.objects.filter(traced__in=running, digest__in=seen.system.digests)
            running = set(alike.values_list("traced", flat=True))
        return next(iter(running)) if len(running) == 1 else None

    def _keep(self, flow_id: int | None, observations: Sequence[Observation]) -> None:
        """Store observations. While they have no flow, each is stored with its own texts."""
        if flow_id and not _note_batch(flow_id):
            return  # deleted this moment
        rows, named, now = [], set(), _now()
        for seen in observations:
            folded = FoldedObservation.of(seen, self.texts)
            named |= (digests := {*folded.runs, *seen.digests()})
            if (stored := self.rows.get(seen.id)) and stored.traced_id not in (None, flow_id):
                traced_texts.fetch(stored.traced_id, digests, self.texts)
                self.left.add(stored.traced_id)
            own_texts = None
            if not flow_id:
                own_texts = msgspec.msgpack.encode({key: self.texts[key] for key in digests})
            packed = msgspec.msgpack.encode(folded)
            rows.append(
                (self.token.pk, seen.id, flow_id, seen.trace, now, packed, own_texts, flow_id)
            )
        with connection.cursor() as cursor:
            cursor.executemany(_KEEP, rows)
        if flow_id:
            traced_texts.add_new(flow_id, named, self.texts)


def _stored(token: ApiToken, keys: Sequence[str]) -> list[_Stored]:
    with connection.cursor() as cursor:
        cursor.execute(_STORED.format(", ".join(["%s"] * len(keys))), [token.pk, *keys])
        return [_Stored(*row) for row in cursor.fetchall()]


def _note_batch(flow_id: int) -> bool:
    """Lock a flow, mark it as behind, and count this batch. False if the flow is gone."""
    with connection.cursor() as cursor:
        cursor.execute(_MARK_BEHIND, [True, _now(), flow_id])
        if not cursor.rowcount:
            return False
        cursor.execute(_COUNT_BATCH, [flow_id])
    return True


def _now() -> str | None:
    return connection.ops.adapt_datetimefield_value(timezone.now())


def _shows(seen: Observation) -> bool:
    return bool(lane_of(seen)) or seen.caller in SINGLE_EXCHANGES


def _kept(seen: Observation) -> Observation | None:
    """Reduce an observation to what is stored. Foreign calls and single exchanges' text are not."""
    if not seen.id or seen.caller in (FOREIGN, HELPER) or (seen.request and not seen.caller):
        return None
    if seen.kind == "scope" and not seen.trace:
        return None
    if seen.caller not in SINGLE_EXCHANGES:
        return seen
    answer = tuple(structs.replace(block, digests=()) for block in seen.answer)
    return structs.replace(seen, system=None, request=(), answer=answer)
