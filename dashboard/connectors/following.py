"""Imports flows from PentAGI's database, and keeps them up to date.

Each read decides anew, from the database's present state, which flows are to be followed.
"""

import logging
import time
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from dashboard.connectors.fetching import Fetched, Rows, fetch
from dashboard.connectors.pentagi_database import DatabaseError, NotYetError, Run, snapshot
from dashboard.encryption import LostKeyError
from dashboard.faults import fault_of, log_failure
from dashboard.models import Connection, Flow, Watch
from dashboard.models.flows import SILENT_AFTER
from dashboard.monitoring import alerts, outlooks
from dashboard.storage import database, runs
from dashboard.storage.importing import (
    Imported,
    import_flows,
    is_same_flow,
    unite_parts,
    update_flow,
)
from summarizer import limits, units
from summarizer.caching import Cache
from summarizer.errors import InputError
from summarizer.flows.recordings import FlowRecording

logger = logging.getLogger(__name__)

_NOTED_EVERY = timedelta(seconds=5)  # most reads find nothing, and need not write
_PICKING_SECONDS = 2  # in one read, so that many new flows do not hold up those that are followed


class _Survey(NamedTuple):
    """What one look at the database shows."""

    runs: dict[int, Run]  # the followed flows and those at work, by PentAGI's number
    stamps: dict[int, str]  # of those that this read looks into
    followed: list[Flow]
    new: list[Run]


def _size(rows: Rows) -> int:
    return 1 + sum(len(message.body) for row in rows.values() for message in row.messages)


# The rows of followed flows, by the flow's id.
_rows = Cache[int, Rows](32 * limits.MB, _size)
# Why a flow could not be read, by its connection and stamp. The same rows would fail again.
_failures = Cache[tuple[int, str], str](10_000, lambda _: 1)


def import_flow(connection: Connection, pentagi_id: int, *, follow: bool) -> tuple[Imported, str]:
    """Import a flow, and also return what was left out. A followed flow stays followed."""
    fetched = fetch(connection, pentagi_id)
    return _store(connection, fetched, fetched.read_at if follow else None), fetched.left_out


def newest_recording(connection: Connection) -> FlowRecording:
    with snapshot(connection.url, connection.schema) as source:
        ids = [flow.id for flow in source.flows() if flow.rows]
    if not ids:
        raise DatabaseError("That database has no flow yet.")
    return fetch(connection, ids[0]).recording


@transaction.atomic
def set_following(flow: Flow, follows: bool) -> None:
    """Stop or resume following at the operator's wish, which later reads respect."""
    # With no stamp, the next read takes what happened in the meantime for old news.
    stamp = flow.rows_stamp if flow.following else ""
    Flow.objects.filter(pk=flow.pk).update(
        following=follows, problem="", rows_stamp=stamp, listed_revision=None
    )
    runs.set_dismissed(flow, not follows)
    forget(flow.pk)


def forget(flow_id: int) -> None:
    _rows.drop(lambda key: key == flow_id)


def follow(connection: Connection, *, all_flows: bool = True) -> None:
    """Read the database once: refresh the followed flows, and pick up others that are at work.

    Unless `all_flows` is set, the flows that have been quiet for a while are passed over.
    """
    try:
        survey = _survey(connection, all_flows)
    except (DatabaseError, LostKeyError) as error:
        _note_read(connection, units.sentence(error))
        return
    _note_read(connection, "")
    problems = {flow.pentagi_id: _keep_up(flow, survey) for flow in survey.followed}
    deadline = time.monotonic() + _PICKING_SECONDS
    for run in survey.new:
        problems[run.id] = connection.unread.get(str(run.id), "")
        if time.monotonic() < deadline:
            problems[run.id] = _read(connection, run, survey.stamps[run.id], None)
    working = [run.id for run in survey.runs.values() if run.is_working]
    unread = {str(number): problems[number] for number in working if problems.get(number)}
    if unread != connection.unread:
        Connection.objects.filter(pk=connection.pk).update(unread=unread)


def _survey(connection: Connection, all_flows: bool) -> _Survey:
    followed = [*connection.flow_set.filter(following=True).defer("packed_log", "rows_log")]
    numbers = {flow.pentagi_id for flow in followed}
    # One database may be connected under two addresses. A flow stays with one that works.
    elsewhere = Flow.objects.filter(following=True, connection__problem="")
    taken = {*Watch.get().dismissed_runs, *elsewhere.values_list("run_key", flat=True)}
    taken |= {flow.run_key for flow in followed}
    recently = timezone.now() - SILENT_AFTER
    with snapshot(connection.url, connection.schema) as source:
        if connection.since is None:
            connection.since = source.now()
            Connection.objects.filter(pk=connection.pk).update(since=connection.since)
        if (forbidden := source.forbidden_tables()) != connection.forbidden:
            Connection.objects.filter(pk=connection.pk).update(forbidden=forbidden)
        found = source.runs(connection.since, [*filter(None, numbers)])
        # Until a flow has been read under its key, only its number tells which run it is.
        unmatched = {flow.pentagi_id for flow in followed if not flow.run_key}
        new = [
            run
            for run in found.values()
            if run.is_working and run.key not in taken and run.id not in unmatched
        ]
        active = {flow.pentagi_id for flow in followed if flow.updated > recently or flow.problem}
        active |= {run.id for run in new}
        stamps = {
            run.id: source.stamp(run.id)
            for run in found.values()
            if run.id in active or (run.id in numbers and (all_flows or run.is_running))
        }
    return _Survey(found, stamps, followed, new)


