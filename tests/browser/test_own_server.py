"""From a server's address to its counts and a trial, with markup in all that the server says."""

import json

from playwright.sync_api import expect

from tests.browser.access import assert_accessible
from tests.support.chats import TOOLS, chat_with_tools
from tests.support.vllm import as_vllm

MODEL = "<img src=x onerror=alert(1)>"


def test_one_address_gives_the_window_the_counts_and_a_trial(server, page, stand_in):
    as_vllm(stand_in, 40_000, names=(MODEL, "other"))
    flow = server.upload(json.dumps({"messages": chat_with_tools(3), "tools": TOOLS}).encode())
    page.goto(f"{server.url}/installation/")
    form = page.locator("#server-form")
    form.get_by_label("Address").fill(stand_in.url)
    form.get_by_label("API key").fill("sk-1")
    form.get_by_role("button", name="Ask the server").click()
    form.get_by_label("Model of your agents").select_option(MODEL)
    assert_accessible(page)
    form.get_by_role("button", name="Take its values").click()
    expect(page.get_by_text(f"The server at {stand_in.root} is vLLM 0.31.0")).to_be_visible()
    assert stand_in.requests[-1][0]["Authorization"] == "Bearer sk-1"

    page.goto(server.url + flow)
    page.locator("#count-on-server").click()
    assert_accessible(page)
    page.get_by_role("button", name="Send the text and count").click()
    expect(page.locator("#accuracy")).to_contain_text("counted by your server")

    as_vllm(stand_in, 10_000, names=(MODEL,))
    page.get_by_role("button", name="Export these values").click()
    page.locator("#try-it").click()
    assert_accessible(page)
    page.get_by_role("button", name="Send the request").click()
    expect(page.locator("#outcome")).to_contain_text("refused")
    expect(page.locator("#corrections")).to_contain_text(MODEL)
    assert_accessible(page)
    page.get_by_role("button", name="Correct my installation").click()
    expect(page.get_by_text("Your installation was updated")).to_contain_text("10,000")
