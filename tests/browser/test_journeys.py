"""From page to page, through what is stored."""

import json
import re

import pytest
from playwright.sync_api import expect

from summarizer import units
from tests.browser.charts import drawn
from tests.browser.workbench import CHAIN, ENV_LINES, LAST, export, open_flow, settled_on
from tests.harness.server import eventually

pytestmark = pytest.mark.journey

CHARTS = ("sections", "condensed", "headroom")


@pytest.fixture
def server(shared_server):
    return shared_server


def test_from_an_upload_to_the_env_and_the_command_agrees(page, server, tmp_path):
    page.goto("/")
    page.set_input_files("#files", CHAIN)
    page.fill("#window", "32768")
    settled_on(page, "window=32768")
    before = {name: drawn(page, name) for name in CHARTS}
    page.evaluate("window.samePage = true")

    page.fill(f"#{LAST}", "30000")
    for name in CHARTS:
        eventually(lambda name=name: drawn(page, name) != before[name])
    assert page.evaluate("window.samePage")
    expect(page.locator(f"#{LAST}")).to_be_focused()

    export(page)
    expect(page.locator(f"{ENV_LINES} pre")).to_have_text(f"{LAST}=30000")
    page.locator(f"{ENV_LINES} button").click()
    with page.expect_download() as download:
        page.click("#download-env")
    download.value.save_as(env := tmp_path / "downloaded.env")
    assert f"\n{LAST}=30000\n" in env.read_text()
    assert page.evaluate("navigator.clipboard.readText()") == f"{LAST}=30000"

    options = ["--env", str(env), "--window", "32768", "--no-guard", "--json"]
    report = json.loads(server.run("replay", str(CHAIN), *options).stdout)
    expect(page.locator("#verdict")).to_have_text(report["verdict"])
    expect(page.locator("#peak-tokens")).to_have_text(f"{report['peak_tokens']:,}")
    expect(page.locator("#least-headroom")).to_have_text(units.number(report["least_headroom"]))
    expect(page.locator("#summarizer-calls")).to_have_text(str(report["summaries"]))
    (replayed,) = report["chains"]
    calls = filter(None, [*replayed["calls"], replayed["next_call"]])
    assert json.loads(drawn(page, "condensed"))[0][1] == [sum(call["sections"]) for call in calls]


def test_from_a_search_to_a_comparison(page):
    page.goto("/")
    page.get_by_role("button", name="Load a sample").click()
    page.get_by_role("link", name="Recommend", exact=True).click()
    page.click("#choose-stay", timeout=120_000)
    # One tool result is too large for the agent's call, and for the summarizer's after it.
    expect(page.locator("#answer #verdict")).to_contain_text("is too small")
    told = re.search(r"(\d+) summarizer calls \(now (\d+)", page.inner_text("#explanation"))
    more = int(told[1]) - int(told[2])
    page.click("#open-pick")
    expect(page.locator("#verdict")).to_contain_text(f"1 of 297 calls and 1 of {told[1]} single")
    page.get_by_role("link", name="Compare").click()
    expect(page.locator("#comparison")).to_contain_text(f"+{more}, worse")
    page.get_by_label("Baseline: The workbench's values").check()
    expect(page.locator("#comparison")).to_contain_text(f"−{more}, better")


def test_a_preset_with_a_window_is_in_the_picker_and_in_compare(page, chain):
    open_flow(page, chain, "?window=16384&max_tokens.all=2048")
    page.get_by_role("button", name="Save as").click()
    page.fill("#preset-name", "Lab")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#notices")).to_contain_text("Saved the preset")
    page.fill("#window", "64K")
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_role("row", name="Window 64K 16K")).to_be_visible()
    page.get_by_role("link", name="Workbench", exact=True).click()
    page.select_option("#preset", label="Lab")
    expect(page.locator("#verdict")).to_contain_text("a window of 16K")
    expect(page.locator("#note-window")).to_have_text("Lab")
