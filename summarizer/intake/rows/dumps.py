"""The rows of the tables that we read, from a plain pg_dump. All else streams past."""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from summarizer import limits, units
from summarizer.errors import InputError
from summarizer.intake.rows import copy_text
from summarizer.intake.rows.ledger import TABLES
from summarizer.streams import chunks_of

DUMP_COMMAND = (
    "docker exec pgvector pg_dump -U postgres -d pentagidb "
    f"-t '*.({'|'.join(['msgchains', *TABLES])})' | gzip > pentagi.sql.gz"
)
HOW_TO_DUMP = f"This makes a dump that Chaintune reads: {DUMP_COMMAND}"

_ARCHIVES = ("PGDMP", "toc.dat\0")  # the custom form and the tar form
_NAME = r'(?:"(?>(?:[^"\n]|"")+)"|[\w$]++)'
_OPENING = re.compile(r"\s*(?:--|\\|SET |COPY |INSERT |CREATE |BEGIN)")
_STATEMENT = re.compile(r"^(?:-- PostgreSQL database|COPY |INSERT INTO )", re.MULTILINE)
_DATA = re.compile(
    rf"\n(?:COPY (?:(?P<schema>{_NAME})\.)?(?P<table>{_NAME}) (?:\((?P<columns>.*)\) )?FROM stdin;"
    rf'[ \r]*(?=\n|\Z)|INSERT INTO (?:{_NAME}\.)?"?msgchains\b)'
)
_END_OF_DATA = re.compile(r"\n\\\.[ \r]*(?=\n|\Z)")


class DumpedTable(NamedTuple):
    """A dump has each table once for each tenant."""

    line: int
    schema: str
    name: str
    columns: tuple[str, ...]


def is_dump(start: str) -> bool:
    return start.startswith(_ARCHIVES) or bool(_OPENING.match(start) and _STATEMENT.search(start))


def dumped_rows(start: str, text: IO[str]) -> Iterator[tuple[int, DumpedTable, dict[str, str]]]:
    """Each row's line, its table and its cells."""
    if start.startswith(_ARCHIVES):
        raise InputError(
            "this is a pg_dump archive, not plain text. Convert it with "
            f"“pg_restore -f pentagi.sql FILE”, or dump again. {HOW_TO_DUMP}"
        )
    is_empty = True
    for line, table, data in _wanted_data(text):
        for row in re.finditer(r"(\n+)([^\r\n]*)", data):
            line += len(row[1])
            if not row[2] or (table.name == "toolcalls" and "failed" not in row[2]):
                continue
            cells = row[2].split("\t")
            if len(cells) != len(table.columns):
                raise InputError(
                    f"line {line}: the row has {len(cells)} cells, where {len(table.columns)} "
                    "are due. Was the dump cut short?"
                )
            is_empty = is_empty and table.name != "msgchains"
            yield line, table, dict(zip(table.columns, map(copy_text.unescape, cells), strict=True))
    if is_empty:
        raise InputError(f"this dump has no rows of msgchains. {HOW_TO_DUMP}")


def _wanted_data(text: IO[str]) -> Iterator[tuple[int, DumpedTable, str]]:
    """Runs of rows, each row after a line break, with the number of the line before them."""
    line, in_data, table = 0, False, None
    for block in _blocks(text):
        at = 0
        while at < len(block):
            found = (_END_OF_DATA if in_data else _DATA).search(block, at)
            if table:
                yield line, table, block[at : found.start() if found else None]
            end = found.end() if found else len(block)
            line, at = line + block.count("\n", at, end), end
            if found:
                in_data = not in_data
                table = _wanted(found, line) if in_data else None
    if in_data:
        raise InputError(f"line {line}: the dump ends inside a table. Was it cut short?")


def _blocks(text: IO[str]) -> Iterator[str]:
    """Whole lines, each after its line break. Searching these is far quicker than reading lines."""
    for chunk in chunks_of(text):
        rest = text.readline(limits.RECORD.most + 1)
        limits.RECORD.check(len(rest))
        yield "\n" + (chunk + rest).removesuffix("\n")


def _wanted(statement: re.Match[str], line: int) -> DumpedTable | None:
    if not statement["table"]:
        raise InputError(f"line {line}: this dump has INSERT statements, not COPY. {HOW_TO_DUMP}")
    name = statement["table"].strip('"')
    columns = tuple(each.strip('" ') for each in (statement["columns"] or "").split(","))
    if name != "msgchains" and set(columns).isdisjoint(TABLES.get(name, ())):
        return None
    if name == "msgchains" and "chain" not in columns:
        raise InputError(f"line {line}: this COPY names no “chain” column. {HOW_TO_DUMP}")
    schema = units.one_line((statement["schema"] or "").strip('"'), 63)
    return DumpedTable(line, schema, name, columns)
