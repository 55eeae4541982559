"""A synthetic PentAGI at work: it writes flows into tables with the columns of the real ones."""

import re
import uuid

import psycopg
from psycopg.types.json import Json

from tests.harness.data import say, simple_chain, turn, unzipped
from tests.harness.postgres import Database, new_database
from tests.harness.recorded import DIED, MODEL

REFUSAL = (
    "API returned unexpected status code: 400: This model's maximum context length is 32768 "
    "tokens. However, you requested 8192 output tokens and your prompt contains at least 24577 "
    "input tokens"
)


def copied_tables(dump):
    """Each table's COPY statement and rows, by its name."""
    found = re.findall(r"^(COPY public\.(\w+) [^\n]*);\n(.*?)^\\\.$", dump, re.M | re.S)
    return {table: (statement, rows) for statement, table, rows in found}


class LivePentagi(Database):
    def __init__(self, postgres):
        super().__init__(new_database(postgres.url()))
        self.execute("".join(re.findall(r"^CREATE TABLE .*", unzipped(DIED).decode(), re.M)))

    def restore(self, tables):
        with psycopg.connect(self.url) as link:
            for statement, rows in tables:
                with link.cursor().copy(statement) as table:
                    table.write(rows)

    def start_flow(self, number, status="running"):
        self.execute(
            "INSERT INTO flows (id, status, title, model, created_at, updated_at, trace_id)"
            " VALUES (%s, %s, %s, %s, now(), now(), %s)",
            [number, status, f"Target {number}", MODEL, uuid.uuid4().hex],
        )

    def set_status(self, number, status):
        query = "UPDATE flows SET status = %s, updated_at = now() WHERE id = %s"
        self.execute(query, [status, number])

    def write_chain(self, number, chain, agent="coder", task=1, row=None):
        """Each agent of a flow's task has one row, which is overwritten."""
        row = row or 1000 * number + 10 * task + (agent != "primary_agent")
        query = "UPDATE msgchains SET chain = %s, updated_at = now() WHERE id = %s RETURNING id"
        if not self.execute(query, [Json(chain), row]):
            self.execute(
                "INSERT INTO msgchains (id, type, model, model_provider, chain, flow_id, task_id,"
                " created_at, updated_at)"
                " VALUES (%s, %s, %s, 'custom', %s, %s, %s, now(), now())",
                [row, agent, MODEL, Json(chain), number, task],
            )

    def work(self, number, turns=1, task=1):
        self.write_chain(number, simple_chain(*map(str, range(turns))), task=task)

    def refuse_coder(self, number, task=1):
        """The refusal is quoted in the primary agent's failed call."""
        error = f"failed to get coder result: failed to call agent chain: {REFUSAL}"
        self.execute(
            "INSERT INTO toolcalls (status, name, result, flow_id, task_id, updated_at)"
            " VALUES ('failed', 'coder', %s, %s, %s, now())",
            [f"failed to execute handler: {error}", number, task],
        )

    def end_task(self, number, turns=1, task=1):
        ended = simple_chain(*map(str, range(turns))) + turn("ok", "code_result")
        self.write_chain(number, ended, task=task)

    def spoil(self, number):
        self.write_chain(number, [say("nobody", "?")], "pentester", row=1000 * number + 999)

    def mend(self, number):
        self.execute("DELETE FROM msgchains WHERE id = %s", [1000 * number + 999])

    def make_old(self):
        """Moves all that has happened a week into the past."""
        for table in ("flows", "msgchains", "toolcalls"):
            self.execute(
                f"UPDATE {table} SET created_at = created_at - interval '7 days',"
                " updated_at = updated_at - interval '7 days'"
            )

    def reinstall(self):
        self.execute("TRUNCATE flows, msgchains, toolcalls")
