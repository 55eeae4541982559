import re

from playwright.sync_api import expect

from tests.harness.data import original_path

LAST = "SUMMARIZER_LAST_SEC_BYTES"
CHAIN = original_path("flow1-pentester-task2")


def open_flow(page, path, query="?window=32768"):
    page.goto(path + query)
    unfold(page, "inspector-card")
    expect(page.locator("#call-facts")).to_be_visible()


def unfold(page, *names):
    for name in names:
        page.locator(f"#{name}").evaluate("fold => fold.open = true")


ENV_LINES = "#steps li:has(#download-env) .command"


def export(page):
    page.get_by_role("button", name="Export", exact=True).click()


def settled_on(page, text):
    expect(page).to_have_url(re.compile(re.escape(text)))


def downloaded(page, link):
    with page.expect_download() as download:
        page.get_by_role("link", name=link, exact=True).click()
    return download.value.path().read_text()
