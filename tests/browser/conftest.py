import re

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.browser import find_chromium, launch
from harness.data import DATA
from harness.server import Server
from tests.browser.workbench import CHAIN

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser():
    if not find_chromium():
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield launch(playwright)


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
def page(browser, server):
    """Fails its test on any script error, policy violation or request to another host."""
    faults, logged = [], len(server.log.read_text())
    context = browser.new_context(base_url=server.url, viewport={"width": 1440, "height": 1000})
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page = context.new_page()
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
    context.close()
    assert faults == []
    assert "Traceback" not in server.log.read_text()[logged:]
