import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.charts import x_range, zoom_in
from tests.browser.workbench import unfold
from tests.harness.data import DATABASE, history_of, json_lines, original, simple_chain, turn


@pytest.mark.journey
def test_a_followed_flow_gains_calls_keeps_settings_and_zoom_and_recovers(page, postgres, pentagi):
    writes = json_lines(DATABASE / "live-writes.jsonl.gz")
    pentagi.execute("DELETE FROM msgchains")
    for row in writes[:19]:
        pentagi.write(row)
    page.goto("/connections/")
    page.get_by_label("Connection URL").fill(pentagi.url)
    page.get_by_role("button", name="Connect").click()
    page.get_by_role("row", name="Staging review").get_by_role("button", name="Follow").click()
    page.fill("#ask-window-1", "64K")
    page.get_by_role("button", name="Remember").click()
    so_far = len(history_of(writes[18]["chain"]).requests)
    expect(page.locator("#verdict")).to_contain_text(f"So far, all {so_far} calls fit")
    page.fill("#SUMMARIZER_MAX_BP_BYTES", "9000")
    zoomed = zoom_in(page, "sections")

    postgres.stop()
    try:
        expect(page.locator("#live")).to_contain_text("Not updating")
    finally:
        postgres.start()
    for row in writes[19:]:
        pentagi.write(row)
    in_all = len(history_of(original("flow1-pentester-task2")).requests)
    expect(page.locator("#verdict")).to_contain_text(f"All {in_all} calls fit")
    expect(page.locator("#live")).not_to_contain_text("Not updating")
    assert "SUMMARIZER_MAX_BP_BYTES=9000" in page.url
    assert x_range(page, "sections") == zoomed


def test_a_streamed_flow_fills_an_empty_page_and_open_text_stays_open(page, server):
    token, path = server.token(), "/api/flows/f/chains/c/messages?position="
    page.goto(server.http.put("/api/flows/f", json={"window": 32768}, headers=token).json()["url"])
    expect(page.locator("#overview")).to_contain_text("no chains yet")
    server.http.post(f"{path}0", json=simple_chain("first result", "b"), headers=token)
    expect(page.locator("#chart-sections .bars").first).to_be_visible()
    unfold(page, "inspector-card")
    page.get_by_text("Turn 1").click()
    server.http.post(f"{path}6", json=turn("c"), headers=token)
    expect(page.locator("#call-facts")).to_contain_text("The next call of c has 115 bytes")
    expect(page.get_by_text("first result")).to_be_visible()
    page.locator("#scrubber").press("Home")
    page.locator("#scrubber").press("End")
    server.http.post(f"{path}8", json=turn("d"), headers=token)
    expect(page.locator("#call-facts")).to_contain_text("The next call of c has 146 bytes")


def test_a_flow_deleted_in_another_tab_is_no_longer_live(page, server):
    url = server.http.put("/api/flows/f", json={}, headers=server.token()).json()["url"]
    page.goto(url)
    expect(page.locator("#live")).to_have_text(re.compile("Live|Running"))
    server.post(f"{urlsplit(url).path}delete/")
    expect(page.get_by_text("This flow has been deleted.")).to_be_visible()
    expect(page.locator("#live")).to_have_count(0)


def test_a_poll_that_fails_is_not_shown_as_live(page, server):
    page.goto(server.http.put("/api/flows/f", json={}, headers=server.token()).json()["url"])
    page.route("**/poll/", lambda route: route.fulfill(status=502))
    expect(page.locator("#live")).to_have_text("Offline")
    page.unroute("**/poll/")
    expect(page.locator("#live")).to_have_text(re.compile("Live|Running"))


def test_a_reload_makes_no_second_token(page):
    page.goto("/stream/")
    unfold(page, "streaming")
    page.get_by_role("button", name="Make a token").click()
    expect(page.locator("#token")).to_contain_text("ct_")
    page.reload()
    expect(page.get_by_role("button", name="Revoke")).to_have_count(1)


def test_a_failed_connection_leaves_the_url_as_typed(page, postgres):
    url = postgres.url(password="wrong")
    page.goto("/connections/")
    page.get_by_label("Connection URL").fill(url)
    page.get_by_role("button", name="Connect").click()
    expect(page.locator(".error-text")).to_contain_text("refused the user name or the password")
    expect(page.get_by_label("Connection URL")).to_have_value(url)
