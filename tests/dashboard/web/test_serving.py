"""`serve` as a real process: access, kills, and many clients at once."""

import html
import re
import stat
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version

import httpx
import pytest

from dashboard.management.commands.serve import needs_login
from tests.harness.data import as_lines, original_path, say, simple_chain, turn
from tests.harness.postgres import new_database
from tests.harness.server import CHECKOUT, Server, eventually
from tests.support.stand_in import completion


def append(server, token, chain, position, messages):
    path = f"/api/flows/f/chains/{chain}/messages?position={position}"
    return server.http.post(path, json=messages, headers=token).raise_for_status().json()


def test_the_data_folder_is_private_and_the_key_is_generated_once(server):
    server.sample()
    key = (server.folder / "secret-key").read_text()
    server.kill()
    server.start().sample()
    assert (server.folder / "secret-key").read_text() == key != ""
    assert {
        stat.S_IMODE(path.stat().st_mode) & 0o077
        for path in [server.folder, *server.folder.iterdir()]
    } == {0}


def test_a_folder_that_was_there_keeps_its_mode_and_only_our_files_are_made_private(sqlite_server):
    server = sqlite_server
    server.kill()
    (server.folder / "theirs").touch()
    for path in server.folder.iterdir():
        path.chmod(0o644)
    server.folder.chmod(0o1777)
    server.start().sample()
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in server.folder.iterdir()}
    assert stat.S_IMODE(server.folder.stat().st_mode) == 0o1777
    assert (modes.pop("theirs"), set(modes.values())) == (0o644, {0o600})


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("127.0.0.1", False),
        ("::1", False),
        ("localhost", False),
        ("0.0.0.0", True),
        ("gpu-box", True),
    ],
)
def test_any_address_but_loopback_needs_a_login(host, expected):
    assert needs_login(host) is expected


def test_on_a_network_it_refuses_to_start_without_a_user(new_server):
    refused = new_server.run("serve", "--host", "0.0.0.0")
    assert (refused.returncode, "chaintune createsuperuser" in refused.stderr) == (2, True)


def test_behind_a_proxy_one_setting_turns_the_login_on(new_server):
    server = new_server
    server.environment["CHAINTUNE_PUBLIC_URL"] = "http://tune.example"
    user = ["createsuperuser", "--noinput", "--username=operator", "--email=o@example.com"]
    assert server.run(*user, DJANGO_SUPERUSER_PASSWORD="pw").returncode == 0
    server.start()
    server.http.headers["Origin"] = "http://tune.example"
    home = server.http.get("/", headers={"Host": "tune.example"})
    assert home.headers["Location"] == "/login/?next=/"
    login = server.post("/login/", data={"username": "operator", "password": "pw"})
    assert login.status_code == 302
    assert server.http.get("/").status_code == 200


def test_the_checkout_serves_as_make_run_starts_it(tmp_path, migrated_sqlite):
    with Server(tmp_path / "data", like=migrated_sqlite, DATABASE_URL="") as server:
        server.program = CHECKOUT  # also where the other tests run an installed one
        page = server.start().http.get(server.sample()).text
        files = re.findall(r'"(/static/[^"]+)"', page)
        assert "/static/plotly/plotly.min.js" in files
        assert {server.http.head(path).status_code for path in files} == {200}


def test_the_version_is_chaintunes_and_needs_no_data_folder(tmp_path):
    assert (
        Server(tmp_path / "data").run("--version").stdout == f"chaintune {version('chaintune')}\n"
    )
    assert not (tmp_path / "data").exists()


def test_a_port_in_use_gets_a_plain_message(server):
    second = server.run("serve", "--port", str(server.port))
    assert (second.returncode, "Try another --host or --port" in second.stderr) == (2, True)


def test_the_curl_line_works_as_pasted(server):
    page = server.post("/stream/", data={"name": "t"}).text
    line = html.unescape(re.search(r'<pre id="curl"[^>]*>(.*?)</pre>', page)[1])
    assert '"added": 3' in subprocess.run(line, shell=True, capture_output=True, text=True).stdout


def test_an_acknowledged_append_survives_a_kill(server):
    token = server.token()
    append(server, token, "c", 0, simple_chain("a"))
    server.kill()
    assert append(server.start(), token, "c", 4, turn("b"))["next_position"] == 6


