"""Upgrades the database in processes that are killed between each migration and its record.

Each is a fork of this one, which spares it the start of Django.
"""

import os
import signal
from functools import partial

import django
from django.core.management import call_command
from django.db import connection
from django.db.migrations import CreateModel
from django.db.migrations.executor import MigrationExecutor


def kill_in(upgrade, migration):
    record = MigrationExecutor.record_migration

    def record_or_die(executor, applied):
        if applied == migration:
            os.kill(os.getpid(), signal.SIGKILL)
        record(executor, applied)

    if not (child := os.fork()):
        MigrationExecutor.record_migration = record_or_die
        upgrade()
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL, migration


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "dashboard.settings"
    django.setup()
    from dashboard.storage.migrating import migrate

    as_version_0_2 = partial(call_command, "migrate", verbosity=0)
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    connection.close()
    for migration, _ in plan:
        makes_tables = any(isinstance(operation, CreateModel) for operation in migration.operations)
        if makes_tables or migration.app_label == "dashboard":
            kill_in(migrate, migration)
            print(migration, flush=True)
        if makes_tables and migration.name < "0009":
            kill_in(as_version_0_2, migration)


if __name__ == "__main__":
    main()
