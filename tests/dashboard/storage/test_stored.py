"""A database made by each released format opens whole."""

import re

import pytest
from django.core.management import call_command

from tests.harness.data import DATA, INDEX, simple_chain, turn, unzipped
from tests.harness.server import Server
from tests.support.pages import words

TOKEN = {"Authorization": "Bearer synthetic"}


def served(name, tmp_path_factory, **environment):
    folder = tmp_path_factory.mktemp("stored")
    (folder / "chaintune.sqlite3").write_bytes(unzipped(DATA / f"stored/{name}.sqlite3.gz"))
    with Server(folder, DATABASE_URL="", **environment) as server:
        yield server.start()


@pytest.fixture(scope="module")
def format_1(tmp_path_factory):
    yield from served("format-1", tmp_path_factory)


@pytest.fixture(scope="module")
def format_2(tmp_path_factory):
    yield from served("format-2", tmp_path_factory, CHAINTUNE_SECRET_KEY="synthetic")


@pytest.fixture(scope="module")
def format_3(tmp_path_factory):
    yield from served("format-3", tmp_path_factory, CHAINTUNE_SECRET_KEY="synthetic")


@pytest.fixture(scope="module")
def format_4(tmp_path_factory):
    yield from served("format-4", tmp_path_factory, CHAINTUNE_SECRET_KEY="synthetic")


@pytest.fixture(scope="module")
def format_5(tmp_path_factory):
    yield from served("format-5", tmp_path_factory, CHAINTUNE_SECRET_KEY="synthetic")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/flows/1/", f"of {INDEX['flow2-assistant']['turns']} calls do not fit a window of 32K"),
        ("/flows/1/", "3.1, measured."),
        ("/flows/1/?model=own/lab", "calls do not fit lab"),
        ("/installation/", "lab 32,768 tokens, with guard"),
        ("/flows/2/text/turn/1/", "nul ␀ lone \ufffd é"),
        ("/flows/2/?tokenizer=1", "words.json"),
        ("/flows/2/text/summary/0/?run=2", "Port 22 is open."),
        ("/jobs/1/", "the calls that do not fit go from 32 to 0"),
        ("/jobs/1/", "This result may no longer hold"),
        ("/jobs/2/", "has real summaries by tiny"),
        ("/presets/1/env/", "SUMMARIZER_LAST_SEC_BYTES=30000"),
        ("/connections/", "reader@127.0.0.1:5432/pentagidb"),
    ],
)
def test_what_format_1_stored_is_there(format_1, path, expected):
    assert expected in words(format_1.http.get(path, follow_redirects=True))


def test_a_stream_goes_on_with_its_old_token_and_knows_its_old_messages(format_1):
    path = "/api/flows/demo/chains/main/messages?position=0"
    answer = format_1.http.post(path, json=simple_chain("a", "b") + turn("c"), headers=TOKEN)
    assert (answer.json()["added"], answer.json()["next_position"]) == (2, 8)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/flows/1/", "of 44 calls do not fit a window of 32K"),
        ("/flows/1/", "fitted to the flow's own bill"),
        ("/flows/1/", "Window your installation"),
        ("/flows/1/?model=own/lab", "does not fit lab"),
        ("/installation/", "lab 49,152 tokens, no guard"),
        ("/flows/1/compare/?column=default&column=1", "Lab baseline PentAGI's defaults"),
        ("/presets/", "Model own/lab PentAGI's release v2.1 max_tokens of assistant 2048"),
        ("/flows/2/text/summary/0/?run=2", "Port 22 is open."),
        ("/flows/3/text/turn/0/", "22/tcp open"),
        ("/jobs/1/", "it said: With 3 settings and max_tokens changed"),
        ("/jobs/1/", "max_tokens of coder 4096"),
        ("/presets/1/env/", "SUMMARIZER_LAST_SEC_BYTES=30000"),
        ("/connections/1/", "Nothing is listening at that host and port"),
    ],
)
def test_what_format_2_stored_is_there(format_2, path, expected):
    assert expected in words(format_2.http.get(path, follow_redirects=True))


