"""Reads the rows of the tables that we keep from a plain pg_dump. All else streams past."""

import re
from collections.abc import Iterator
from typing import IO

from summarizer import limits, units
from summarizer.errors import InputError, located
from summarizer.intake.backups import inserts
from summarizer.intake.backups.commands import HOW_TO_DUMP
from summarizer.intake.backups.tables import NAME, DumpedTable, dumped_table, is_read
from summarizer.intake.rows import copy_text
from summarizer.intake.rows.row import COLUMNS, LATER_COLUMNS
from summarizer.streams import chunks_of

DumpedRow = tuple[int, DumpedTable, dict[str, str]]  # its line, its table and its cells

_TITLE = re.compile(r"^-- PostgreSQL database (?:cluster )?dump\r?$", re.MULTILINE)
_OPENING = re.compile(r"\s*(?:--|/\*|\\|SET |COPY |INSERT |CREATE |DROP |BEGIN|pg_dump: )")
_DATA = re.compile(r"^(?:COPY |INSERT INTO )", re.MULTILINE)
_STATEMENT = re.compile(
    rf"\n(?P<verb>COPY|INSERT INTO|CREATE TABLE)(?: IF NOT EXISTS)? "
    rf"(?:(?P<schema>{NAME})\.)?(?P<table>{NAME})"
)
_FROM_STDIN = re.compile(r" (?:\((?P<columns>.*)\) )?FROM stdin;[ \r]*(?=\n|\Z)")
_END_OF_COPY = re.compile(r"\n\\\.[ \r]*(?=\n|\Z)")
# With -v, or when it fails, pg_dump writes messages. A terminal mixes them into the dump.
_MESSAGE = "pg_dump: "
_ERROR = re.compile(r"\npg_dump: error: ([^\r\n]*)")
_MESSAGE_IN_A_LINE = re.compile(r'pg_dump: (?<!\npg_dump: )(?:creating|dumping|processing) [\w ]+"')


def is_dump(start: str) -> bool:
    if start.lstrip().startswith(("{", "[")):
        return False
    return bool(_TITLE.search(start) or (_OPENING.match(start) and _DATA.search(start)))


def dumped_rows(start: str, text: IO[str]) -> Iterator[DumpedRow]:
    has_chains = False
    for line, table, cells in _Reader(text, is_verbose=start.startswith(_MESSAGE)).rows():
        has_chains = has_chains or table.name == "msgchains"
        yield line, table, cells
    if not has_chains:
        raise InputError(f"this dump has no rows of msgchains. {HOW_TO_DUMP}")


