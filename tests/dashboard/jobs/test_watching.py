"""Status and alerts, with no page open."""

import re
import time
from datetime import timedelta

import psycopg
import pytest
from django.utils import timezone

from dashboard.models import Flow
from tests.harness.data import say, simple_chain, turn, unzipped
from tests.harness.postgres import Database, new_database
from tests.harness.recorded import DIED, MODEL
from tests.harness.server import eventually
from tests.support.alerts import SECRET, messages_at, streamed
from tests.support.pages import words


def restored(postgres):
    """The backup of the run that died, in a schema `past`, with its tables empty in `public`."""
    database, dump = Database(new_database(postgres.url())), unzipped(DIED).decode()
    with psycopg.connect(database.url) as link:
        link.execute("CREATE SCHEMA past")
        for create in re.findall(r"^CREATE TABLE .*", dump, re.M):
            link.execute(create + create.replace("public.", "past."))
        for copy, rows in re.findall(r"^(COPY [^\n]*);\n(.*?)^\\\.$", dump, re.M | re.S):
            with link.cursor().copy(copy.replace("public.", "past.")) as table:
                table.write(rows)
    return database


def rerun(database, is_caught_up):
    """Writes the rows in their order, those of the two chains that died a turn at a time."""
    for table in ("goose_db_version", "providers", "flows", "assistants"):
        database.execute(f"INSERT INTO {table} SELECT * FROM past.{table}")
    database.execute("UPDATE flows SET status = 'running'")
    for row, kind, chain in database.execute(
        "SELECT id, type, chain FROM past.msgchains ORDER BY id"
    ):
        starts = [at for at, message in enumerate(chain) if message["role"] == "ai"]
        for end in [*(starts if kind in ("coder", "assistant") else []), len(chain)]:
            with psycopg.connect(database.url) as link:
                link.execute("DELETE FROM msgchains WHERE id = %s", [row])
                link.execute(
                    "INSERT INTO msgchains SELECT * FROM past.msgchains WHERE id = %s", [row]
                )
                part = psycopg.types.json.Json(chain[:end])
                link.execute("UPDATE msgchains SET chain = %s WHERE id = %s", [part, row])
                if end < len(chain):
                    link.execute(
                        "UPDATE msgchains SET usage_in = 0, usage_out = 0 WHERE id = %s", [row]
                    )
            if kind in ("coder", "assistant") and end >= starts[-3:][0]:
                is_caught_up()
        yield kind
    database.execute("INSERT INTO toolcalls SELECT * FROM past.toolcalls")


def test_a_followed_run_is_warned_of_and_each_death_is_told_once_across_a_kill(
    server, postgres, receiver
):
    database = restored(postgres)
    server.post("/installation/answer/", data={f"window.{MODEL}": "32K"})
    server.post("/stream/alerts/", data={"alert_url": receiver.alert_url})
    server.post("/connections/", data={"url": database.url})

    def refusals():
        return [alert.partition(":")[0] for alert in messages_at(receiver) if "refused" in alert]

    is_killed = False
    for kind in rerun(database, lambda: time.sleep(0.7)):
        if (
            kind == "reflector"
            and not is_killed
            and any("outgrow" in m for m in messages_at(receiver))
        ):
            eventually(refusals)
            server.kill()
            is_killed = server.start()
    eventually(lambda: len(refusals()) == 2)
    server.kill()
    assert "staging hosts Died" in eventually(lambda: words(server.start().http.get("/?wait=1")))
    said = messages_at(receiver)
    assert (bool(is_killed), said[0].startswith("The coder may outgrow its window")) == (True, True)
    assert sorted(refusals()) == ["The assistant was refused", "The coder was refused"]
    assert len(said) == len({alert[:30] for alert in said})
    assert all(alert.endswith("/flows/1/") and "staging" not in alert for alert in said)
    assert SECRET not in server.log.read_text() + server.http.get("/stream/").text


@pytest.mark.parametrize(
    ("messages", "agent", "status"),
    [
        (simple_chain("a"), "pentester", "running"),
        (simple_chain("a") + turn("ok", "hack_result"), "pentester", "finished"),
        (simple_chain("a") + turn("…", "ask"), "primary_agent", "waiting"),
        ([*simple_chain("a"), say("ai", "Done.")], "assistant", "waiting"),
    ],
)
def test_the_api_gives_the_status_and_the_state(client, messages, agent, status):
    listed = streamed(client, messages, agent, window="1M")
    assert (listed["status"], listed["state"]) == (status, "fits")


def test_a_running_flow_that_is_not_heard_from_is_silent(client):
    streamed(client, simple_chain("a"))
    Flow.objects.update(updated=timezone.now() - timedelta(minutes=16))
    assert "Hack the bank Silent" in words(client.get("/"))
