"""Imports a flow from PentAGI's database, and keeps it up to date."""

import hashlib
import threading
from typing import NamedTuple

from cachetools import TTLCache
from django.db import transaction
from django.utils import timezone

from dashboard.connectors.pentagi_database import DatabaseError, snapshot
from dashboard.encryption import LostKeyError
from dashboard.models import Connection, Flow
from dashboard.models.flows import CHECK_LASTS
from dashboard.storage import database
from dashboard.storage.importing import Imported, import_flows, is_same_flow, update_flow
from summarizer import units
from summarizer.chains.recordings import FlowRecording
from summarizer.errors import InputError
from summarizer.intake.rows.flows import left_out, rebuild_flows
from summarizer.intake.rows.ledger import Ledger
from summarizer.intake.rows.row import Row

# Rows of followed flows by id and version, so that a poll fetches only those that changed.
_rows: TTLCache[int, dict[tuple[int, str], Row]] = TTLCache(maxsize=8, ttl=120)
_refreshing: set[int] = set()
_lock = threading.Lock()


class _Fetched(NamedTuple):
    recording: FlowRecording
    stamp: str
    rows: dict[tuple[int, str], Row]
    left_out: str


def import_flow(connection: Connection, pentagi_id: int, *, follow: bool) -> tuple[Imported, str]:
    """Also returns what was left out, in words. A flow that is followed already stays so."""
    fetched = _fetch(connection, pentagi_id, "", {})
    assert fetched
    (imported,) = import_flows([fetched.recording], Flow.Source.DATABASE)
    flow = imported.flow
    flow.following = follow or flow.is_live
    flow.source, flow.connection = Flow.Source.DATABASE, connection
    flow.rows_stamp, flow.checked, flow.problem = fetched.stamp, timezone.now(), ""
    flow.save(
        update_fields=["source", "connection", "following", "rows_stamp", "checked", "problem"]
    )
    return imported, fetched.left_out


def refresh(flow: Flow) -> None:
    """Notes on the flow what is wrong. While one page's poll is at it, the others wait none."""
    with _lock:
        if flow.pk in _refreshing:
            return
        _refreshing.add(flow.pk)
    try:
        problem = _refresh(flow)
    except (DatabaseError, LostKeyError, InputError) as error:
        problem = units.sentence(error)
    finally:
        _refreshing.discard(flow.pk)
    now = timezone.now()
    # Most polls find nothing, and need not write.
    if problem != flow.problem or not flow.checked or now - flow.checked > CHECK_LASTS / 3:
        Flow.objects.filter(pk=flow.pk).update(checked=now, problem=problem)


def forget(flow_id: int) -> None:
    with _lock:
        _rows.pop(flow_id, None)


def _refresh(flow: Flow) -> str:
    """The whole rebuild runs again, which finds the turns that were condensed between polls."""
    assert flow.connection
    assert flow.pentagi_id is not None
    with _lock:
        known = _rows.get(flow.pk, {})
    fetched = _fetch(flow.connection, flow.pentagi_id, flow.rows_stamp, known)
    if fetched is None:
        return ""
    with _lock:
        _rows[flow.pk] = fetched.rows
    with transaction.atomic():
        current = database.locked(flow.pk)
        if current is None:
            return ""
        if not is_same_flow(current, fetched.recording, Flow.Source.DATABASE):
            return f"Flow {flow.pentagi_id} in the database is no longer this flow."
        update_flow(current, fetched.recording)
        Flow.objects.filter(pk=flow.pk).update(rows_stamp=fetched.stamp)
    return ""


def _fetch(
    connection: Connection, pentagi_id: int, stamp: str, known: dict[tuple[int, str], Row]
) -> _Fetched | None:
    """None when the rows still match `stamp`."""
    with snapshot(connection.url, connection.schema) as source:
        others, versions = source.ledger_rows(pentagi_id), source.versions(pentagi_id)
        now = hashlib.sha256(repr((others, versions)).encode()).hexdigest()
        if now == stamp:
            return None
        rows = {key: known[key] for key in versions.items() if key in known}
        changed = [key[0] for key in versions.items() if key not in known]
        rows |= {(row.id, versions[row.id]): row for row in source.rows(changed)}
        ledger = Ledger()
        for table, cells in others:
            ledger.take(table, cells)
        recordings = rebuild_flows(rows.values(), ledger)
    deleted = left_out(rows.values(), ledger)
    if not recordings:
        why = f": {deleted}" if deleted else " yet. Try again in a moment"
        raise DatabaseError(f"Flow {pentagi_id} has no agent's chain{why}.")
    return _Fetched(recordings[0], now, rows, deleted)
