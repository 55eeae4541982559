"""Rebuilds one flow from PentAGI's database, and reads only the rows that have changed."""

from collections.abc import Iterator
from datetime import datetime
from itertools import product
from typing import NamedTuple

from dashboard.connectors.pentagi_database import NotYetError, Run, snapshot
from dashboard.models import Connection
from summarizer.flows.recordings import ChainRecording, FlowRecording
from summarizer.intake.rows.flows import left_out, rebuild_flows
from summarizer.intake.rows.other_tables import OtherTables
from summarizer.intake.rows.row import Row

Rows = dict[tuple[int, str], Row]  # by id and version


class Fetched(NamedTuple):
    recording: FlowRecording
    run: Run
    stamp: str  # changes with any row of the flow
    rows: Rows
    left_out: str  # in words
    read_at: datetime  # by the database's clock
    other_tables: OtherTables

    def chains_idle_since(self, moment: datetime) -> list[ChainRecording]:
        """Return the chains that have neither been written nor had a failure since the moment."""
        active = {(agent, task) for agent, task, at in self._events() if not at or at >= moment}
        # A record of a failure may name no agent or no task, and may then be of any.
        return [
            chain
            for chain in self.recording.chains
            if active.isdisjoint(product([chain.agent, ""], [chain.task_id, None]))
        ]

    def _events(self) -> Iterator[tuple[str, int | None, datetime | None]]:
        """Yield the agent, the task and the time of each write and of each recorded failure."""
        for row in self.rows.values():
            yield row.type, row.task_id, row.updated or row.created
            if row.quote:
                yield row.quote.sender, row.task_id, row.created
        for call in self.other_tables.failed_calls[self.run.id]:
            yield call.quote.sender, call.task_id, call.ended
        for report in self.other_tables.reports[self.run.id]:
            yield report.quote.sender, report.task_id, report.written


def fetch(connection: Connection, pentagi_id: int, known: Rows | None = None) -> Fetched:
    """Read and rebuild a flow. The rows in `known` are not read again, unless they changed."""
    known = known or {}
    with snapshot(connection.url, connection.schema) as source:
        run, versions = source.run(pentagi_id), source.versions(pentagi_id)
        rows = {key: known[key] for key in versions.items() if key in known}
        changed = [row_id for row_id, version in versions.items() if (row_id, version) not in known]
        rows |= {(row.id, versions[row.id]): row for row in source.rows(changed)}
        other_tables = OtherTables()
        for table, cells in source.other_rows(pentagi_id):
            other_tables.take(table, cells)
        stamp, now = source.stamp(pentagi_id), source.now()
        recordings = rebuild_flows(rows.values(), other_tables)
    deleted = left_out(rows.values(), other_tables)
    if not recordings:
        why = f": {deleted}" if deleted else " yet. Try again in a moment"
        raise NotYetError(f"Flow {pentagi_id} has no agent's chain{why}.")
    return Fetched(recordings[0], run, stamp, rows, deleted, now, other_tables)