def _note_read(connection: Connection, problem: str) -> None:
    row, now = Connection.objects.filter(pk=connection.pk), timezone.now()
    if problem:
        if problem != connection.problem:
            logger.warning("The database %s cannot be read: %s", connection, problem)
            row.update(problem=problem)
    elif connection.problem or not connection.checked or now - connection.checked > _NOTED_EVERY:
        row.update(checked=now, problem="")


def _keep_up(flow: Flow, survey: _Survey) -> str:
    """Bring a followed flow up to date. Return why that failed, or a blank."""
    assert flow.connection
    run = survey.runs.get(flow.pentagi_id or 0)
    if run is None:
        problem = f"PentAGI has no flow {flow.pentagi_id}, or it has been deleted."
    elif flow.run_key not in ("", run.key):
        _let_go(flow)
        return ""
    elif run.id not in survey.stamps or survey.stamps[run.id] == flow.rows_stamp:
        problem = ""
    else:
        problem = _read(flow.connection, run, survey.stamps[run.id], flow)
    if problem != flow.problem:
        Flow.objects.filter(pk=flow.pk, following=True).update(problem=problem)
    return problem


def _read(connection: Connection, run: Run, stamp: str, flow: Flow | None) -> str:
    """Refresh a flow, or start to follow the run. Return why that failed, or a blank.

    A failure stays with this flow, so that it holds up no other.
    """
    if (problem := _failures.get((connection.pk, stamp))) is not None:
        return problem
    try:
        if flow:
            _refresh(flow, fetch(connection, run.id, _rows.get(flow.pk)))
        else:
            _store(connection, fetch(connection, run.id), connection.since)
    except NotYetError:
        return _failures.put((connection.pk, stamp), "")
    except InputError as error:
        logger.warning("Flow %s of %s cannot be read: %s", run.id, connection, error)
        return _failures.put((connection.pk, stamp), units.sentence(error))
    except DatabaseError as error:
        if str(error) != connection.unread.get(str(run.id), flow and flow.problem):
            logger.warning("Flow %s of %s cannot be read: %s", run.id, connection, error)
        return str(error)
    except Exception as error:
        log_failure(logger, f"Flow {run.id} of {connection} cannot be read", error)
        return str(fault_of(error) or "Something broke. The server's log says what.")
    return ""


def _store(connection: Connection, fetched: Fetched, follow_from: datetime | None) -> Imported:
    """Import a flow. With `follow_from`, also follow it, and alert of what came after that."""
    twin = Flow.objects.filter(run_key=fetched.run.key).first()
    (imported,) = import_flows([fetched.recording], Flow.Source.DATABASE, twin=twin)
    flow = imported.flow
    with transaction.atomic():
        if follow_from and not flow.is_live:
            _pass_over_old_news(flow, fetched, follow_from)
        flow.following = bool(follow_from or (flow.following and flow.connection_id))
        flow.source, flow.connection = Flow.Source.DATABASE, connection
        flow.run_key, flow.rows_stamp, flow.problem = fetched.run.key, fetched.stamp, ""
        changed = ["source", "connection", "following", "run_key", "rows_stamp", "problem"]
        # The flow may have been judged a moment ago, when it was not live and raised no alert.
        flow.listed_revision = None
        flow.save(update_fields=[*changed, "listed_revision"])
        if follow_from:
            runs.set_dismissed(flow, False)
    return imported


def _refresh(flow: Flow, fetched: Fetched) -> None:
    """Store the whole rebuild again, which finds the turns that were condensed between reads."""
    _rows.put(flow.pk, fetched.rows)
    unite_parts(fetched.recording)
    with transaction.atomic():
        current = database.locked(flow.pk)
        if current is None:
            forget(flow.pk)
        elif _is_still_the_run(current, fetched):
            update_flow(current, fetched.recording)
            if not current.rows_stamp and not current.stream_key:
                _pass_over_old_news(current, fetched, fetched.read_at)
            row = Flow.objects.filter(pk=flow.pk)
            row.update(rows_stamp=fetched.stamp, run_key=fetched.run.key)
        else:
            _let_go(current)


def _is_still_the_run(flow: Flow, fetched: Fetched) -> bool:
    if flow.run_key:
        return flow.run_key == fetched.run.key
    return is_same_flow(flow, fetched.recording, Flow.Source.DATABASE)


def _pass_over_old_news(flow: Flow, fetched: Fetched, moment: datetime) -> None:
    idle = fetched.chains_idle_since(moment)
    alerts.record_old_deaths(flow, idle)
    if len(idle) == len(fetched.recording.chains):
        Flow.objects.filter(pk=flow.pk).update(old_revision=flow.revision)


@transaction.atomic
def _let_go(flow: Flow) -> None:
    """Stop following a flow whose number now belongs to another run."""
    said = (
        f"Chaintune stopped following this flow, because flow {flow.pentagi_id} in the database "
        "now has another start time or trace id. Was PentAGI reinstalled?"
    )
    logger.warning("Flow %s: %s", flow.pk, said)
    Flow.objects.filter(pk=flow.pk).update(following=False, connection=None, problem=said)
    outlook = outlooks.outlook_of(flow)
    alerts.record(flow, {"replaced": said}, is_news=bool(outlook and outlook.is_busy))
    forget(flow.pk)
