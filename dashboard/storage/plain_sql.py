"""Simple queries without the ORM's compiler, which would take half of a batch's time."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from django.db import connections
from django.db.models import Field, Model

M = TypeVar("M", bound=Model)
_ROWS = 100  # in one statement, as an old SQLite takes 999 values


def find(model: type[M], *, without: str = "", lock: bool = False, **where: object) -> list[M]:
    """The rows whose fields equal these values, or are among those of a list."""
    database = connections["default"]
    fields = [field for field in model._meta.concrete_fields if field.name != without]
    names = [field.attname for field in fields]
    locking = "FOR UPDATE" if lock and database.features.has_select_for_update else ""
    rows = [list(row) for row in values(model, names, locking, **where)]
    for at, field in enumerate(fields):
        column = field.cached_col
        for convert in database.ops.get_db_converters(column):
            for row in rows:
                row[at] = convert(row[at], column, database)
    return [model.from_db("default", names, row) for row in rows]


def values(model: type[Model], names: list[str], then: str = "", **where: object) -> list[Any]:
    """Like `find`, but tuples as the database gives them. `then` is SQL that ends the query."""
    conditions = []
    given: list[Any] = []
    for name, wanted in where.items():
        options = wanted if isinstance(wanted, list) else [wanted]
        conditions.append(f"{_columns(_fields(model, [name]))} IN ({_marks(len(options))})")
        given += options
    start = f"SELECT {_columns(_fields(model, names))} FROM {model._meta.db_table}"
    with connections["default"].cursor() as cursor:
        cursor.execute(f"{start} WHERE {' AND '.join(conditions)} {then}", given)
        return list(cursor.fetchall())


def update(row: Model, *names: str) -> bool:
    """Saves these fields. False if the row is gone."""
    meta = row._meta
    fields = _fields(type(row), names)
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    with connections["default"].cursor() as cursor:
        sql = f"UPDATE {meta.db_table} SET {changes} WHERE {_columns([meta.pk])} = %s"
        cursor.execute(sql, [*_values(row, fields), row.pk])
        return bool(cursor.rowcount)


def put(rows: Sequence[Model], *key: str) -> None:
    """Inserts them. Given a unique key, they replace the rows that have theirs."""
    if not rows:
        return
    meta = rows[0]._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    start = f"INSERT INTO {meta.db_table} ({_columns(fields)}) VALUES "
    end = ""
    if key:
        changes = (f'"{f.column}" = excluded."{f.column}"' for f in fields if f.name not in key)
        unique = _columns(_fields(type(rows[0]), key))
        end = f" ON CONFLICT ({unique}) DO UPDATE SET {', '.join(changes)}"
    with connections["default"].cursor() as cursor:
        for at in range(0, len(rows), _ROWS):
            some = rows[at : at + _ROWS]
            sql = start + ", ".join([f"({_marks(len(fields))})"] * len(some)) + end
            cursor.execute(sql, [value for row in some for value in _values(row, fields)])


def _fields(model: type[Model], names: Iterable[str]) -> list[Any]:
    return [model._meta.get_field(name) for name in names]


def _columns(fields: Iterable[Field[Any, Any]]) -> str:
    return ", ".join(f'"{field.column}"' for field in fields)


def _marks(count: int) -> str:
    return ", ".join(["%s"] * count)


def _values(row: Model, fields: Iterable[Field[Any, Any]]) -> list[Any]:
    database = connections["default"]
    return [field.get_db_prep_save(field.pre_save(row, True), database) for field in fields]
