"""Locks, upserts and the erasing of deleted text, on SQLite and PostgreSQL alike."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import DatabaseError, OperationalError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model

from dashboard.models import Flow

_LOCK = 0xC4A1  # any number that Chaintune's processes agree on
_SCRUB_WAIT_MS = 3000  # writers wait while it does
_scrub_is_due = threading.Event()


def close_cursors_that_fail(connection: BaseDatabaseWrapper, **_: object) -> None:
    """Have a connection close each cursor whose statement fails.

    Django leaves a refused BEGIN to the garbage collector, which may run in the writer's thread. It
    would wait there for a SQLite connection that is itself waiting for the writer.
    """
    if connection.vendor == "sqlite" and _closing_on_failure not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _closing_on_failure)


def _closing_on_failure(
    execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]
) -> Any:
    try:
        return execute(sql, params, many, context)
    except DatabaseError:
        context["cursor"].close()
        raise


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Keep other processes out of the block. SQLite has only one writer in any case."""
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_LOCK])


def scrub() -> bool:
    """Empty SQLite's log, which still holds old copies of deleted text.

    A full disk or a long read can prevent that. Then this returns False, and the scrub stays due.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return True
    _scrub_is_due.clear()
    try:
        with waiting_at_most(_SCRUB_WAIT_MS), connection.cursor() as cursor:
            is_blocked, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    except OperationalError:
        is_blocked = True
    if is_blocked:
        _scrub_is_due.set()
    return not is_blocked


@contextmanager
def waiting_at_most(milliseconds: int) -> Iterator[None]:
    """Limit the wait for SQLite's write lock, which an import may hold for minutes."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {milliseconds:d}")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual:d}")


def scrub_if_due() -> None:
    if _scrub_is_due.is_set():
        scrub()


def locked(flow_id: int) -> Flow | None:
    """Lock a flow and return it. Every writer of its chains does this first, in a transaction."""
    return Flow.objects.select_for_update().filter(pk=flow_id).first()


def upsert(rows: Sequence[Model], *key: str) -> None:
    """Insert rows, each in place of any row that has the same key."""
    if rows:
        meta = rows[0]._meta
        others = [f.name for f in meta.concrete_fields if not f.primary_key and f.name not in key]
        type(rows[0])._default_manager.bulk_create(
            rows, update_conflicts=True, unique_fields=key, update_fields=others
        )