def test_format_2_keeps_its_token_and_its_streamed_flows(format_2):
    flows = format_2.http.get("/api/flows", headers=TOKEN).json()["flows"]
    assert [flow["chains"][0]["turns"] for flow in flows] == [44, 3, 2]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/flows/1/", "and 8,192 of max_tokens, in a window of 32,768"),
        ("/flows/1/findings/", "of 32 look-backs"),
        ("/flows/1/env/?preset=installation", "SUMMARIZER_LAST_SEC_BYTES=30000"),
        ("/flows/1/config/?preset=installation", "# ours"),
        ("/flows/2/text/summary/0/?run=2", "Port 22 is open."),
        ("/flows/3/", "The pentester was refused: 35,904 tokens"),
        ("/installation/", "Installation 2"),
        ("/jobs/1/", "ASSISTANT_SUMMARIZER_KEEP_QA_SECTIONS 3 1"),
        ("/presets/", "20000 Window 65536 max_tokens of every agent 2048"),
        ("/stream/", "They are on."),
        ("/stream/", "Flow 7 of test: The pentester was refused"),
        ("/connections/1/", "Nothing is listening at that host and port"),
    ],
)
def test_what_format_3_stored_is_there(format_3, path, expected):
    assert expected in words(format_3.http.get(path, follow_redirects=True))


def turns_of(server):
    flows = server.http.get("/api/flows", headers=TOKEN).json()["flows"]
    return [sum(chain["turns"] for chain in flow["chains"]) for flow in flows]


def test_format_4_opens_whole_with_the_events_that_it_had_yet_to_join(format_3, format_4):
    assert turns_of(format_4) == [*turns_of(format_3), 9]
    assert "Port 22 is open." in words(format_4.http.get("/flows/2/text/summary/0/?run=2"))


def test_an_installation_of_format_4_is_asked_about_once(format_4):
    question = "Is your installation right?"
    assert question in words(format_4.http.get("/"))
    format_4.post("/installation/confirm/")
    assert question not in words(format_4.http.get("/"))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/flows/5/", "2 of 72 calls do not fit a window of 32K"),
        ("/flows/5/findings/", "The agents keep 12 of 32 look-backs"),
        ("/flows/1/config/?max_tokens.all=2048", "# Lab A provider. Ticket OPS-1234"),
        ("/flows/6/?tokenizer=1", "counted by your server"),
        ("/jobs/3/", "SUMMARIZER_LAST_SEC_BYTES"),
        ("/jobs/5/server/", "took the request"),
        ("/jobs/2/", "has real summaries by tiny"),  # although the installation has changed since
        ("/stream/", "Sent to json://127.0.0.1"),
    ],
)
def test_what_format_5_stored_is_there(format_5, path, expected):
    assert expected in words(format_5.http.get(path, follow_redirects=True))


def test_format_5_keeps_its_flows_and_its_servers_address(format_5):
    assert len(turns_of(format_5)) == 6
    assert "http://gpu01.lab.test:8000" in format_5.http.get("/installation/").text


@pytest.mark.parametrize(("name", "trace"), [("format_2", "t1"), ("format_3", "t3")])
def test_a_traced_flow_goes_on_after_the_upgrade(request, name, trace):
    server = request.getfixturevalue(name)
    *others, turns = turns_of(server)
    body = {"id": "new", "traceId": trace, "name": "x", "startTime": "2026-12-01T00:00:00Z"}
    batch = {"batch": [{"id": "e", "type": "agent-create", "body": body}]}
    before = server.http.get("/flows/3/").text
    assert server.http.post("/api/public/ingestion", json=batch, headers=TOKEN).status_code == 207
    assert turns_of(server) == [*others, turns]
    assert revision_in(server.http.get("/flows/3/").text) != revision_in(before)
    assert server.http.get("/flows/3/text/turn/0/").status_code == 200


def revision_in(page):
    return re.search('data-revision="(.*?)"', page)[1]


def test_every_change_to_the_models_has_its_migration(db, capsys):
    call_command("makemigrations", dry_run=True)
    assert "No changes detected" in capsys.readouterr().out
