"""Takes the tutorial's screenshots again: python -m tests.harness.screenshots"""

import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.harness.browser import launch
from tests.harness.data import DATA
from tests.harness.server import ROOT, Server

FOLDER = ROOT / "docs/tutorial"


def follow_the_tutorial(page):
    def shoot(name, chart):
        page.wait_for_selector(f"{chart} .main-svg")
        page.evaluate("document.getElementById('notices').replaceChildren()")
        page.wait_for_timeout(1000)
        page.screenshot(path=FOLDER / f"{name}.png")

    page.goto("/")
    page.set_input_files("#files", DATA / "recorded/refused/msgchains.csv.gz")
    page.wait_for_selector("#call-facts")
    page.fill("#window", "32K")
    page.click("#serving > summary")
    page.select_option("#pentagi", "v2.1")
    with page.expect_navigation(url=lambda url: "max_tokens" in url):
        page.set_input_files("#import-config", FOLDER / "provider.yml")
    shoot("died", "#chart-sections")
    page.get_by_role("link", name="Proof", exact=True).click()
    shoot("proof", ".chart")
    page.get_by_role("link", name="Recommend", exact=True).click()
    page.get_by_role("button", name="Search").click()
    shoot("picks", "#chart-tradeoff")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder) / "data") as server,
        sync_playwright() as playwright,
    ):
        browser = launch(playwright)
        size = {"width": 1360, "height": 900}
        follow_the_tutorial(browser.new_page(base_url=server.start().url, viewport=size))
