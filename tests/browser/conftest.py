import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser():
    program = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not program:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )


@pytest.fixture
def page(browser, server):
    """Fails its test on any script error, policy violation or request to another host."""
    faults = []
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
    assert "Traceback" not in server.log.read_text()
