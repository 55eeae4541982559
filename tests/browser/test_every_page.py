"""Every page, with markup wherever text can get in: inert, accessible, and within the screen."""

import json

import pytest
from playwright.sync_api import expect

from summarizer.deployment import envfile
from tests.browser.access import assert_accessible
from tests.browser.charts import drawn
from tests.browser.workbench import export
from tests.harness.data import say, turn
from tests.harness.server import Server, eventually
from tests.support.stand_in import StandIn, completion

MARKUP = "=<a href=x><img src=x onerror=alert(1)>\"'{{7}}"
SCRIPT = f"</script></pre>{MARKUP}<script>alert(1)</script> https://a.example/x"


@pytest.fixture(scope="module")
def server(tmp_path_factory, migrated, port):
    with Server(tmp_path_factory.mktemp("pages") / "data", like=migrated) as running:
        yield running.start(port=port)


@pytest.fixture(scope="module")
def stand_in():
    with StandIn() as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def pages(server, stand_in, postgres):
    pentagi = postgres.pentagi()
    chain = [say("system", SCRIPT), say("human", SCRIPT)]
    chain += [
        message for size in (200_000, 9, 9) for message in turn(SCRIPT + "x" * size, tool=MARKUP)
    ]
    flow = server.upload(json.dumps(chain).encode(), MARKUP.replace('"', ""))
    server.post("/installation/answer/", data={"model": MARKUP, "window": 32768})
    server.post(f"{flow}preset/?SUMMARIZER_MAX_BP_BYTES=999999", data={"name": MARKUP})
    server.post("/stream/", data={"name": MARKUP})
    pentagi.execute("UPDATE flows SET title = %s, model = %s", [MARKUP, MARKUP])
    listing = server.post("/connections/", data={"url": pentagi.url}).headers["Location"]
    model = {"model": f"own/{MARKUP}"}
    search = server.post(f"{flow}recommend/", params=model)
    stand_in.answers = [completion(SCRIPT), (401, {"error": MARKUP}, {})]
    runs = []
    for name in (MARKUP, "refuses"):
        fields = {
            "url": stand_in.url,
            "summarizer": name,
            "max_tokens": 9,
            "timeout": 30,
            "send": "",
        }
        runs.append(server.post(f"{flow}run/", params=model, data=fields).headers["Location"])
    jobs = [search.headers["Location"], *runs]
    eventually(lambda: not any("<progress" in server.http.get(job).text for job in jobs))
    query = str(server.http.build_request("GET", "/", params=model).url.query, "ascii")
    return {
        "with markup": [
            *("/", "/presets/", "/installation/", "/stream/", listing, *jobs),
            *(f"{flow}{page}?{query}" for page in ("", "compare/", "recommend/", "run/")),
        ],
        "others": ["/help/api.md", "/connections/", "/login/", "/nowhere/", server.sample()],
        "run": runs[0],
        "env": f"{flow}env/?{query}",
    }


def visit(page, path):
    page.goto(path)
    page.locator("details.part").evaluate_all("folds => folds.forEach(each => each.open = true)")
    expect(page.locator("[hx-get] > p.muted:only-child", has_text="…")).to_have_count(0)
    for chart in page.locator(".chart:visible").all():
        chart.scroll_into_view_if_needed()
        drawn(page, chart.get_attribute("id").removeprefix("chart-"))


def test_markup_stays_text_in_the_inspector_and_in_exports(page, server, pages):
    visit(page, pages["run"])
    expect(page.locator("#chart-headroom")).to_contain_text("=<a href=x><img")
    page.locator("#scrubber").press("End")
    page.get_by_text("Summary of turn 1").click()
    expect(page.locator(".written")).to_have_text(SCRIPT)
    page.get_by_text("System prompt", exact=True).click()
    expect(page.locator("#call-outline pre").first).to_have_text(SCRIPT)
    page.get_by_role("link", name="Compare").click()
    expect(page.locator("#comparison")).to_contain_text("The workbench shows real ones by =<a")
    expect(page.locator("#chart-sent .legend")).to_contain_text(MARKUP)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert download.value.suggested_filename == "comparison.csv"
    assert ",\"'=<a href" in download.value.path().read_text()
    env = server.http.get(pages["env"])
    assert (MARKUP in env.text, envfile.read(env.content).found) == (True, 14)


@pytest.mark.parametrize(("width", "theme"), [(400, "dark"), (1920, "light")])
def test_pages_are_inert_and_accessible_and_fit_the_screen(page, pages, width, theme):
    page.set_viewport_size({"width": width, "height": 900})
    page.emulate_media(color_scheme=theme)
    for path in pages["with markup"] + pages["others"]:
        visit(page, path)
        if path in pages["with markup"]:
            is_typed = page.locator("input[value*='<img']").count()
            assert is_typed or "&lt;img src=x" in page.content(), path
        assert page.locator("img[src=x], a[href=x], .chart a[*|href]").count() == 0, path
        assert_accessible(page)
    export(page)
    expect(page.locator("#export-verdict")).to_be_visible()
    assert_accessible(page)


def test_a_chart_can_be_saved_under_the_security_policy(page, pages):
    visit(page, pages["run"])
    page.locator("#chart-sections").hover()
    with page.expect_download() as download:
        page.locator("#chart-sections").get_by_label("Download plot").click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
