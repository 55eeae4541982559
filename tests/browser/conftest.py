import re
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.workbench import CHAIN
from tests.harness.browser import find_chromium, launch, launch_with_profile
from tests.harness.data import DATA
from tests.harness.postgres import free_port
from tests.harness.server import Server

# A search runs at low priority, so on a busy machine it takes many times as long as usual.
expect.set_options(timeout=120_000)


@pytest.fixture(scope="package")
def playwright():
    if not find_chromium():
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="package")
def browser(playwright):
    return launch(playwright)


@pytest.fixture(scope="package")
def tab_at(playwright, tmp_path_factory):
    """One tab for each origin. It keeps Plotly compiled, which is two thirds of a first visit."""

    @cache
    def at(url):
        return launch_with_profile(
            playwright,
            tmp_path_factory.mktemp("profile"),
            base_url=url,
            permissions=["clipboard-read", "clipboard-write"],
        ).pages[0]

    return at


@pytest.fixture(scope="package")
def port():
    """For servers that run one after another, so that they have one origin."""
    return free_port()


@pytest.fixture
def server(tmp_path, migrated, port):
    with Server(tmp_path / "data", like=migrated) as running:
        yield running.start(port=port)


@pytest.fixture(scope="package")
def lasting_server(tmp_path_factory, migrated):
    with Server(tmp_path_factory.mktemp("shared") / "data", like=migrated) as running:
        yield running.start()


@pytest.fixture
def shared_server(lasting_server):
    """For tests that store nothing but flows and presets. Presets go after each."""
    yield lasting_server
    for path in re.findall(r"/presets/\d+/delete/", lasting_server.http.get("/presets/").text):
        lasting_server.post(path)
    is_stored = "?of=" in lasting_server.http.get("/installation/").text
    assert not is_stored, "an installation is left, and later tests would be judged under it"


@pytest.fixture(scope="package")
def chain(lasting_server):
    return lasting_server.upload(CHAIN.read_bytes())


@pytest.fixture(scope="package")
def sample(lasting_server):
    return lasting_server.sample()


@pytest.fixture
def refused(shared_server):
    """While it is stored, it is the newest run, and so the installation. So it goes afterwards."""
    recording = DATA / "recorded/refused/msgchains.csv.gz"
    flow = shared_server.upload(recording.read_bytes(), recording.name)
    yield flow
    shared_server.post(f"{flow}delete/")


@pytest.fixture
def page(tab_at, server):
    """Fails its test on any script error, policy violation or request to another host."""
    faults, logged = [], len(server.log.read_text())
    page = tab_at(server.url)
    page.set_viewport_size({"width": 1280, "height": 720})
    page.emulate_media(color_scheme="light")
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda line: "Content Security" in line.text and faults.append(line.text),
        "request": lambda sent: (
            sent.url.removeprefix("blob:").startswith(server.url) or faults.append(sent.url)
        ),
        "dialog": lambda dialog: (
            dialog.accept() if dialog.type == "confirm" else faults.append(dialog)
        ),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    yield page
    leave(page)
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert faults == []
    assert "Traceback" not in server.log.read_text()[logged:]


def leave(page):
    """For a file of the same origin: about:blank would end the tab's process."""
    page.goto("/static/chaintune/icon.svg")
    page.unroute_all(behavior="ignoreErrors")
    page.evaluate("localStorage.clear(); sessionStorage.clear()")
    page.context.clear_cookies()
