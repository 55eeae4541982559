import re

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.browser import find_chromium, launch, launch_with_profile
from harness.data import DATA
from harness.server import Server
from tests.browser.workbench import CHAIN

expect.set_options(timeout=20_000)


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
def context_at(playwright, tmp_path_factory):
    """Tests in a row that share a server share a browser's cache too."""
    opened = {}

    def at(url):
        if url not in opened:
            if opened:
                opened.popitem()[1].close()
            opened[url] = launch_with_profile(
                playwright,
                tmp_path_factory.mktemp("profile"),
                base_url=url,
                viewport={"width": 1440, "height": 1000},
                permissions=["clipboard-read", "clipboard-write"],
            )
        return opened[url]

    return at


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


@pytest.fixture(scope="package")
def chain(lasting_server):
    return lasting_server.upload(CHAIN.read_bytes())


@pytest.fixture(scope="package")
def sample(lasting_server):
    return lasting_server.sample()


@pytest.fixture(scope="package")
def refused(lasting_server):
    recording = DATA / "recorded/refused/msgchains.csv.gz"
    return lasting_server.upload(recording.read_bytes(), recording.name)


@pytest.fixture
def page(context_at, server):
    """Fails its test on any script error, policy violation or request to another host."""
    faults, logged = [], len(server.log.read_text())
    context = context_at(server.url)
    page = context.new_page()
    context.clear_cookies()
    stored = {"origin": server.url, "storageTypes": "local_storage"}
    context.new_cdp_session(page).send("Storage.clearDataForOrigin", stored)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on(
        "request",
        lambda sent: (
            sent.url.removeprefix("blob:").startswith(server.url) or faults.append(sent.url)
        ),
    )
    page.on(
        "dialog",
        lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog),
    )
    yield page
    for each in context.pages[1:]:  # the first is the blank one that the browser opened with
        each.close()
    assert faults == []
    assert "Traceback" not in server.log.read_text()[logged:]
