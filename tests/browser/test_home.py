import re
from itertools import count

import pytest
from playwright.sync_api import expect

from summarizer.deployment import envfile
from tests.browser.access import assert_accessible
from tests.browser.test_every_page import MARKUP
from tests.harness.server import eventually
from tests.support.listing import export_of


def test_the_first_answer_patches_a_env_byte_for_byte_and_back_keeps_it(page):
    own = "OPEN_AI_KEY=sk-sécret\r\n".encode()
    page.goto("/")
    page.fill("#start-model", "qwen3:32b")
    page.fill("#start-window", "64K")
    page.get_by_role("button", name="Get the settings").click()
    expect(page.locator("#answer #verdict.good")).to_be_visible()
    page.set_input_files("#patch-file", {"name": ".env", "mimeType": "text/plain", "buffer": own})
    with page.expect_download() as download:
        page.locator("#patch-review button").click()
    patched = download.value.path().read_bytes()
    assert (patched.startswith(own), envfile.read(patched).found > 0) == (True, True)
    verdict = page.inner_text("#verdict")
    page.click("#open-pick")
    expect(page.locator("#summary #verdict")).to_have_text(verdict)
    page.go_back()
    expect(page.locator("#answer #verdict")).to_have_text(verdict)


def test_a_selection_outlasts_pages_and_back(page, server):
    server.upload(export_of([400_000, *[800] * 59]))
    server.post("/installation/answer/", data={"window": "64K"})
    page.goto("/")
    expect(page.locator("#start")).to_be_hidden()
    expect(page.get_by_role("button", name="Compare")).to_be_disabled()
    expect(page.locator("#listed .badge.so-far")).to_have_count(50)
    page.get_by_label("Select all 60").check()
    page.get_by_role("link", name="Next").click()
    page.get_by_label("Select Flow 5", exact=True).uncheck()
    expect(page.locator("#selected")).to_have_text("59 selected")
    page.get_by_label("Filter by verdict").select_option(label="Fits")
    expect(page.locator("#selected")).to_have_text("58 selected")
    expect(page).to_have_url("/?verdict=good")
    page.get_by_role("button", name="Recommend").click()
    expect(page).to_have_url(re.compile(r"/flows/2/recommend/.*flow=2-4,6-60"))
    page.go_back()
    expect(page.locator("#selected")).to_have_text("58 selected")


def test_the_list_keeps_asking_until_it_has_every_verdict(page, server):
    server.upload(export_of([800] * 100))
    windows = count(32_768)

    def unfinished_page():
        server.post("/installation/delete/")  # or another window would only be proposed
        server.post("/installation/answer/", data={"window": next(windows)})
        text = server.http.get("/?verdict=good").text
        return 'id="waiting"' in text and text

    # The page and its next two answers are still waiting, however quick the machine is.
    answer = {"body": eventually(unfinished_page), "content_type": "text/html"}
    answer["headers"] = {"HX-Reselect": "#listed"}
    page.route(re.compile("verdict=good"), lambda route: route.fulfill(**answer), times=3)
    page.goto("/?verdict=good")
    expect(page.get_by_label("Select all 100")).to_be_visible()
    expect(page.locator("#waiting")).to_have_count(0)


@pytest.mark.parametrize(("width", "theme"), [(400, "dark"), (1920, "light")])
def test_it_is_accessible_and_fits_the_screen(page, server, width, theme):
    page.set_viewport_size({"width": width, "height": 900})
    page.emulate_media(color_scheme=theme)

    def check(path):
        page.goto(path)
        expect(page.locator("#waiting")).to_have_count(0)
        assert_accessible(page)
        assert page.locator("img[src=x], a[href=x]").count() == 0, path

    check("/")
    server.upload(export_of([800, 400_000], model=MARKUP))
    check("/")
    page.get_by_label("Select all 2").check()
    assert_accessible(page)
    check(f"/?q={MARKUP}")
    check(f"/start/?window=32K&model={MARKUP}")
