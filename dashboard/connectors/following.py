"""Imports flows from PentAGI's database, and keeps them up to date."""

import hashlib
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from dashboard.connectors.pentagi_database import DatabaseError, NotYetError, snapshot
from dashboard.encryption import LostKeyError
from dashboard.models import Connection, Flow
from dashboard.models.flows import SILENT_AFTER
from dashboard.storage import database
from dashboard.storage.importing import Imported, import_flows, is_same_flow, update_flow
from summarizer import limits, units
from summarizer.caching import Cache
from summarizer.chains.recordings import FlowRecording
from summarizer.errors import InputError
from summarizer.intake.rows.flows import left_out, rebuild_flows
from summarizer.intake.rows.ledger import Ledger
from summarizer.intake.rows.row import Row

_NOTED_EVERY = timedelta(seconds=5)  # most reads find nothing, and need not write
_Rows = dict[tuple[int, str], Row]


def _size(rows: _Rows) -> int:
    return 1 + sum(len(each.body) for row in rows.values() for each in row.messages)


# Rows of followed flows by id and version, so that a read fetches only those that changed.
_rows = Cache[int, _Rows](32 * limits.MB, _size)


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
    flow.following = follow or (flow.following and bool(flow.connection_id))
    flow.source, flow.connection = Flow.Source.DATABASE, connection
    flow.rows_stamp, flow.problem = fetched.stamp, ""
    flow.save(update_fields=["source", "connection", "following", "rows_stamp", "problem"])
    return imported, fetched.left_out


def newest_recording(connection: Connection) -> FlowRecording:
    with snapshot(connection.url, connection.schema) as source:
        ids = [each.id for each in source.flows() if each.rows]
    if not (ids and (fetched := _fetch(connection, ids[0], "", {}))):
        raise DatabaseError("That database has no flow yet.")
    return fetched.recording


def follow(connection: Connection, *, all_flows: bool = True) -> None:
    """Picks up new flows, and refreshes those that are followed: all, or those that are active."""
    row, now = Connection.objects.filter(pk=connection.pk), timezone.now()
    try:
        _pick_up(connection)
    except (DatabaseError, LostKeyError) as error:
        if units.sentence(error) != connection.problem:
            row.update(problem=units.sentence(error))
        return
    flows = connection.flow_set.filter(following=True).defer("packed_log", "rows_log")
    for flow in flows if all_flows else flows.filter(updated__gt=now - SILENT_AFTER):
        try:
            problem = _refresh(flow)
        except (DatabaseError, InputError) as error:
            problem = units.sentence(error)
        if problem != flow.problem:
            Flow.objects.filter(pk=flow.pk).update(problem=problem)
    if connection.problem or not connection.checked or now - connection.checked > _NOTED_EVERY:
        row.update(checked=timezone.now(), problem="")


def _pick_up(connection: Connection) -> None:
    """At the first look, only flows that are at work are new."""
    with snapshot(connection.url, connection.schema) as source:
        listed = source.flow_ids()
    idle = [number for number, is_active in listed.items() if not is_active]
    seen = listed.keys() & {*(idle if connection.seen is None else connection.seen)}
    for number in sorted(listed.keys() - seen):
        with suppress(NotYetError):
            with suppress(InputError):  # one flow that cannot be read holds up no other
                import_flow(connection, number, follow=True)
            seen.add(number)
    if sorted(seen) != connection.seen:
        connection.seen = sorted(seen)
        Connection.objects.filter(pk=connection.pk).update(seen=connection.seen)


def forget(flow_id: int) -> None:
    _rows.drop(lambda key: key == flow_id)


def _refresh(flow: Flow) -> str:
    """The whole rebuild runs again, which finds the turns that were condensed between polls."""
    assert flow.connection
    assert flow.pentagi_id is not None
    fetched = _fetch(flow.connection, flow.pentagi_id, flow.rows_stamp, _rows.get(flow.pk) or {})
    if fetched is None:
        return ""
    _rows.put(flow.pk, fetched.rows)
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
        raise NotYetError(f"Flow {pentagi_id} has no agent's chain{why}.")
    return _Fetched(recordings[0], now, rows, deleted)
