"""An operator in a hurry, with the backup of a run that died."""

import pytest
from playwright.sync_api import expect

from summarizer.deployment import envfile, provider_config
from tests.browser.workbench import LAST, settled_on
from tests.harness.data import DATA

pytestmark = pytest.mark.journey


def drop(page, path):
    page.set_viewport_size({"width": 1440, "height": 900})
    page.goto("/")
    page.set_input_files("#files", DATA / "recorded" / path)
    expect(page.locator("#chain-list svg").first).to_be_visible()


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
    page.get_by_role("button", name="My provider is set up by a YAML").click()
    assert len(provider_config.read(saved(page, "#download-config")).slots) == 13
    page.click("#all-windows")
    expect(page.locator("#window-table")).to_contain_text("64K")


def test_the_first_screen_has_the_verdict_the_main_settings_and_the_overview(page):
    drop(page, "died/pentagi.sql.gz")
    for part in ("#verdict", f"#{LAST}", f"#ASSISTANT_{LAST}", "#chain-list tbody tr >> nth=1"):
        expect(page.locator(part)).to_be_in_viewport()


def test_the_own_files_can_be_dropped_on_the_workbench_and_on_the_home_page(page):
    files = [DATA / "own" / name for name in ("own.env", "own.provider.yml")]
    drop(page, "died/pentagi.sql.gz")
    page.set_input_files("#files", files[0])
    page.get_by_role("button", name="Replace").click()
    expect(page.locator(f"#{LAST}")).to_have_value("40000")
    expect(page.locator("#base-installation")).to_have_attribute("aria-current", "true")
    page.goto("/")
    page.set_input_files("#files", files[1])
    page.get_by_role("button", name="Replace").click()
    expect(page.locator("[name='price.coder']")).to_have_value("0.2,0.8")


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
