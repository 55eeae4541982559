"""Reads the INSERT and CREATE TABLE statements that `pg_dump --inserts` writes."""

import re

from summarizer.errors import InputError
from summarizer.intake.backups.tables import NAME

# A doubled quote needs no rule of its own, since it ends one quoted text and starts the next.
_UP_TO_THE_END = re.compile(r"""(?:[^';"]++|'[^']*+'|"[^"\n]*+"?)*+""")
_BEFORE_THE_ROWS = re.compile(
    r"\s*(?:\((?P<columns>[^)]*)\))?\s*(?:OVERRIDING \w+ VALUE\s+)?VALUES\s*\(", re.IGNORECASE
)
_VALUE = re.compile(
    r"\s*+(?:'(?P<text>[^']*+(?:''[^']*+)*+)'|(?P<word>[-+.\w]++))"
    r"(?:::[\w .\"]++)?\s*+(?P<next>[,)])"
)
_NEXT_ROW = re.compile(r"\s*,\s*\(")
_QUOTED_OR_NESTED = re.compile(r"'[^']*'|\([^()']*\)")
_CONSTRAINTS = ("CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "CHECK", "EXCLUDE")
_MOST_NESTING = 20


def statement_end(block: str, start: int, is_in_quotes: bool) -> tuple[int | None, bool]:
    """Find a statement's semicolon. Without one, tell whether the block ends inside quotes."""
    if is_in_quotes and not (start := block.find("'", start) + 1):
        return None, True
    passed = _UP_TO_THE_END.match(block, start)
    assert passed
    stopped_at = block[passed.end() : passed.end() + 1]
    return (passed.end() if stopped_at == ";" else None), stopped_at == "'"


def created_columns(definition: str) -> list[str]:
    """Return the columns' names, from what follows the table's name in CREATE TABLE."""
    listed = definition.partition("(")[2]
    for _ in range(_MOST_NESTING):
        listed = _QUOTED_OR_NESTED.sub("", listed)
    names = re.findall(rf"(?:^|,)\s*({NAME})", listed.partition(")")[0])
    return [name for name in names if name.upper() not in _CONSTRAINTS]


def inserted_rows(statement: str) -> tuple[list[str], list[list[str]]]:
    """Return the columns that are named and the rows, from what follows the table's name.

    NULL is blank. A statement with no VALUES, as a function may hold one, has no rows.
    """
    if not (opening := _BEFORE_THE_ROWS.match(statement)):
        return [], []
    columns = opening["columns"].split(",") if opening["columns"] else []
    rows: list[list[str]] = [[]]
    place = opening.end()
    while value := _VALUE.match(statement, place):
        rows[-1].append(_cell(value))
        place = value.end()
        if value["next"] == ")":
            if not (following := _NEXT_ROW.match(statement, place)):
                return columns, rows
            rows.append([])
            place = following.end()
    raise InputError("this INSERT has a value that is no plain text, number or NULL")


def _cell(value: re.Match[str]) -> str:
    if value["text"] is not None:
        return value["text"].replace("''", "'")
    return "" if value["word"].upper() in ("NULL", "DEFAULT") else value["word"]
