"""The few things that SQLite and PostgreSQL do differently."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import call_command
from django.db import connection

from dashboard.models import Flow

_LOCK = 0xC4A1  # any number that Chaintune's processes agree on


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Across processes. SQLite has one writer anyway."""
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_LOCK])


def migrate() -> None:
    with one_at_a_time():
        call_command("migrate", verbosity=0, interactive=False)


def scrub() -> None:
    """SQLite zeroes what is deleted, but older copies stay in its log until that is emptied."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def locked(flow_id: int) -> Flow | None:
    """Every writer of a flow's chains takes this lock first, inside its transaction."""
    return Flow.objects.select_for_update().filter(pk=flow_id).first()
