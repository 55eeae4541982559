"""Lists the tables and columns of a dump that are read."""

from typing import NamedTuple

from summarizer import units
from summarizer.errors import InputError
from summarizer.intake.backups.commands import HOW_TO_DUMP
from summarizer.intake.rows import originals, other_tables, row

NAME = r'(?:"(?>(?:[^"\n]|"")+)"|[\w$]++)'  # a pattern for an SQL name, quoted or not
_READ_COLUMNS = {
    "msgchains": {*row.COLUMNS, *row.LATER_COLUMNS},
    **{
        table: {*names, *originals.COLUMNS.get(table, ())}
        for table, names in other_tables.TABLES.items()
    },
}


class DumpedTable(NamedTuple):
    """A dump has each table once for each tenant."""

    line: int
    schema: str
    name: str
    columns: tuple[str, ...]

    def places(self) -> dict[str, int]:
        """Return the columns that are read, each with its place in a row."""
        read = _READ_COLUMNS[self.name]
        return {name: place for place, name in enumerate(self.columns) if name in read}

    def check_width(self, cells: int, line: int) -> None:
        if cells != len(self.columns):
            raise InputError(
                f"line {line}: the row has {cells} cells, where {len(self.columns)} are due. "
                "Was the dump cut short?"
            )


def is_read(table: str) -> bool:
    return table.strip('"') in _READ_COLUMNS


def dumped_table(line: int, schema: str | None, table: str, columns: list[str]) -> DumpedTable:
    """Describe a table that is read, from its names as SQL writes them."""
    name, names = table.strip('"'), tuple(column.strip().strip('"') for column in columns)
    if name == "msgchains" and "chain" not in names:
        raise InputError(f"line {line}: this msgchains has no “chain” column. {HOW_TO_DUMP}")
    return DumpedTable(line, units.one_line((schema or "").strip('"'), 63), name, names)
