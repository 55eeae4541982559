"""What is saved or exported is what the form says; other results are marked; a failure stays."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.charts import drawn, x_range, zoom_in
from tests.browser.workbench import (
    ENV_LINES,
    LAST,
    downloaded,
    export,
    open_flow,
    settled_on,
    unfold,
)
from tests.harness.data import as_lines, simple_chain
from tests.harness.server import eventually

TURN = "SUMMARIZER_MAX_BP_BYTES"
REPLAY = re.compile(r"/flows/\d+/(compare/)?\?(?!.*part=)")


@pytest.fixture
def server(shared_server):
    return shared_server


def slow(page, pattern=REPLAY):
    """No answer comes until the test lets it."""
    held = []
    page.route(
        pattern,
        lambda route: (
            route.continue_() if route.request.is_navigation_request() else held.append(route)
        ),
    )
    return held


def fail_once(page, pattern=REPLAY):
    page.route(pattern, lambda route: route.abort(), times=1)


def save_as(page, name):
    page.get_by_role("button", name="Save as").click()
    page.fill("#preset-name", name)
    page.get_by_role("button", name="Save", exact=True).click()


def close_dialog(page):
    page.keyboard.press("Escape")


def test_on_a_slow_line_the_export_has_what_was_typed_and_the_results_are_dimmed(page, chain):
    open_flow(page, chain)
    slow(page)
    page.fill(f"#{LAST}", "30000")
    export(page)
    expect(page.locator(f"{ENV_LINES} pre")).to_have_text(f"{LAST}=30000")
    page.locator(f"{ENV_LINES} button").click()
    assert page.evaluate("navigator.clipboard.readText()") == f"{LAST}=30000"
    expect(page.locator("#replaying")).to_be_visible()
    expect(page.locator("#summary")).to_have_css("opacity", "0.45")


def test_a_failed_replay_stays_marked_and_nothing_takes_the_old_values(page, server, chain):
    open_flow(page, chain)
    before = drawn(page, "sections")
    fail_once(page)
    page.fill(f"#{LAST}", "30000")
    expect(page.locator("#outdated")).to_be_visible()
    page.locator("#scrubber").press("Home")
    expect(page.locator("#call-facts")).to_contain_text("Call 1 ")
    export(page)
    assert f"\n{LAST}=30000\n" in downloaded(page, "Download summarizer.env")
    close_dialog(page)
    expect(page.locator("#outdated")).to_be_in_viewport()
    assert f"{LAST}=30000" in page.url
    page.get_by_role("button", name="Try again").click()
    eventually(lambda: drawn(page, "sections") != before)
    expect(page.locator("#outdated")).to_be_hidden()

    page.route(REPLAY, lambda route: route.fulfill(status=502), times=1)
    page.fill(f"#{LAST}", "31000")
    expect(page.locator("#outdated")).to_contain_text("answered 502")
    save_as(page, "After a failure")
    expect(page.locator("#notices")).to_contain_text("Saved")
    assert "31000" in server.http.get("/presets/").text


def test_one_bad_field_stops_saving_and_exporting_and_survives_a_reload(page, server, chain):
    open_flow(page, chain)
    page.fill(f"#{LAST}", "40KB")
    page.fill(f"#{TURN}", "9000")
    settled_on(page, f"{TURN}=9000")
    save_as(page, "Bad")
    expect(page.locator("#preset-error")).to_contain_text("Nothing was saved")
    page.reload()
    expect(page.locator("#stale")).to_contain_text(LAST)
    export(page)
    expect(page.locator("#export-preview")).to_contain_text("would not start with “40KB”")
    expect(page.locator("#download-env")).to_have_count(0)
    close_dialog(page)
    page.get_by_role("link", name="Show it").click()
    expect(page.locator(f"#{LAST}")).to_be_focused()
    assert "saved none yet" in server.http.get("/presets/").text


def test_a_bad_value_in_the_url_outlasts_an_edit_in_compare(page, chain):
    page.goto(f"{chain}compare/?{LAST}=40KB")
    page.fill("#window", "32K")
    settled_on(page, "window=32K")
    page.get_by_role("link", name="Export CSV").click()
    expect(page.locator("#notices")).to_contain_text("Nothing was exported")
    page.get_by_role("link", name="Show it").click()
    expect(page.locator(f"#{LAST}")).to_have_value("40KB")


def test_on_a_slow_line_compare_exports_what_its_form_says(page, chain):
    page.goto(f"{chain}compare/?window=32768")
    slow(page)
    page.fill("#window", "20000")
    page.get_by_label("For a window of 64K", exact=True).check()
    table = downloaded(page, "Export CSV")
    assert "For a window of 64K" in table.splitlines()[0]
    assert "20,000, no guard" in table
    expect(page.locator("#comparison-table a").first).to_have_css("pointer-events", "none")
    assert "20,000" in downloaded(page, "Report")


def test_compare_keeps_its_ticks_and_its_baseline_is_always_ticked(page, chain):
    page.goto(f"{chain}compare/?window=32768")
    page.get_by_label("Baseline: For a window of 64K").check()
    page.get_by_role("link", name="Workbench", exact=True).click()
    page.fill(f"#{LAST}", "30000")
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_label("Baseline: For a window of 64K")).to_be_checked()
    page.get_by_label("For a window of 64K", exact=True).uncheck()
    expect(page.get_by_label("Baseline: PentAGI's defaults")).to_be_checked()
    expect(page.locator("#comparison-table thead")).not_to_contain_text("64K")
    page.get_by_label("For a window of 32K", exact=True).uncheck()
    expect(page.locator("#stale")).to_contain_text("Choose 2 to 6")


def test_a_part_that_loads_later_is_marked_and_its_failure_stays_until_it_loads(page, refused):
    open_flow(page, refused)
    unfold(page, "findings-card")
    chart = page.locator("#chart-look-backs")
    chart.scroll_into_view_if_needed()
    drawn(page, "look-backs")
    held = slow(page, re.compile("/findings/"))
    with page.expect_request(re.compile("/findings/")):
        page.fill(f"#{LAST}", "30000")
    expect(chart).to_have_css("opacity", "0.45")
    held.pop().abort()
    page.unroute_all()
    fail_once(page, re.compile("/text/"))
    page.get_by_text("System prompt", exact=True).click()
    page.locator("#inspector").get_by_role("button", name="Try again").click()
    expect(page.locator("#inspector pre")).to_be_visible()
    expect(chart).to_be_hidden()
    page.locator("#findings").get_by_role("button", name="Try again").click()
    expect(chart).to_be_visible()
    expect(chart).to_have_css("opacity", "1")


def test_a_picture_is_not_patched(page, chain, tmp_path):
    open_flow(page, chain, f"?{LAST}=30000")
    page.screenshot(
        path=(picture := tmp_path / "a.png"), clip={"x": 0, "y": 0, "width": 9, "height": 9}
    )
    export(page)
    page.set_input_files("#patch-file", picture)
    expect(page.locator("#patch-review .error")).to_be_visible()
    expect(page.locator("#patch-review button")).to_have_count(0)


def test_the_inspector_rescales_its_bars_and_keeps_showing_all(page, server):
    results = ["x" * (9000 if turn == 1 else 9) for turn in range(260)]
    path = server.upload(as_lines(simple_chain(*results, system="s" * 900)), "long.jsonl")
    open_flow(page, path, "?SUMMARIZER_PRESERVE_LAST=false&call=2")
    page.get_by_text("System prompt", exact=True).click()
    bar = page.locator("#call-outline .bar span").first
    expect(bar).to_have_attribute("style", "width: 100%")
    page.get_by_label("Next call").click()
    expect(bar).to_have_attribute("style", "width: 10%")
    expect(page.locator("#call-outline pre")).to_have_text("s" * 900)
    page.locator("#scrubber").press("End")
    page.get_by_role("button", name="Show all").first.click()
    page.get_by_label("Previous call").click()
    expect(page.locator("#call-facts")).to_contain_text("Call 260 ")
    expect(page.locator("#call-outline .item")).to_have_count(2 + 259)


def test_a_zoomed_chart_moves_to_a_linked_call(page, chain):
    open_flow(page, chain, "?window=24000")
    unfold(page, "findings-card")
    link = page.locator("#findings [data-selects]").first
    call = int(link.inner_text().split()[-1])
    first, last = zoom_in(page, "sections")
    assert not first <= call <= last
    link.click()
    eventually(lambda: x_range(page, "sections")[0] <= call <= x_range(page, "sections")[1], 20)


def test_saving_twice_under_a_taken_name_and_with_equal_values(page, server, chain):
    server.post(f"{chain}preset/?{LAST}=30000", data={"name": "First"})
    server.post(f"{chain}preset/?{LAST}=31000", data={"name": "Taken"})
    open_flow(page, chain, f"?{LAST}=30000")
    save_as(page, "Taken")
    expect(page.locator("#preset-error")).to_contain_text("has that name already")
    page.fill("#preset-name", "Second")
    page.get_by_role("button", name="Save", exact=True).dblclick()
    expect(page.locator("#notices .notice span")).to_have_text(["Saved the preset “Second”."])
    page.fill("#window", "32768")
    settled_on(page, "window=32768")
    expect(page.locator("#preset")).to_contain_text("Second")


def test_the_last_choice_of_a_model_wins_in_the_form_the_address_and_the_verdict(page, chain):
    open_flow(page, chain, "?window=32K&server=ollama&model.pentester=lab&price.pentester=1,2")
    page.fill("#model", "openai/gpt-4.1-mini")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"\?model=openai/gpt-4.1-mini(&preset=default)?$"))
    for name in ("model.pentester", "price.pentester", "server", "window"):
        expect(page.locator(f"#controls [name='{name}']")).to_have_value("")

    page.click("#serving > summary")
    page.click("#slots > summary")
    page.fill("[name='model.pentester']", "other")
    expect(page).to_have_url(re.compile(r"\?model=openai/gpt-4.1-mini&model.pentester=other$"))
    expect(page.locator("#verdict")).to_contain_text("other")
