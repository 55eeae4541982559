"""Reads msgchains exports in CSV or tab-separated text."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any, NamedTuple

from summarizer import limits
from summarizer.errors import InputError, located
from summarizer.intake.rows import copy_text
from summarizer.intake.rows.row import COLUMNS, LATER_COLUMNS
from summarizer.streams import parse_json

_HEADERLESS = re.compile(r'"?\d+"?([,;\t|])"?[a-z_]+"?\1(?:[^\n]{0,200}?\1){4}"?\[')
_JSON_HEADERS = ("row_to_json", "json_agg", "to_json", "chain")
# pgAdmin has PostgreSQL put an escape character before a quote, where CSV doubles the quote.
_ESCAPED_QUOTE = re.compile(r"""[,;\t|\n]"\[\s*\{\s*(['\\])"\w+\1":""")
_LINES_ABOVE_HEADER = 10

csv.field_size_limit(limits.RECORD.most)


class Layout(NamedTuple):
    skip: int
    delimiter: str
    columns: tuple[str, ...]  # empty when each line is one cell of JSON


def find_layout(start: str) -> Layout | None:
    lines = re.split("\r\n|\r|\n", start, maxsplit=_LINES_ABOVE_HEADER)[:_LINES_ABOVE_HEADER]
    for number, line in enumerate(lines):
        if re.fullmatch(r"-[-+]{8,}", "".join(lines[number + 1 : number + 2])):
            raise InputError("this is psql's table for the screen. Export again with psql -At.")
        if found := _HEADERLESS.match(line):
            return Layout(number, found[1], COLUMNS)
        if line.startswith(('"{', '"[')):
            return Layout(number, ",", ())
        if line.strip('" ').lower() in _JSON_HEADERS:
            return Layout(number + 1, ",", ())
        for delimiter in ",;\t|":
            columns = tuple(cell.strip('" ').lower() for cell in line[:4096].split(delimiter))
            if "chain" in columns:
                return Layout(number + 1, delimiter, columns)
    return None


def table_items(start: str, text: IO[str], layout: Layout) -> Iterator[tuple[int, Any]]:
    """Give each row's line, and the row as JSON would give it."""
    escaped = _ESCAPED_QUOTE.search(start)
    doubled = not escaped and copy_text.is_copy_text(start, rows=True)
    lines = iter(lambda: text.readline(limits.RECORD.most + 1), "")
    reader = csv.reader(
        islice(lines, layout.skip, None),
        delimiter=layout.delimiter,
        escapechar=escaped[1] if escaped else None,
    )
    try:
        for cells in reader:
            line = reader.line_num + layout.skip
            if not any(map(str.strip, cells)) or re.fullmatch(r"\(\d+ rows?\)", cells[0]):
                continue
            if doubled:
                cells = [copy_text.unescape(cell) for cell in cells]
            with located(f"line {line}"):
                item = _item(cells, layout)
            yield line, item
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.RECORD.refusal() from None
        raise InputError(f"line {reader.line_num + layout.skip}: this is not valid CSV") from None


def _item(cells: list[str], layout: Layout) -> Any:
    if not layout.columns:
        if len(cells) > 1:
            raise InputError("the JSON under the header is not quoted. Export again with psql -At.")
        return parse_json(cells[0])
    if layout.columns is COLUMNS and len(cells) >= len(COLUMNS):
        return dict(zip(COLUMNS + LATER_COLUMNS, cells, strict=False))
    while len(cells) > len(layout.columns) and not cells[-1].strip():
        cells.pop()
    if len(cells) != len(layout.columns):
        raise InputError(f"the row has {len(cells)} cells, where {len(layout.columns)} are due")
    return dict(zip(layout.columns, cells, strict=True))
