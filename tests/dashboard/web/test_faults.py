"""A full disk, a damaged database, and a flow that is deleted under a request."""

import errno
import resource
import sqlite3

import psycopg
import pytest
from django.db import OperationalError

from dashboard import faults
from dashboard.jobs import lifecycle
from dashboard.models import Flow, Job
from tests.harness.data import DATA, as_lines, simple_chain, unzipped
from tests.harness.server import Server, eventually
from tests.support.jobs import work
from tests.support.pages import HTMX, words

TEXT = "/secret/word "
MESSAGES = "/api/flows/f/chains/c/messages?position=0"


@pytest.fixture
def server(sqlite_server):
    if not hasattr(resource, "prlimit"):
        pytest.skip("only Linux can limit the files of another process")
    return sqlite_server


def limit_files(server, size=resource.RLIM_INFINITY):
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def is_on_disk(server):
    return any(TEXT.encode() in path.read_bytes() for path in server.folder.iterdir())


def test_on_a_full_disk_writes_are_refused_in_words_and_pages_still_open(server):
    token, kept = server.token(), server.upload(as_lines(simple_chain("22/tcp")))
    csrf = {"X-CSRFToken": server.http.cookies["chaintune_csrf"]}
    limit_files(server, 2000)
    for repeats in (1000, 300_000):  # the second has no room even to arrive
        chain = simple_chain(TEXT * repeats, human="another")
        files = {"files": ("chain.json", as_lines(chain))}
        page = server.post("/upload/", files=files)
        fragment = server.http.post("/upload/", files=files, headers=csrf | HTMX)
        api = server.http.post(MESSAGES, json=chain, headers=token)
        assert [response.status_code for response in (page, fragment, api)] == [507] * 3
        assert "<h1>The server&#x27;s disk is full" in page.text
        assert fragment.text == api.json()["error"] == str(faults.FULL_DISK)
    assert server.post(f"{kept}delete/").status_code == 507
    for page in ("", "findings/", "compare/"):
        assert server.http.get(kept + page).status_code == 200
    limit_files(server)
    assert server.http.post(MESSAGES, json=chain, headers=token).json()["added"] == len(chain)


def test_an_import_that_did_not_fit_leaves_no_text_behind(server):
    limit_files(server, 500_000)
    files = {"files": ("chain.json", as_lines(simple_chain(TEXT * 60_000)))}
    assert server.post("/upload/", files=files).status_code == 507
    assert not is_on_disk(server)


def test_a_delete_that_cannot_erase_says_so_and_erases_once_there_is_room(server):
    server.upload(as_lines(simple_chain("x" * 2_000_000, human="another")))
    server.kill()
    url = server.start().upload(as_lines(simple_chain(TEXT * 10_000)))
    limit_files(server, (server.folder / "chaintune.sqlite3").stat().st_size)
    page = server.post(f"{url}delete/", follow_redirects=True)
    assert "copies of its text are still" in words(page)
    assert (server.http.get(url).status_code, is_on_disk(server)) == (404, True)
    limit_files(server)
    eventually(lambda: not is_on_disk(server))
    assert "Traceback" not in server.log.read_text()


def test_what_sqlite_and_postgresql_raise_when_full_is_known():
    small = sqlite3.connect(":memory:")
    small.execute("PRAGMA max_page_count = 1")
    with pytest.raises(sqlite3.Error) as raised:
        small.execute("CREATE TABLE t (a)")
    for cause in (raised.value, psycopg.errors.DiskFull()):
        error = OperationalError()
        error.__cause__ = cause
        assert faults.fault_of(error) is faults.FULL_DISK
    assert faults.fault_of(OperationalError("no such table")) is None


@pytest.mark.parametrize("kept", [50, 20_000, -100])
def test_a_truncated_database_gets_one_line(tmp_path, kept):
    path = tmp_path / "data" / "chaintune.sqlite3"
    path.parent.mkdir()
    content = unzipped(DATA / "stored/format-1.sqlite3.gz")[:kept]
    path.write_bytes(content)
    refused = Server(path.parent, DATABASE_URL="").run("serve", "--port", "0")
    (line,) = refused.stderr.splitlines()
    assert (refused.returncode, str(path) in line, "from a backup" in line) == (2, True, True)
    assert path.read_bytes()[100:] == content[100:]  # opening sets the journal mode in the header


@pytest.mark.django_db(transaction=True)
def test_starting_a_search_while_its_flow_is_deleted(client, flow, url, monkeypatch):
    start = lifecycle.start

    def start_too_late(**fields):
        Flow.objects.all().delete()
        return start(**fields)

    monkeypatch.setattr(lifecycle, "start", start_too_late)
    response = client.post(f"{url}recommend/?window=32768")
    assert (response.status_code, "It was deleted" in words(response)) == (404, True)
    assert not Job.objects.exists()


def test_a_job_that_meets_a_full_disk_says_so(flow, monkeypatch):
    def write(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("dashboard.jobs.search.run", write)
    lifecycle.start(flow=flow, kind=Job.Kind.SEARCH)
    assert work().error == str(faults.FULL_DISK)
