import socket

import psycopg
import pytest

from dashboard.connectors import pentagi_database
from dashboard.models import Connection, Flow
from tests.harness.data import (
    EXPORT,
)
from tests.harness.postgres import PASSWORD, free_port
from tests.support.connecting import connect, follow, sizes
from tests.support.pages import notices, upload, words


def test_flows_are_listed_without_the_deleted_and_the_password_is_never_shown(
    client, pentagi, caplog
):
    caplog.set_level("DEBUG")
    pentagi.execute("UPDATE flows SET deleted_at = now() WHERE id = 3")
    response = connect(client, pentagi.url)
    assert [flow.title for flow in response.context["flows"]] == [
        "Assistant with tools",
        "Staging review",
    ]
    assert PASSWORD not in response.text + client.get("/connections/").text + caplog.text


def test_an_import_gives_the_whole_histories_and_is_the_flow_of_the_export(client, pentagi):
    flow = follow(client, pentagi)
    assert (flow.name, flow.bytes_per_token) == ("Staging review", 3.1)
    assert sizes(flow) == [(40, 175940), (83, 520202), (27, 569087), (46, 180507)]
    upload(client, EXPORT.read_bytes())
    assert Flow.objects.count() == 3


def test_a_schema_is_only_ever_a_name(client, pentagi):
    schema = 'a"; DROP TABLE flows; -- %s {x}'
    pentagi.execute(
        psycopg.sql.SQL("ALTER SCHEMA public RENAME TO {}").format(psycopg.sql.Identifier(schema))
    )
    assert "has no flows and msgchains tables" in words(connect(client, pentagi.url))
    assert len(connect(client, pentagi.url, schema=schema).context["flows"]) == 3


def test_the_connection_cannot_write(pentagi):
    with (
        pytest.raises(pentagi_database.DatabaseError, match="25006"),
        pentagi_database.snapshot(pentagi.url, "public") as source,
    ):
        source.connection.execute("DELETE FROM msgchains")


def test_each_failure_has_a_plain_message_without_the_password(client, postgres, pentagi, caplog):
    pentagi.execute(f"CREATE ROLE {pentagi.name} LOGIN PASSWORD '{PASSWORD}'")
    failures = {
        postgres.url(password=PASSWORD + "x"): "refused the user name or the password",
        postgres.url(password=""): "asks for a password",
        postgres.url("missing"): "no database of that name",
        postgres.url(pentagi.name, user=pentagi.name): "Grant it SELECT",
        postgres.url() + "?sslmode=require": "TLS could not be set up",
        postgres.url() + "?options=-cx": "only these options",
        f"postgresql://u:{PASSWORD}@127.0.0.1:{free_port()}/db": "Nothing is listening",
        f"postgresql://u:1/{PASSWORD}@127.0.0.1/db": "percent-encoded",
        f"mysql://u:{PASSWORD}@127.0.0.1/db": "not a connection URL",
    }
    for url, message in failures.items():
        response = connect(client, url)
        assert message in words(response)
        assert PASSWORD not in response.text + caplog.text
    assert not Connection.objects.exists()


def test_a_server_that_never_answers_times_out(client):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        response = connect(client, f"postgresql://127.0.0.1:{silent.getsockname()[1]}/db")
    assert "did not answer within 3 s" in words(response)


def test_a_locked_table_times_out(client, pentagi):
    with psycopg.connect(pentagi.url) as other:
        other.execute("LOCK TABLE msgchains")
        assert "took too long" in words(connect(client, pentagi.url))


def test_forgetting_a_connection_keeps_its_flows(client, pentagi):
    follow(client, pentagi)
    response = client.post(f"/connections/{Connection.objects.get().pk}/forget/")
    assert "Forgot" in notices(response)
    assert not Flow.objects.get().is_live
