"""The report as its reader gets it: a file, opened with no network."""

import json

import pytest
from playwright.sync_api import expect

from summarizer.deployment import envfile
from tests.browser.access import assert_accessible
from tests.harness.data import original
from tests.harness.server import Server

MARKUP = "</script></pre><!--<img src=x onerror=alert(1)>\"'{{7}}"


@pytest.fixture(scope="module")
def report(tmp_path_factory, migrated):
    folder = tmp_path_factory.mktemp("report")
    with Server(folder / "data", like=migrated) as server:
        flow = server.start().upload(json.dumps(original("flow1-pentester-task2")).encode())
        server.post("/installation/answer/", data={"model": MARKUP, "window": 32768})
        query = {"SUMMARIZER_LAST_SEC_BYTES": 30000, "max_tokens.all": 4000}
        query["model"] = f"own/{MARKUP}"
        server.post(f"{flow}preset/", params=query, data={"name": MARKUP})
        response = server.http.get(f"{flow}report.html", params=query)
    (folder / "report.html").write_bytes(response.content)
    return (folder / "report.html").as_uri()


@pytest.fixture
def read(browser, report):
    """Fails its test on any error, dialog or request."""
    faults, contexts = [], []

    def open_report(**options):
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        for event in ("pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda sent: sent.url == report or faults.append(sent.url))
        page.goto(report)
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert faults == []


def test_it_is_drawn_accessible_and_inert(read):
    page = read(viewport={"width": 400, "height": 900}, color_scheme="dark")
    expect(page.locator("svg")).to_be_visible()
    expect(page.locator("#verdict")).to_contain_text(MARKUP)
    assert page.locator("img, script").count() == 0
    assert_accessible(page)


def test_it_saves_the_files(read):
    page = read(java_script_enabled=False)
    with page.expect_download() as download:
        page.get_by_role("link", name="Save summarizer.env").click()
    saved = envfile.read(download.value.path().read_bytes())
    assert saved.preset.values()["SUMMARIZER_LAST_SEC_BYTES"] == 30000
