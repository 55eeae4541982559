"""Brings the database up to date, so that a kill at any point leaves it for the next start."""

from pathlib import Path

from django.db import DatabaseError, connection, transaction
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ProjectState

from dashboard.storage import database


def migrate() -> None:
    if connection.vendor == "sqlite":
        _check_whole_pages()
    with database.one_at_a_time():
        executor = _Executor(connection)
        # A kill of version 0.2 could leave a migration's tables without its record. Those that
        # it could happen to are marked `initial`, and so are only recorded if they are there.
        executor.migrate(executor.loader.graph.leaf_nodes(), fake_initial=True)
    # A migration may have replaced secrets, and the last run may have ended before its scrub.
    database.scrub()


class _Executor(MigrationExecutor):
    """Runs migrations so that each is recorded in the transaction that applies it."""

    def apply_migration(
        self,
        state: ProjectState,
        migration: Migration,
        fake: bool = False,
        fake_initial: bool = False,
    ) -> ProjectState:
        # SQLite alters tables with its checks off, and cannot turn them off in a transaction.
        with connection.constraint_checks_disabled(), transaction.atomic():
            return super().apply_migration(state, migration, fake, fake_initial)


def _check_whole_pages() -> None:
    """Refuse a file that ends inside a page, whose missing end SQLite would read as zeros."""
    with connection.cursor() as cursor:
        (page_size,) = cursor.execute("PRAGMA page_size").fetchone()
        *_, path = cursor.execute("PRAGMA database_list").fetchone()
    # A page that a full disk cut short is still whole in the log, until that has been emptied.
    if path and database.scrub() and Path(path).stat().st_size % page_size:
        raise DatabaseError("its end is missing. Restore it from a backup")
