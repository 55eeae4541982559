"""Joins a traced flow's chains from its observations, as if they were a file.

A batch only stores its events, which keeps the intake quick. The flow's next reader joins them.
"""

import uuid
from collections.abc import Sequence
from functools import partial
from typing import Any

import msgspec
from django.db import transaction

from dashboard.models import Chain, Flow, TracedObservation
from dashboard.storage import database, messages, traced_texts
from dashboard.storage.derived import try_writing
from dashboard.storage.runs import is_traced
from dashboard.storage.traced_texts import read_folded
from summarizer.chains.observations import Texts
from summarizer.intake.traces.generations import unpack_message
from summarizer.intake.traces.sorting import JoinedFlow
from summarizer.limits import LimitError

_PATIENCE_MS = 5000
_QUICKLY_JOINED = 500  # observations, in about 50 ms
_COPIED = ("task_id", "tool_bytes", "lost_messages", "inherited", "started", "log")


def catch_up(flow: Flow) -> Flow:
    """On a full disk, it stays as it was."""
    if flow.is_behind and try_writing(partial(_catch_up, flow.pk), _PATIENCE_MS):
        flow.refresh_from_db()
    return flow


def catch_up_if_quick(flow: Flow) -> Flow:
    """For a page. It shows a long flow as the watch last joined it, some seconds ago."""
    observations = TracedObservation.objects.filter(traced=flow.pk)
    return catch_up(flow) if flow.is_behind and observations.count() <= _QUICKLY_JOINED else flow


def _catch_up(flow_id: int) -> None:
    if not ((flow := database.locked(flow_id)) and flow.is_behind):
        return
    try:
        with transaction.atomic():
            _join(flow)
    except LimitError:
        flow.chains.filter(lost_messages=0).update(lost_messages=1, revision=uuid.uuid4())
    Flow.objects.filter(pk=flow_id).update(is_behind=False, revision=uuid.uuid4())


def _join(flow: Flow) -> None:
    rows = TracedObservation.objects.filter(traced=flow.pk).order_by("pk")
    folded = [*map(read_folded, rows.values_list("packed", flat=True))]
    texts = traced_texts.fetch(flow.pk, (digest for each in folded for digest in each.runs), {})
    known = {each.rest.id: each.unfolded(texts) for each in folded}
    joined = JoinedFlow(known.values(), known, texts)
    stored = {row.key: row for row in flow.chains.all() if is_traced(row.key)}
    for chain in joined.chains:
        row = stored.pop(chain.key, None)
        row = row or flow.chains.create(key=chain.key, agent=chain.caller, running=True)
        is_changed = row.assign({name: getattr(chain, name) for name in _COPIED})
        _write(row, chain.digests, texts, bool(is_changed))
    for row in stored.values():
        _write(row, [], texts, False)
        row.delete()
    model, measured = joined.model, joined.measured
    told = {"provider": model.provider, "model": model.name, **measured.given()}
    flow.save(update_fields=flow.assign(told | {"packed_log": msgspec.json.encode(joined.log)}))


def _write(row: Chain, digests: Sequence[int], texts: Texts, is_changed: bool) -> None:
    stale, fresh = messages.differences(row, digests)
    if not (is_changed or stale or fresh):
        return
    placed = {digests[at] for at in fresh}
    traced_texts.fetch(row.flow_id, placed, texts)
    aside: dict[int, Any] = {}
    for batch in messages.in_batches(stale):  # a late event may put them back
        aside.update(row.messages.filter(position__in=batch).values_list("digest", "body"))
    traced_texts.put(row.flow_id, aside | dict.fromkeys(placed))
    messages.write(row, stale, [(at, unpack_message(texts[digests[at]])) for at in fresh])
