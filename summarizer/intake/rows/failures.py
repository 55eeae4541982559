"""Works out whose call each quoted failure was, and whether it ended that chain."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple

from msgspec import structs

from summarizer.chains.history import build_history
from summarizer.intake.rows.other_tables import OtherTables, Report
from summarizer.intake.rows.row import Row
from summarizer.intake.rows.wordings import Quote
from summarizer.pentagi.catalogue import AGENTS
from summarizer.record.run_log import Failure, FlowFailure, ModelName, distinct

_ROWS_BACK = 50  # how far the row of a call is looked for
# These two rows are written once more when the reflector's advice has failed too. That takes
# three more attempts, and an answer that gets cut is a long one.
_WRITTEN_AT_DEATH = ("assistant", "primary_agent")
_RETRYING, _RETRYING_CUT = timedelta(minutes=1), timedelta(minutes=30)
_LONG_AGO = datetime.min.replace(tzinfo=UTC)
_FAR_AHEAD = datetime.max.replace(tzinfo=UTC)


class Failures(NamedTuple):
    of_flow: tuple[FlowFailure, ...]
    endings: dict[int, Failure]  # by the id of a chain's newest row


def find_failures(
    rows: Sequence[Row],
    other_tables: OtherTables,
    newest: Collection[int],
    left_out: Collection[int | None],
) -> Failures:
    """Return the failed calls of one flow, and those among them that ended a chain.

    `rows` are in the order of their ids, and `newest` has those that no restore went on from.
    """
    finder = _Finder(rows, other_tables)
    # A reflector, the fixer and toolcalls quote the same attempts, so the highest count stands.
    seen: dict[str, list[FlowFailure]] = defaultdict(list)
    endings: dict[int, FlowFailure] = {}
    for source, quote, row, is_final in finder.sightings():
        if row and row.id in left_out:
            continue
        sender = row.type if row else quote.sender
        model = row.model if row else finder.models.get(sender, ModelName())
        seen[source] += (FlowFailure(failure, sender, model) for failure in quote.failures)
        if row and row.id in newest and is_final:
            endings[row.id] = seen[source][-1].once
    counted = [sighting for of_source in seen.values() for sighting in distinct(of_source)]
    found = {sighting.once: sighting for sighting in sorted(counted, key=_count)}
    ended = set(endings.values())
    return Failures(
        distinct(structs.replace(failed, ended=key in ended) for key, failed in found.items()),
        {row_id: found[key].failure for row_id, key in endings.items()},
    )


def _count(sighting: FlowFailure) -> int:
    return sighting.failure.count


class _Finder:
    def __init__(self, rows: Sequence[Row], other_tables: OtherTables) -> None:
        self.rows = rows
        self.other_tables = other_tables
        self.models = {row.type: row.model for row in rows}
        self.by_id = {row.id: row for row in rows}
        self.by_type: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            if row.messages and row.type in AGENTS:
                self.by_type[row.type].append(row)
                self.by_type[""].append(row)
        self.is_waiting = cache(self._is_waiting)

    def sightings(self) -> Iterator[tuple[str, Quote, Row | None, bool]]:
        """Yield each quote: where it stands, the quote, the sender's row, and whether that row ends
        there.
        """
        for row in self.rows:
            if not row.quote:
                continue
            its = self.by_type[row.quote.sender]
            earlier = _before(its, bisect_left(its, row.id, key=lambda other: other.id))
            if row.type == "reflector":
                yield row.type, row.quote, *self._advised(row, row.quote, earlier)
            else:
                yield row.type, row.quote, *self._given_up(earlier)
        flow_id = self.rows[0].flow_id
        for quote, task_id, ended in self.other_tables.failed_calls[flow_id]:
            its = self.by_type[quote.sender]
            stop = bisect_left(its, ended, key=_created) if ended else len(its)
            earlier = [row for row in _before(its, stop) if row.task_id == task_id]
            yield "toolcalls", quote, *self._given_up(earlier)
        for report in self.other_tables.reports[flow_id]:
            yield "reports", report.quote, *self._reported(report)

    def _reported(self, report: Report) -> tuple[Row | None, bool]:
        """Find the row that a report is about. A user's next input may have got it going again."""
        candidates = self.by_type[report.quote.sender] if report.quote.sender else []
        row = self.by_id.get(self.other_tables.assistant_rows.get(report.assistant_id) or -1)
        if row is None or not row.messages:
            begun = (row for row in candidates if _created(row) <= (report.written or _FAR_AHEAD))
            of_its_task = [row for row in begun if report.task_id in (None, row.task_id)]
            if not of_its_task:
                return None, False
            row = of_its_task[-1]
        went_on = row.updated and report.written and row.updated - report.written > _RETRYING
        return row, self.is_waiting(row.id) and not went_on

    def _advised(self, advice: Row, quote: Quote, earlier: list[Row]) -> tuple[Row | None, bool]:
        """Find the row that a reflector advised, and whether it ended.

        If the advice helped, it went on.
        """
        for row in (row for row in earlier if row.task_id == advice.task_id):
            if not row.updated or not advice.created:
                return row, self.is_waiting(row.id)
            later, retrying = row.updated - advice.created, timedelta(0)
            if row.type in _WRITTEN_AT_DEATH:
                retrying = _RETRYING_CUT if quote.failures[-1].kind == "cut" else _RETRYING
            if later >= timedelta(0) or self.is_waiting(row.id):
                return row, later <= retrying and self.is_waiting(row.id)
        return None, False

    def _given_up(self, earlier: list[Row]) -> tuple[Row | None, bool]:
        return (earlier[0], self.is_waiting(earlier[0].id)) if earlier else (None, False)

    def _is_waiting(self, row_id: int) -> bool:
        outlines = [message.outline for message in self.by_id[row_id].messages]
        return build_history(outlines, running=True).has_next_call


def _before(rows: list[Row], stop: int) -> list[Row]:
    return rows[max(0, stop - _ROWS_BACK) : stop][::-1]


def _created(row: Row) -> datetime:
    return row.created or _LONG_AGO
