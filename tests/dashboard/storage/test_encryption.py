import sqlite3
from contextlib import closing

import pytest
from django.db import connection as database

from dashboard.connectors import following
from dashboard.encryption import LostKeyError
from dashboard.models import Connection, Flow, Job
from tests.harness.data import DATA, unzipped
from tests.harness.server import Server, eventually
from tests.support.jobs import work
from tests.support.pages import HTMX, words

URL = "postgresql://reader:synthetic-password@127.0.0.1:1/pentagidb"


@pytest.fixture
def saved(db, settings):
    settings.SECRET_KEY = "the first key"
    return Connection.objects.create(label="lab", url=URL, schema="public")


def test_the_database_holds_no_password(saved):
    with database.cursor() as cursor:
        cursor.execute("SELECT url FROM dashboard_connection")
        assert "synthetic-password" not in cursor.fetchone()[0]
    assert Connection.objects.get().url == Connection.objects.defer("url").get().url == URL


def test_setting_a_key_loses_nothing_that_the_generated_one_encrypted(db, settings):
    Connection.objects.create(label="lab", url=URL)
    settings.SECRET_KEY = "for several servers"
    assert Connection.objects.get().url == URL


def test_a_row_is_saved_whole_while_its_key_is_away(saved, settings):
    settings.SECRET_KEY = "another key"
    row = Connection.objects.get()
    row.save()
    with pytest.raises(LostKeyError):
        str(row.url)
    settings.SECRET_KEY = "the first key"
    assert Connection.objects.get().url == URL


def test_with_a_lost_key_each_use_says_so_and_the_connection_can_be_forgotten(
    client, saved, settings, flow, url
):
    settings.SECRET_KEY = "another key"
    Flow.objects.update(connection=saved, following=True, pentagi_id=1)
    path = f"/connections/{saved.pk}/"
    following.follow(Connection.objects.get(), all_flows=True)
    for response in (
        client.get(path),
        client.post(f"{path}flows/1/", follow=True),
        client.post(f"{url}poll/", headers=HTMX),
    ):
        assert "another secret key. Enter it again" in words(response)
    assert client.get(url).status_code == 200
    assert "Forgot" in words(client.post(f"{path}forget/", follow=True))


def test_connecting_again_mends_a_lost_key(client, pentagi, settings):
    for key in ("the first key", "another key"):
        settings.SECRET_KEY = key
        assert client.post("/connections/", {"url": pentagi.url}, follow=True).context["flows"]
    assert Connection.objects.count() == 1


def test_a_run_whose_key_is_lost_fails_in_words_and_sends_nothing(client, url, settings, stand_in):
    settings.SECRET_KEY = "the first key"
    fields = {"url": stand_in.url, "summarizer": "m", "max_tokens": 9, "timeout": 9, "send": ""}
    client.post(f"{url}run/", fields | {"api_key": "sk-1"})
    settings.SECRET_KEY = "another key"
    assert "another secret key" in work().error
    assert (Job.objects.get().api_key, stand_in.requests) == ("", [])


def test_format_1_is_encrypted_with_no_clear_copy_left_and_its_run_goes_on(tmp_path, stand_in):
    path = tmp_path / "data" / "chaintune.sqlite3"
    path.parent.mkdir()
    path.write_bytes(unzipped(DATA / "stored/format-1.sqlite3.gz"))
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("PRAGMA secure_delete=ON")  # as the release that wrote this format had it
        (url,) = old.execute("SELECT url FROM dashboard_connection").fetchone()
        old.execute("UPDATE dashboard_answer SET refusal = 'Model is not loaded'")
        old.execute(
            "UPDATE dashboard_job SET state = 'running', api_key = 'sk-synthetic',"
            " heartbeat = '2020-01-01', options = json_set(options, '$.url', ?) WHERE id = 2",
            [stand_in.url],
        )

    def clear_copies():
        files = b"".join(file.read_bytes() for file in path.parent.iterdir())
        return [secret for secret in (url, "sk-synthetic") if secret.encode() in files]

    assert len(clear_copies()) == 2
    with Server(path.parent, DATABASE_URL="") as server:
        server.start()
        assert clear_copies() == []
        eventually(lambda: stand_in.requests)
    assert stand_in.requests[0][0]["Authorization"] == "Bearer sk-synthetic"
    with closing(sqlite3.connect(path)) as new:
        refusals = new.execute("SELECT digest FROM dashboard_answer WHERE refusal != ''")
        assert {digest.split()[0] for (digest,) in refusals} == {"retired"}
