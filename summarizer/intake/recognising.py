"""Reads one file into rows and chains. Its format is told by its content, never by its name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

from summarizer import limits
from summarizer.errors import InputError, located
from summarizer.flows.recordings import ChainRecording, FlowRecording, in_message
from summarizer.intake.backups import dumps, powershell
from summarizer.intake.backups.commands import HOW_TO_DUMP_LESS
from summarizer.intake.backups.tables import DumpedTable
from summarizer.intake.chat import stray_text
from summarizer.intake.chat.bare_chains import BareChain
from summarizer.intake.chat.documents import Document, find_messages
from summarizer.intake.chat.messages import is_message
from summarizer.intake.rows import copy_text
from summarizer.intake.rows.other_tables import OtherTables
from summarizer.intake.rows.row import Row, is_row, read_row
from summarizer.intake.rows.tables import find_layout, table_items
from summarizer.intake.stripped.reading import is_stripped, stripped_flows
from summarizer.intake.traces.langfuse import TraceCollector
from summarizer.intake.unreadable import why_unreadable
from summarizer.pentagi.catalogue import AGENTS
from summarizer.record import times
from summarizer.streams import JsonReader, Stream, chunks_of, decoding, metered, start_of

_HOW_TO_IMPORT_LESS = (
    "Connect to the database in place of a pg_dump, and choose the flows to import."
)


def _stem(name: str) -> str:
    base = re.split(r"[/\\]", name)[-1]
    endings = r"(\.(jsonl?|ndjson|csv|tsv|txt|sql))?(\.([gx]z|bz2))?$"
    return re.sub(endings, "", base, flags=re.I) or "chain"


class Contents:
    """The rows, the traces and the bare chains of one file."""

    def __init__(self, name: str, budget: limits.Budget) -> None:
        self.name = _stem(name)
        self.budget = budget
        self.tables: dict[DumpedTable | None, dict[int, Row]] = {}
        self.other_tables: dict[str, OtherTables] = defaultdict(OtherTables)  # by schema
        self.traces = TraceCollector()
        self.chains: list[BareChain] = []
        self.stripped: list[FlowRecording] = []
        self.by_array: dict[int | None, BareChain] = {}
        self._row_chains: set[object] = set()  # at least so many, which refuses too many early

    def read(self, data: Stream, kept: limits.Meter) -> None:
        """Read a file that is unpacked. `kept` counts all but the skipped parts of a dump."""
        start, encoding = start_of(data)
        is_dump = dumps.is_dump(start)
        source = data if is_dump else metered(data.read, kept)
        with decoding(), powershell.checked_text(source, start, encoding) as text:
            if is_stripped(start):
                self.stripped = stripped_flows(text, self.budget)
            elif is_dump:
                self._read_dump(start, text, kept)
            else:
                for line, array, value in _items(start, text):
                    with located(f"line {line}"):
                        self._take(value, array)
        if not (self.tables or self.traces or self.chains or self.stripped):
            raise InputError(f"there are no messages in it. {stray_text.WHAT_IS_READ}")

    def recordings(self) -> Iterator[ChainRecording]:
        for number, chain in enumerate(self.chains, 1):
            yield chain.recording(self.name if number == 1 else f"{self.name} #{number}")

    def _read_dump(self, start: str, text: IO[str], kept: limits.Meter) -> None:
        try:
            for line, table, cells in dumps.dumped_rows(start, text):
                with located(f"line {line}"):
                    other_tables = self.other_tables[table.schema]
                    if table.name == "msgchains":
                        kept.add(len(cells["chain"]))
                        other_tables.originals.expect(self._take_row(cells, table))
                    else:
                        other_tables.take(table.name, cells)
                        kept.add(other_tables.originals.take(table.name, cells))
        except limits.LimitError as error:
            is_too_large_as_a_whole = limits.BACKUP.what in str(error)
            advice = HOW_TO_DUMP_LESS if is_too_large_as_a_whole else _HOW_TO_IMPORT_LESS
            raise limits.LimitError(f"{error}. {advice}") from None

    def _take(self, value: Any, array: int | None) -> None:
        if is_message(value) or (array is not None and array in self.by_array):
            if array not in self.by_array:
                self.by_array[array] = self._new_chain(Document([]))
            self.budget.spend(messages=1)
            self.by_array[array].add(value)
        elif is_row(value):
            self._take_row(value)
        elif self.traces.take(value):
            pass
        elif rows := _rows_in(value):
            if not all(map(is_row, rows)):
                raise InputError("a msgchains row needs the columns “type” and “chain”")
            for row in rows:
                self._take_row(row)
        elif isinstance(value, dict):
            self._new_chain(find_messages(value))
        elif isinstance(value, list) and value:
            self._new_chain(Document(value))
        else:
            raise InputError(f"this is no message, chain or row. {stray_text.WHAT_IS_READ}")

    def _take_row(self, cells: Any, table: DumpedTable | None = None) -> Row:
        rows = self.tables.setdefault(table, {})
        row = read_row(cells, len(rows))
        self.budget.spend(messages=len(row.messages) or 1)
        _check_nothing_is_unread(row)
        # A log of writes repeats a row as it grows. Two exports run together repeat only its id.
        earlier = rows.get(row.id, row)
        is_other = (earlier.type, earlier.flow_id) != (row.type, row.flow_id)
        if is_other or times.differ(earlier.created, row.created):
            raise InputError(f"two different rows have the id {row.id}. Give each export a file.")
        rows[row.id] = row
        if row.messages and (row.task_id is not None or not _is_restored(row)):
            its = row.task_id if _is_restored(row) else row.id
            self._row_chains.add((table, row.flow_id, row.type, its))
            limits.CHAINS.check(len(self._row_chains))
        return row

    def _new_chain(self, document: Document) -> BareChain:
        self.budget.spend(len(document.messages), chains=1)
        self.chains.append(chain := BareChain(document))
        for raw in document.messages:
            chain.add(raw)
        return chain


def _is_restored(row: Row) -> bool:
    return row.type in AGENTS and AGENTS[row.type].restored


def _check_nothing_is_unread(row: Row) -> None:
    for position, message in enumerate(row.messages):
        if not message.outline.size:
            with in_message(position):
                stray_text.check_stored(message.stored())


def _rows_in(value: Any) -> list[Any]:
    """Find the rows in a value. Database tools wrap them in an object, under some name."""
    held = value.values() if isinstance(value, dict) else [value]
    lists = (item for item in held if isinstance(item, list) and item and is_row(item[0]))
    return [row for listed in lists for row in listed]


def _items(start: str, text: IO[str]) -> Iterator[tuple[int, int | None, Any]]:
    if start.lstrip()[:1] in ("[", "{", ""):
        chunks = chunks_of(text)
        if copy_text.is_copy_text(start, rows='"chain":' in start):
            chunks = copy_text.unescape_chunks(chunks)
        return JsonReader(chunks).items()
    if layout := find_layout(start):
        return ((line, None, value) for line, value in table_items(start, text, layout))
    raise why_unreadable(start)
