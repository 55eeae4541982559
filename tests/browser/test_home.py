import pytest
from playwright.sync_api import expect

from summarizer.deployment import envfile
from tests.browser.access import assert_accessible
from tests.browser.test_every_page import MARKUP
from tests.support.listing import export_of


def test_an_error_keeps_the_chosen_file_and_it_comes_back_byte_for_byte(page):
    own = "OPEN_AI_KEY=sk-sécret\r\n".encode()
    page.goto("/")
    page.fill("#start-model", "qwen3:32b")
    page.set_input_files("#start-env", {"name": ".env", "mimeType": "text/plain", "buffer": own})
    page.get_by_role("button", name="Get the settings").click()
    expect(page.locator("#start-window-error")).to_contain_text("“qwen3:32b”")
    expect(page.locator("#start-window")).to_be_focused()
    page.keyboard.type("64K\n")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download patched.env").click()
    expect(page.locator("#start-window-error")).to_be_empty()
    patched = download.value.path().read_bytes()
    assert (patched.startswith(own), envfile.read(patched).found > 0) == (True, True)
    assert download.value.url.startswith("blob:")
    verdict = page.inner_text("#start-verdict")
    page.get_by_role("link", name="Open in the workbench").click()
    expect(page.locator("main")).to_contain_text(verdict)


def test_a_selection_outlasts_pages_and_opens_under_the_deployment(page, server):
    server.upload(export_of([400_000, *[800] * 59]))
    page.goto("/")
    expect(page.locator("#start")).to_be_hidden()
    expect(page.get_by_role("button", name="Compare")).to_be_disabled()
    page.locator("#deployment summary").click()
    page.fill("#list-window", "64K")
    page.keyboard.press("Enter")
    expect(page.locator("#listed .badge.good")).to_have_count(50)
    page.get_by_label("Select all 60").check()
    page.get_by_role("link", name="Next").click()
    page.get_by_label("Select Flow 5", exact=True).uncheck()
    expect(page.locator("#selected")).to_have_text("59 selected")
    page.get_by_label("Filter by verdict").select_option("good")
    expect(page.locator("#selected")).to_have_text("58 selected")
    expect(page).to_have_url("/?window=64K&verdict=good")
    page.get_by_role("button", name="Recommend").click()
    expect(page).to_have_url("/flows/2/recommend/?window=65536&flow=2-4,6-60")
    page.go_back()
    expect(page.locator("#selected")).to_have_text("58 selected")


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
    check("/?window=64K")
    page.get_by_label("Select all 2").check()
    assert_accessible(page)
    check(f"/?model={MARKUP}")
    check(f"/start/?window=32K&model={MARKUP}")


def test_an_answer_is_outdated_when_the_list_changes_the_release(page, server):
    server.upload(export_of([800]))
    page.goto("/start/?window=128K")
    download = page.get_by_role("button", name="Download summarizer.env")
    expect(download).to_be_enabled()
    page.locator("#deployment summary").click()
    page.select_option("#list-pentagi", "v2.0")
    expect(page.get_by_text("This is for earlier values")).to_be_visible()
    expect(download).to_be_disabled()
    page.get_by_role("button", name="Get the settings").click()
    expect(download).to_be_enabled()
