"""An operator in a hurry, with the backup of a run that died."""

import pytest
from playwright.sync_api import expect

from summarizer.deployment import envfile, provider_config
from tests.browser.workbench import LAST, settled_on
from tests.harness.browser import words_and_controls
from tests.harness.data import DATA

pytestmark = pytest.mark.journey


def drop(page, path):
    page.set_viewport_size({"width": 1440, "height": 900})
    page.goto("/")
    page.set_input_files("#files", DATA / "recorded" / path)
    expect(page.locator("#chart-sections .bars").first).to_be_visible()


def saved(page, link):
    with page.expect_download() as download:
        page.click(link)
    return download.value.path().read_bytes()


def test_a_dropped_backup_leads_to_the_fix_with_nothing_typed(page):
    drop(page, "died/pentagi.sql.gz")
    expect(page.locator("#happened")).to_contain_text("in a window of 32,768")
    page.click("#fix")
    expect(page.locator("#answer #verdict")).to_contain_text("calls fit")
    assert envfile.read(saved(page, "#download-env")).found == 14
    expect(page.locator("#steps")).to_contain_text("Max Tokens")  # made in PentAGI's pages
    expect(page.locator("#window-table")).to_contain_text("64K")
    page.get_by_role("link", name="My provider is set up by a YAML").click()
    assert len(provider_config.read(saved(page, "#download-config")).slots) == 13


def test_the_first_screen_is_calm(page):
    drop(page, "died/pentagi.sql.gz")
    words, controls = words_and_controls(page)
    assert (words <= 400, controls <= 30) == (True, True), (words, controls)
    for part in ("#verdict", f"#{LAST}", "#chart-sections"):
        expect(page.locator(part)).to_be_in_viewport()


def test_the_one_question_is_asked_once(page):
    drop(page, "defaults/msgchains.csv.gz")
    page.fill("#ask-window-1", "128K")
    page.fill(f"#{LAST}", "30000")
    settled_on(page, "30000")
    page.get_by_role("button", name="Remember").click()
    expect(page.locator("#verdict")).to_contain_text("All 178 calls fit")
    expect(page.locator(f"#{LAST}")).to_have_value("30000")
    drop(page, "tight/msgchains.csv.gz")
    expect(page.locator("#note-window")).to_have_text("your installation")
