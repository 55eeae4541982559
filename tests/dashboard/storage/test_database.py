from django.db import connection

from dashboard.storage.optional_writes import try_writing
from tests.harness.server import Server

# A page gives up on a busy database. Its thread then waits to write, and the writer collects.
COLLECTING_UNDER_THE_LOCK = """
import gc, time
from concurrent.futures import ThreadPoolExecutor
from django.db import transaction
from dashboard.storage.optional_writes import try_writing

gc.disable()
with ThreadPoolExecutor(1) as other:
    with transaction.atomic():
        first = other.submit(try_writing, int, 1).result()
        second = other.submit(try_writing, int, 20_000)
        time.sleep(0.2)
        gc.collect()
    print(first, second.result())
"""


def test_a_write_that_gave_up_leaves_nothing_that_can_block_the_writer(tmp_path, migrated_sqlite):
    server = Server(tmp_path / "data", like=migrated_sqlite, DATABASE_URL="")
    ran = server.run("shell", "--no-imports", "--command", COLLECTING_UNDER_THE_LOCK)
    assert (ran.stdout, ran.stderr) == ("False True\n", "")


def test_a_write_that_fails_for_another_reason_than_a_busy_database_is_logged_once(db, caplog):
    def write():
        connection.cursor().execute("DELETE FROM no_such_table")

    assert (try_writing(write), try_writing(write)) == (False, False)
    (record,) = caplog.records
    assert "no_such_table" in str(record.exc_info[1])
