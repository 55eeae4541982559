"""Upgrades that are killed, and what an upgrade leaves in PostgreSQL's files."""

import subprocess
import sys

import pytest

from tests.harness.data import DATA, unzipped
from tests.harness.postgres import Database, new_database
from tests.harness.server import ROOT, Server
from tests.support.pages import words


def kill_at_each_migration(server):
    command = [sys.executable, "-m", "tests.support.killed_upgrades"]
    done = subprocess.run(command, cwd=ROOT, env=server.environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert {"dashboard.0005_traced_flows", "dashboard.0008_flow_lines"} < {*done.stdout.split()}


def test_format_1_opens_whole_after_a_kill_at_each_migration(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    (folder / "chaintune.sqlite3").write_bytes(unzipped(DATA / "stored/format-1.sqlite3.gz"))
    with Server(folder, DATABASE_URL="") as server:
        kill_at_each_migration(server)
        assert "Port 22 is open." in words(
            server.start().http.get("/flows/2/text/summary/0/?run=2")
        )
        assert "reader@127.0.0.1:5432/pentagidb" in words(server.http.get("/connections/"))


@pytest.fixture
def on_postgresql(tmp_path, postgres):
    with Server(tmp_path / "data", DATABASE_URL=new_database(postgres.url())) as server:
        server.folder.mkdir()
        yield server


def test_postgresql_opens_after_a_kill_at_each_migration(on_postgresql):
    kill_at_each_migration(on_postgresql)
    server = on_postgresql.start()
    assert server.http.get(server.sample()).status_code == 200


def test_postgresql_keeps_no_clear_password_of_format_1(on_postgresql):
    server, database = on_postgresql, Database(on_postgresql.environment["DATABASE_URL"])

    def is_in_the_file():
        database.execute("CHECKPOINT")
        query = "SELECT pg_read_binary_file(pg_relation_filepath('dashboard_connection'))"
        return b"synthetic-password" in database.execute(query)[0][0]

    assert server.run("migrate", "dashboard", "0001").returncode == 0
    database.execute(
        "INSERT INTO dashboard_connection (label, url, schema) VALUES ('lab', %s, 'public')",
        ["postgresql://reader:synthetic-password@127.0.0.1:1/pentagidb"],
    )
    assert server.run("migrate", "dashboard", "0008").returncode == 0  # format 2
    assert is_in_the_file()
    server.start()
    assert not is_in_the_file()
    assert "Nothing is listening" in words(
        server.http.get("/connections/1/", follow_redirects=True)
    )


def test_postgresql_gathers_own_models_and_remembered_windows(on_postgresql):
    server, database = on_postgresql, Database(on_postgresql.environment["DATABASE_URL"])
    assert server.run("migrate", "dashboard", "0008").returncode == 0
    database.execute("""INSERT INTO dashboard_ownmodel (name, "window") VALUES ('lab', 49152)""")
    database.execute(
        """INSERT INTO dashboard_rememberedwindow (provider, model, "window", guard)
        VALUES ('custom', 'qwen', 32768, true), ('ollama', 'qwen', 8192, false)"""
    )
    page = words(server.start().http.get("/installation/"))
    assert "lab 49,152 tokens, no guard" in page
    assert "qwen 32,768 tokens, with guard" in page
    assert "ollama/qwen 8,192 tokens, no guard" in page
