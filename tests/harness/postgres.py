"""A private PostgreSQL cluster on loopback. Run as a module, it wraps a command in one."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import psycopg
from psycopg.types.json import Json

from tests.harness.data import DATABASE, unzipped

PASSWORD = "s3cret-Pw"
_COLUMNS = [
    "id",
    "type",
    "model",
    "model_provider",
    "usage_in",
    "usage_out",
    "chain",
    "flow_id",
    "task_id",
    "subtask_id",
]


def find_programs():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    return Path(found).resolve().parent if found else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __enter__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="chaintune-postgres-"))
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        (self.folder / "password").write_text(PASSWORD)
        for path in (self.folder, self.folder / "password") if self.user else ():
            shutil.chown(path, self.user)
        options = ["-U", "postgres", "-A", "scram-sha-256", "--pwfile=password", "--no-sync"]
        self._run("initdb", "-D", "data", "-E", "UTF8", "--locale=C", *options)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [find_programs() / program, *arguments]
        subprocess.run(
            command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL
        )

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self._run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-D", "data", "-m", "fast")

    def url(self, name="postgres", user="postgres", password=PASSWORD):
        return f"postgresql://{user}:{password}@127.0.0.1:{self.port}/{name}"

    def pentagi(self):
        database = Database(new_database(self.url()))
        database.execute(unzipped(DATABASE / "pentagi.sql.gz").decode())
        return database


def new_database(beside, like=None):
    name = f"test_{uuid.uuid4().hex}"
    Database(beside).execute(
        f"CREATE DATABASE {name}" + (f" TEMPLATE {Database(like).name}" if like else "")
    )
    return f"{beside.rpartition('/')[0]}/{name}"


class Database:
    def __init__(self, url):
        self.url = url
        self.name = url.rpartition("/")[2]

    def execute(self, statement, values=None):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement, values)
            return cursor.fetchall() if cursor.description else None

    def write(self, row):
        self.execute(
            f"INSERT INTO msgchains ({', '.join(_COLUMNS)}) VALUES (%s{', %s' * 9})"
            " ON CONFLICT (id) DO UPDATE SET chain = excluded.chain",
            [Json(row[name]) if name == "chain" else row[name] for name in _COLUMNS],
        )

    def copy(self, statement):
        """What psql's \\copy writes."""
        with psycopg.connect(self.url) as connection, connection.cursor().copy(statement) as rows:
            return b"".join(rows)


if __name__ == "__main__":
    with Postgres() as cluster:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": cluster.url()}))
