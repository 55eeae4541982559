"""Takes the tutorial's screenshots again: python -m tests.harness.screenshots"""

import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.harness.browser import launch
from tests.harness.data import DATA
from tests.harness.server import ROOT, Server

FOLDER = ROOT / "docs/tutorial"


def follow_the_tutorial(page):
    def shoot(name, last_part):
        page.wait_for_selector(last_part)
        page.evaluate("document.getElementById('notices').replaceChildren()")
        page.wait_for_timeout(1000)
        page.screenshot(path=FOLDER / f"{name}.png")

    page.goto("/")
    page.set_input_files("#files", DATA / "recorded/died/pentagi.sql.gz")
    shoot("died", "#chart-sections .main-svg")
    page.click("#fix")
    shoot("fix", "#options")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder) / "data") as server,
        sync_playwright() as playwright,
    ):
        browser = launch(playwright)
        size = {"width": 1440, "height": 900}
        follow_the_tutorial(browser.new_page(base_url=server.start().url, viewport=size))
