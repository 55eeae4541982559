"""Joins a traced flow's chains from its observations, as if they were a file.

A batch only stores its events, which keeps the intake quick. The flow's next reader joins them,
a step at a time. It reads and joins with no lock on the database, and takes the write lock
only to store what has changed. What is joined so far stays in memory for the next reader.
"""

import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakValueDictionary

import msgspec
from django.db.models import Max, QuerySet

from dashboard.models import Flow, TracedFlow, TracedObservation
from dashboard.storage import database
from dashboard.storage.optional_writes import try_writing
from dashboard.storage.traces import traced_texts
from dashboard.storage.traces.traced_chains import StoredChains
from dashboard.storage.traces.traced_texts import read_folded
from summarizer.caching import Cache
from summarizer.intake.traces.growing import GrowingFlow, TooLateError
from summarizer.limits import LimitError
from summarizer.record.observations import Observation

_PATIENCE_MS = 5000
_QUICKLY_JOINED = 500  # observations, in about 50 ms
_STEP = 150  # new observations in one write
_REMEMBERED = 200_000  # observations, which take about 150 MB


@dataclass
class _Joining:
    """What this process has joined of a flow, and what it knows to be stored."""

    chains: StoredChains
    last_join: uuid.UUID | None
    growing: GrowingFlow = field(default_factory=GrowingFlow)
    batches: int = 0  # as TracedFlow counted them at the last join
    joined_until: int = 0


_joinings = Cache[int, _Joining](_REMEMBERED, lambda joining: 1 + len(joining.growing))
_turns: WeakValueDictionary[int, threading.Lock] = WeakValueDictionary()  # by the flow's id
_turns_lock = threading.Lock()


def catch_up(flow: Flow) -> Flow:
    """Join all that has come of the flow so far. On a full disk, it stays as it was."""
    if not flow.is_behind:
        return flow
    with _turns_lock:
        turn = _turns.setdefault(flow.pk, threading.Lock())
    goal = _observations(flow.pk).aggregate(last=Max("pk"))["last"] or 0
    with turn:
        while (reached := _join_a_step(flow.pk, goal)) is not None and reached < goal:
            pass
    with suppress(Flow.DoesNotExist):  # it was deleted meanwhile, and stays as it was read
        flow.refresh_from_db()
    return flow


def catch_up_if_quick(flow: Flow) -> Flow:
    """Join a flow's new events, if that is quick. A page shows a long flow as last joined."""
    is_quick = flow.is_behind and _observations(flow.pk).count() <= _QUICKLY_JOINED
    return catch_up(flow) if is_quick else flow


def forget(is_gone: Callable[[int], bool]) -> None:
    """Drop what memory holds of the flows whose ids pass the test."""
    _joinings.drop(is_gone)


def _observations(flow_id: int) -> QuerySet[TracedObservation]:
    return TracedObservation.objects.filter(traced=flow_id)


def _join_a_step(flow_id: int, goal: int) -> int | None:
    """Join the next observations. Return the id of the last, or None if that is all for now."""
    traced = TracedFlow.objects.filter(pk=flow_id, flow__is_behind=True).first()
    if traced is None:
        return None
    joining = _joinings.get(flow_id)
    forget(lambda key: key == flow_id)  # it is of use again only if this step is stored
    if joining is None or joining.last_join != traced.last_join:
        joining = _Joining(StoredChains.read(flow_id), traced.last_join)
    coming = _observations(flow_id).filter(pk__gt=traced.joined_until).order_by("pk")
    step_ends = coming.values_list("pk", flat=True)[_STEP - 1 : _STEP]
    until = next(iter(step_ends), max(goal, traced.joined_until))
    try:
        _add_changes(joining, traced, until)
        write = _prepare_write(joining)
    except LimitError:
        until = max(goal, until)
        try_writing(partial(_store, traced, until, _mark_as_cut_short), _PATIENCE_MS)
        return None
    if not try_writing(partial(_store, traced, until, write), _PATIENCE_MS):
        return None
    if traced.last_join == joining.last_join:  # another process was quicker
        return traced.joined_until
    joining.last_join, joining.batches = traced.last_join, traced.batches
    joining.joined_until = until
    _joinings.put(flow_id, joining)
    return until


def _add_changes(joining: _Joining, traced: TracedFlow, until: int) -> None:
    """Give the growing flow what is new or changed, or else all over again."""
    rows = _observations(traced.pk).filter(pk__lte=until)
    if growing := joining.growing:
        changed = rows.filter(pk__lte=joining.joined_until, batch__gt=joining.batches)
        updates = _read(traced.pk, changed)
        with suppress(TooLateError):
            growing.add(seen for seen in updates if seen.id in growing)
            growing.add(_read(traced.pk, rows.filter(pk__gt=joining.joined_until)))
            # If not, an observation has moved in from another flow, or out to one.
            if all(seen.id in growing for seen in updates) and len(growing) == rows.count():
                return
    joining.growing = GrowingFlow()
    joining.growing.add(_read(traced.pk, rows))


def _read(flow_id: int, rows: QuerySet[TracedObservation]) -> list[Observation]:
    # Sorted here, since the database would sort by walking all of the flow's rows.
    folded = [read_folded(packed) for _, packed in sorted(rows.values_list("pk", "packed"))]
    runs = traced_texts.fetch(flow_id, (digest for seen in folded for digest in seen.runs), {})
    return [seen.unfolded(runs) for seen in folded]


def _prepare_write(joining: _Joining) -> Callable[[Flow], None]:
    """Do all the work that needs no lock, and return a function that does the rest."""
    joined = joining.growing.joined()
    changes = joining.chains.changes_to(joined.chains, joining.growing.texts)
    model = joined.model
    told = {"provider": model.provider, "model": model.name, **joined.measured.given()}
    told["packed_log"] = msgspec.json.encode(joined.log)

    def write(flow: Flow) -> None:
        joining.chains.write(changes)
        flow.save(update_fields=flow.assign(told))

    return write


def _mark_as_cut_short(flow: Flow) -> None:
    flow.chains.filter(lost_messages=0).update(lost_messages=1, revision=uuid.uuid4())


def _store(traced: TracedFlow, until: int, write: Callable[[Flow], None]) -> None:
    """Write a step, unless another process has joined the flow since `traced` was read.

    A step that is written gives `traced` a new `last_join`.
    """
    flow = database.locked(traced.pk)
    row = TracedFlow.objects.filter(pk=traced.pk)
    new_join = uuid.uuid4()
    unchanged = row.filter(last_join=traced.last_join)
    if not (flow and unchanged.update(last_join=new_join, joined_until=until)):
        return
    write(flow)
    has_more = (
        row.exclude(batches=traced.batches).exists()
        or _observations(traced.pk).filter(pk__gt=until).exists()
    )
    Flow.objects.filter(pk=flow.pk).update(is_behind=has_more, revision=uuid.uuid4())
    traced.last_join = new_join
