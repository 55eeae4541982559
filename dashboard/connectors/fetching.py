"""Rebuilds one flow from PentAGI's database, and reads only the rows that have changed."""

from datetime import datetime
from typing import NamedTuple

from dashboard.connectors.pentagi_database import NotYetError, Run, snapshot
from dashboard.models import Connection
from summarizer.chains.recordings import ChainRecording, FlowRecording
from summarizer.intake.rows.flows import left_out, rebuild_flows
from summarizer.intake.rows.ledger import Ledger
from summarizer.intake.rows.row import Row

Rows = dict[tuple[int, str], Row]  # by id and version


class Fetched(NamedTuple):
    recording: FlowRecording
    run: Run
    stamp: str  # changes with any row of the flow
    rows: Rows
    left_out: str  # in words
    read_at: datetime  # by the database's clock

    def chains_idle_since(self, moment: datetime) -> list[ChainRecording]:
        """Return the chains whose agent has written no row of that task since the moment."""
        active = {
            (row.type, row.task_id)
            for row in self.rows.values()
            if (row.updated or row.created or moment) >= moment
        }
        chains = self.recording.chains
        return [chain for chain in chains if (chain.agent, chain.task_id) not in active]


def fetch(connection: Connection, pentagi_id: int, known: Rows | None = None) -> Fetched:
    """Read and rebuild a flow. The rows in `known` are not read again, unless they changed."""
    known = known or {}
    with snapshot(connection.url, connection.schema) as source:
        run, versions = source.run(pentagi_id), source.versions(pentagi_id)
        rows = {key: known[key] for key in versions.items() if key in known}
        changed = [row_id for row_id, version in versions.items() if (row_id, version) not in known]
        rows |= {(row.id, versions[row.id]): row for row in source.rows(changed)}
        ledger = Ledger()
        for table, cells in source.ledger_rows(pentagi_id):
            ledger.take(table, cells)
        stamp, now = source.stamp(pentagi_id), source.now()
        recordings = rebuild_flows(rows.values(), ledger)
    deleted = left_out(rows.values(), ledger)
    if not recordings:
        why = f": {deleted}" if deleted else " yet. Try again in a moment"
        raise NotYetError(f"Flow {pentagi_id} has no agent's chain{why}.")
    return Fetched(recordings[0], run, stamp, rows, deleted, now)