def test_a_kill_during_an_import_leaves_the_whole_flow_or_none_of_its_text(
    tmp_path, migrated_sqlite
):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    content = as_lines(simple_chain(*["/secret/word" + "x" * 2000] * 10_000))
    with Server(
        tmp_path / "data", like=migrated_sqlite, DATABASE_URL="", TMPDIR=str(temporary)
    ) as server:
        log = server.folder / "chaintune.sqlite3-wal"
        with ThreadPoolExecutor() as pool:
            sending = pool.submit(server.start().upload, content)
            eventually(lambda: log.exists() and log.stat().st_size > 4_000_000, slowest=0.02)
            server.kill()
            with suppress(httpx.TransportError):
                sending.result()
        assert list(temporary.iterdir()) == []
        page = server.start().http.get("/").text
        is_on_disk = any(b"/secret/word" in path.read_bytes() for path in server.folder.iterdir())
        assert (">10,000<" in page, "/flows/1/" in page) == (is_on_disk, is_on_disk)


def test_deleting_a_flow_leaves_none_of_its_text_on_disk(sqlite_server):
    server = sqlite_server
    url = server.upload(as_lines(simple_chain("/secret/word " * 2000)))
    server.http.get(f"{url}findings/")
    assert any(b"/secret/word" in path.read_bytes() for path in server.folder.iterdir())
    server.post(f"{url}delete/")
    assert not any(b"/secret/word" in path.read_bytes() for path in server.folder.iterdir())


def stream_while_pages_replay(servers):
    token, sample = servers[0].token(), servers[0].sample()
    live = httpx.URL(append(servers[0], token, "first", 0, simple_chain("a"))["url"]).path

    def write(number):
        append(servers[0], token, number, 0, [say("human", "h")])
        for count in range(20):
            for server in servers:  # with two, the second is a retry on another process
                append(server, token, number, 1 + 2 * count, turn("x" * 3000))

    def read(number):
        for count in range(4):
            query = {"window": 32768, "SUMMARIZER_LAST_SEC_BYTES": 30000 + 100 * number + count}
            for path in (live, f"{live}findings/", sample)[count % 2 :]:
                servers[number % len(servers)].http.get(path, params=query).raise_for_status()

    with ThreadPoolExecutor(28) as pool:
        tasks = [pool.submit(write, n) for n in range(8)] + [
            pool.submit(read, n) for n in range(20)
        ]
    assert [task.exception() for task in tasks] == [None] * 28
    chains = servers[-1].http.get("/api/flows/f", headers=token).json()["chains"]
    assert [chain["next_position"] for chain in chains] == [4] + [41] * 8
    assert all(
        "So far, all 170 calls fit" in s.http.get(live, params={"window": 10**6}).text
        for s in servers
    )
    assert [server.log.read_text() for server in servers] == [""] * len(servers)


def test_eight_writers_stream_while_twenty_pages_replay(server):
    stream_while_pages_replay([server])


def test_two_servers_share_one_postgresql(tmp_path, postgres):
    shared = {"DATABASE_URL": new_database(postgres.url())}
    first, second = (Server(tmp_path / name, **shared) for name in "ab")
    with first, second, ThreadPoolExecutor() as pool:
        stream_while_pages_replay(list(pool.map(Server.start, [first, second])))
        content = original_path("flow2-assistant").read_bytes()
        assert len({*pool.map(lambda server: server.upload(content), [first, second])}) == 1


def test_a_model_run_survives_a_kill_and_resends_no_answered_prompt(server, stand_in):
    release = threading.Event()
    stand_in.answers = [completion("first"), completion("second"), lambda _: release.wait(60)]
    url = server.upload(original_path("flow1-pentester-task2").read_bytes())
    fields = {
        "url": stand_in.url,
        "summarizer": "tiny",
        "max_tokens": 99,
        "timeout": 60,
        "send": "",
    }
    job = server.post(f"{url}run/", data=fields).headers["Location"]
    eventually(lambda: len(stand_in.requests) == 3)
    server.kill()
    release.set()
    server.start()
    eventually(lambda: server.http.get(job).status_code == 302)
    first, second, third, again, *rest = stand_in.prompts
    assert third == again
    assert not {first, second} & {*rest}