class _Reader:
    """Walks through a dump in blocks of whole lines, which is far quicker than line by line."""

    def __init__(self, text: IO[str], is_verbose: bool) -> None:
        self.text, self.is_verbose = text, is_verbose
        self.chunks = chunks_of(text)
        self.block = ""  # each of its lines comes after its line break
        self.at = 0
        self.line = 0
        self.created: dict[tuple[str | None, str], list[str]] = {}  # each table's columns
        self.inserted: dict[tuple[str | None, str], DumpedTable] = {}

    def rows(self) -> Iterator[DumpedRow]:
        while statement := self._next_statement():
            schema, table = statement["schema"], statement["table"]
            if statement["verb"] == "COPY":
                yield from self._copied(schema, table)
            elif not is_read(table):
                for _ in self._rest_of_statement():
                    pass
            elif statement["verb"] == "CREATE TABLE":
                self.created[schema, table] = inserts.created_columns(self._whole_statement())
                self.inserted.pop((schema, table), None)
            else:
                yield from self._inserted(schema, table)

    def _next_block(self) -> bool:
        self._move_to(len(self.block))
        if not (chunk := next(self.chunks, "")):
            return False
        rest = self.text.readline(limits.RECORD.most + 1)
        limits.RECORD.check(len(rest))
        self.block, self.at = "\n" + (chunk + rest).removesuffix("\n"), 0
        if self.is_verbose and _MESSAGE_IN_A_LINE.search(self.block):
            raise InputError(
                "the “pg_dump:” messages of pg_dump -v have landed inside the dump's lines, "
                f"as they do after 2>&1. {HOW_TO_DUMP}"
            )
        return True

    def _move_to(self, place: int) -> str:
        """Go forward in the block, and return the text that was passed."""
        passed = self.block[self.at : place]
        self.line += passed.count("\n")
        self.at = place
        return passed

    def _next_statement(self) -> re.Match[str] | None:
        while True:
            found = _STATEMENT.search(self.block, self.at)
            if error := _ERROR.search(self._move_to(found.end() if found else len(self.block))):
                raise InputError(f"pg_dump stopped with an error: {units.one_line(error[1])}")
            if found or not self._next_block():
                return found

    def _copied(self, schema: str | None, name: str) -> Iterator[DumpedRow]:
        if not (header := _FROM_STDIN.match(self.block, self.at)):
            return
        self._move_to(header.end())
        columns = (header["columns"] or "").split(",")
        table = dumped_table(self.line, schema, name, columns) if is_read(name) else None
        while True:
            line, end = self.line, _END_OF_COPY.search(self.block, self.at)
            data = self._move_to(end.start() if end else len(self.block))
            if table:
                yield from _copied_rows(table, data, line)
            if end:
                return
            if not self._next_block():
                raise InputError(
                    f"line {self.line}: the dump ends inside a table. Was it cut short?"
                )

    def _rest_of_statement(self) -> Iterator[str]:
        """Give the pieces of text up to the semicolon that stands outside all quotes."""
        is_in_quotes = False
        while True:
            end, is_in_quotes = inserts.statement_end(self.block, self.at, is_in_quotes)
            yield self._move_to(len(self.block) if end is None else end)
            if end is not None:
                return
            if not self._next_block():
                raise InputError(
                    f"line {self.line}: the dump ends inside a statement. Was it cut short?"
                )

    def _whole_statement(self) -> str:
        pieces, size = [], limits.Meter(limits.RECORD)
        for piece in self._rest_of_statement():
            size.add(len(piece))
            pieces.append(piece)
        return "".join(pieces)

    def _inserted(self, schema: str | None, name: str) -> Iterator[DumpedRow]:
        line, statement = self.line, self._whole_statement()
        with located(f"line {line}"):
            named, rows = inserts.inserted_rows(statement)
        if not rows:
            return
        if (schema, name) not in self.inserted:
            columns = named or self.created.get((schema, name)) or _usual(name, len(rows[0]), line)
            self.inserted[schema, name] = dumped_table(line, schema, name, columns)
        first = self.inserted[schema, name]
        table = dumped_table(line, schema, name, named) if named else first
        places = table.places()
        for cells in rows:
            table.check_width(len(cells), line)
            yield line, first, {column: cells[place] for column, place in places.items()}


def _copied_rows(table: DumpedTable, data: str, line: int) -> Iterator[DumpedRow]:
    """Read rows in COPY's text format. `line` is the one before the first of them."""
    places = table.places()
    for number, text in enumerate(data.split("\n"), line):
        row = text.rstrip("\r")
        if row and not row.startswith(_MESSAGE):
            cells = row.split("\t")
            table.check_width(len(cells), number)
            yield number, table, {name: copy_text.cell(cells[at]) for name, at in places.items()}


def _usual(table: str, width: int, line: int) -> list[str]:
    """Return the columns of a table whose dump does not name them. We know msgchains' order."""
    usual = [*COLUMNS, *LATER_COLUMNS]
    if table.strip('"') != "msgchains":
        raise InputError(
            f"line {line}: the dump does not name the columns of {table}, as happens with "
            f"--data-only and --inserts together. {HOW_TO_DUMP}"
        )
    return usual[:width] + [""] * (width - len(usual))
