import re

import pytest
from playwright.sync_api import expect

from tests.browser.charts import drawn, plot_area, x_range, zoom_in
from tests.browser.workbench import CHAIN, LAST, downloaded, export, open_flow, settled_on, unfold
from tests.harness.data import DATA, as_lines, simple_chain
from tests.harness.server import eventually

YAML = "# mine\npentester:\n  model: qwen3-32b\n  max_tokens: 16000\n"
ENV = {"name": ".env", "mimeType": "text/plain", "buffer": f"{LAST}=40000\n".encode()}


@pytest.fixture
def server(shared_server):
    return shared_server


def test_zoom_stays_through_a_change_and_a_bad_value_keeps_the_last_charts(page, chain):
    open_flow(page, chain)
    zoomed, before = zoom_in(page, "sections"), drawn(page, "sections")
    page.fill(f"#{LAST}", "50KB")
    expect(page.locator(f"#note-{LAST}")).to_contain_text("Write 51200.")
    expect(page.locator(f"#{LAST}")).to_have_attribute("aria-invalid", "true")
    assert drawn(page, "sections") == before
    page.fill(f"#{LAST}", "30000")
    eventually(lambda: drawn(page, "sections") != before)
    assert x_range(page, "sections") == zoomed


def test_a_slow_answer_is_never_drawn_over_a_newer_one(page, chain):
    open_flow(page, chain)
    held = []
    page.route(re.compile(f"/\\?.*{LAST}=22528"), lambda route: held.append(route))
    with page.expect_request(re.compile(f"{LAST}=22528")):
        page.fill(f"#{LAST}", "22528")
    with page.expect_event("requestfailed", lambda sent: "22528" in sent.url):
        page.fill(f"#{LAST}", "60000")
    settled_on(page, f"{LAST}=60000")
    expect(page.locator(f"#note-{LAST}")).to_contain_text("58.6 KB")


def test_the_keyboard_a_preset_back_and_reload(page, chain):
    open_flow(page, chain)
    page.locator(f"[data-for={LAST}]").press("ArrowLeft")
    settled_on(page, f"{LAST}=46080")
    page.reload()
    expect(page.locator(f"#{LAST}")).to_have_value("46080")
    page.select_option("#preset", label="PentAGI's defaults")
    expect(page).not_to_have_url(re.compile(LAST))
    page.go_back()
    expect(page.locator(f"#{LAST}")).to_have_value("46080")


def test_the_model_picker_and_models_side_by_side(page, chain):
    open_flow(page, chain)
    page.locator("#model").press_sequentially("qwen3")  # past “qwen”, which is a provider
    expect(page.locator("#window")).to_have_value("32768")
    page.fill("#model", "qwen/qwen-max")
    expect(page.locator("#verdict")).to_contain_text("fit qwen/qwen-max")
    expect(page.locator("#window")).to_have_value("")
    page.fill("#model", "qwen3:32b")
    page.fill("#window", "64K")
    expect(page.locator("#verdict")).to_contain_text("64K")
    expect(page.locator("#model")).to_have_value("qwen3:32b")
    page.fill("#also", "openai/gpt-4o")
    expect(page.locator("#chart-headroom")).to_contain_text("openai/gpt-4o")
    page.get_by_label("openai/gpt-4o").click()
    expect(page.locator("#chart-headroom")).not_to_contain_text("openai/gpt-4o")


def test_clicking_and_scrubbing_to_a_call(page, chain):
    open_flow(page, chain, "?call=1")
    point = plot_area(page, "sections")(0.5)
    page.mouse.move(*point)
    expect(page.locator("#chart-sections .hovertext")).to_be_visible()
    page.mouse.click(*point)
    expect(page.locator("#call-facts")).to_contain_text(re.compile("Call 2[34] "))
    page.locator("#scrubber").press("End")
    expect(page.locator("#call-facts")).to_contain_text("Call 46 ")
    page.locator("#call-outline .condensed summary").first.click()
    expect(page.locator("#call-outline")).to_contain_text("What it replaced")
    page.locator("#call-outline summary").last.click()
    expect(page.locator("#call-outline pre").last).to_be_visible()


def test_patching_a_env(page, chain, tmp_path):
    open_flow(page, chain)
    (own := tmp_path / "own.env").write_text(f"KEY=sk-1\n{LAST}=40000 # tuned\n")
    page.fill(f"#{LAST}", "35000")
    settled_on(page, "35000")
    export(page)
    page.set_input_files("#patch-file", own)
    expect(page.locator("#patch-review")).to_contain_text(f"{LAST}=35000")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download patched.env").click()
    assert download.value.path().read_text() == f"KEY=sk-1\n{LAST}=35000 # tuned\n"


def test_what_is_swapped_in_works_at_once_and_not_after_a_timer(page, chain):
    open_flow(page, chain, f"?{LAST}=35000")
    page.evaluate("setTimeout = () => 0; 0")
    export(page)
    page.set_input_files("#patch-file", ENV)
    expect(page.locator("#patch-review")).to_contain_text(f"{LAST}=35000")


def test_a_dropped_file_that_is_no_chain_gets_its_message(page):
    page.goto("/")
    files = page.evaluate_handle(
        "d = new DataTransfer(); d.items.add(new File(['hi'], 'notes.txt')); d"
    )
    page.dispatch_event("body", "drop", {"dataTransfer": files})
    expect(page.locator("#upload-error")).to_contain_text("notes.txt: line 1")


def test_an_upload_over_the_limit_is_not_sent_and_gets_the_command_for_a_smaller_one(page):
    page.goto("/")
    page.locator("#files").evaluate("input => input.dataset.most = 10")
    page.set_input_files("#files", CHAIN)
    expect(page.locator("#failure")).to_contain_text(re.compile("nothing was sent.*pg_dump"))


def test_zooming_into_a_thinned_chart_brings_back_the_calls(page, server):
    open_flow(page, server.upload(as_lines(simple_chain(*["x" * 900] * 3000))), "")
    before = len(drawn(page, "sections"))
    zoomed = zoom_in(page, "sections")
    eventually(lambda: len(drawn(page, "sections")) > before)
    assert x_range(page, "sections") == zoomed


def test_a_change_is_listed_and_can_be_removed_or_reset(page, server, chain):
    server.post(f"{chain}preset/?{LAST}=30000", data={"name": "Tight"})
    open_flow(page, chain)
    page.select_option("#preset", label="Tight")
    expect(page.locator(f"#note-{LAST}")).to_have_text("29.3 KB: changed from 51200")
    page.fill(f"#{LAST}", "30001")
    expect(page.locator("#change-list li")).to_have_count(3)
    page.get_by_label(f"Remove the change of {LAST}").click()
    expect(page.locator(f"#{LAST}")).to_have_value("30000")
    page.click("#reset")
    expect(page.locator(f"#{LAST}")).to_have_value("51200")
    expect(page.locator("#window")).to_have_value("")


def test_a_slider_comes_back_to_the_default(page, chain):
    open_flow(page, chain)
    for key in ("ArrowLeft", "ArrowRight"):
        page.locator(f"[data-for=ASSISTANT_{LAST}]").press(key)
    expect(page.locator(f"#ASSISTANT_{LAST}")).to_have_value("76800")


def test_a_name_that_begins_another_can_be_typed_through(page, chain):
    open_flow(page, chain)
    page.locator("#also").press_sequentially("openai/gpt-5-mini", delay=80)
    expect(page.locator("#note-also .chip")).to_have_text(["openai/gpt-5-mini"])


def test_a_double_click_zooms_out(page, chain):
    open_flow(page, chain)
    whole = x_range(page, "sections")
    zoom_in(page, "sections")
    page.wait_for_timeout(600)  # or Plotly takes the drag for the first of two clicks
    page.mouse.dblclick(*plot_area(page, "sections")(0.5), delay=40)
    assert eventually(lambda: x_range(page, "sections") == whole)


def test_a_chart_out_of_view_is_drawn_when_scrolled_to_or_after_a_pause(page, chain):
    open_flow(page, chain)
    before = drawn(page, "headroom")
    page.fill(f"#{LAST}", "30000")
    eventually(lambda: drawn(page, "headroom") != before)
    page.evaluate("setTimeout = ((set) => (f, ms) => ms < 1000 && set(f, ms))(setTimeout); 0")
    page.fill(f"#{LAST}", "51200")
    expect(page).not_to_have_url(re.compile("30000"))
    assert drawn(page, "headroom") != before
    page.locator("#chart-headroom").scroll_into_view_if_needed()
    eventually(lambda: drawn(page, "headroom") == before)


def test_a_shorter_chain_gets_an_axis_of_its_own_length(page, sample):
    open_flow(page, sample)
    page.locator("#scrubber").press("End")
    page.get_by_role("link", name="Installer, task 1", exact=True).click()
    expect(page.locator("#call-facts")).to_contain_text("Installer")
    page.locator("#chart-sections").scroll_into_view_if_needed()
    assert eventually(lambda: x_range(page, "sections")[1] < 19)


def test_what_is_typed_before_the_scripts_arrive_is_replayed(page, chain):
    held = []
    page.route("**/plotly.min.js", lambda route: held.append(route))
    page.goto(chain, wait_until="commit")
    page.fill("#window", "32768")
    held[0].continue_()
    settled_on(page, "window=32768")


def test_a_file_that_is_chosen_before_the_scripts_arrive_is_reviewed(page, chain):
    page.goto(f"{chain}recommend/?window=32768")
    expect(page.locator("#answer")).to_be_visible()
    held = []
    page.route("**/chaintune/page*.js", lambda route: held.append(route))
    page.reload(wait_until="commit")
    page.set_input_files("#patch-file", ENV)
    held[0].continue_()
    expect(page.locator("#patch-review button")).to_have_text("Download patched.env")


def test_the_charts_stay_on_their_chain_whatever_is_changed(page, refused):
    open_flow(page, refused)
    for name in (f"ASSISTANT_{LAST}", LAST):
        page.locator(f"[data-for={name}]").press("Home")
        settled_on(page, f"&{name}")
        expect(page.locator("#chart-title")).to_contain_text("Assistant")


def test_a_click_in_the_overview_opens_that_call_or_single_exchange(page, refused):
    page.goto(refused)
    coder = page.locator(".overview tr", has_text="Coder, task 1").locator("svg")
    coder.click(position={"x": 2, "y": 5})
    expect(page.locator("#call-facts")).to_contain_text("Call 1 of Coder, task 1")
    page.locator(".overview tr", has_text="for long results").locator("svg").click()
    expect(page.locator("#call-facts")).to_contain_text("A prompt to the summarizer")
    page.locator("#verdict-call a").click()
    expect(page.locator("#call-facts")).to_contain_text("The next call of Assistant")


def test_a_term_is_explained_by_keyboard(page, refused):
    page.goto(f"{refused}?window=32K")
    page.locator("#overview").get_by_role("button", name="room").press("Enter")
    expect(page.locator("#term-room")).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(page.locator("#term-room")).to_be_hidden()


def test_the_inspector_scrolls_to_a_lost_literal(page, server):
    flow = server.upload((DATA / "cases/look-backs.jsonl").read_bytes())
    page.goto(f"{flow}?{LAST}=12000")
    page.locator("#lost a").first.click()
    mark = page.locator("#lost-here mark").first
    expect(mark).to_have_text("10.202.245.79")
    page.locator("#lost-here").scroll_into_view_if_needed()
    expect(mark).to_be_in_viewport()


def test_a_setting_is_dimmed_for_as_long_as_it_makes_no_difference(page, chain):
    open_flow(page, chain)
    note = page.locator("#idle-SUMMARIZER_MAX_BP_BYTES")
    page.fill("#SUMMARIZER_MAX_BP_BYTES", "900000")
    expect(note).to_have_text("More does nothing here.")
    page.fill("#SUMMARIZER_MAX_BP_BYTES", "900")
    expect(note).to_be_empty()


def test_a_yaml_comes_back_patched(page, chain, tmp_path):
    open_flow(page, chain)
    (own := tmp_path / "provider.yml").write_text(YAML)
    unfold(page, "serving", "slots")
    page.get_by_label("max_tokens of pentester").fill("2000")
    export(page)
    page.set_input_files("#patch-file", own)
    expect(page.locator("#patch-review")).to_contain_text("2000 (was 16000) for pentester")
    with page.expect_download() as download:
        page.locator("#patch-review button").click()
    assert download.value.path().read_text().startswith(YAML.replace("16000", "2000"))
    assert "<h1" in downloaded(page, "Report")


def test_the_what_if_shows_its_field_and_makes_the_verdict_conditional(page, sample):
    open_flow(page, sample, "?window=49152&max_tokens.all=4096&pentagi=v2.1")
    page.locator("#next-step").get_by_role("button", name="See what happens").click()
    expect(page.locator("#max_result_bytes")).to_be_focused()
    page.fill("#window", "56K")
    expect(page.locator("#verdict")).to_contain_text("If no tool result were over")


def test_the_next_step_leads_from_no_window_to_the_fix(page, chain):
    open_flow(page, chain, "")
    expect(page.locator("#ask")).to_contain_text("What window")
    page.fill("#window", "16K")
    expect(page.locator("#next-step a")).to_have_attribute("href", re.compile("recommend.*16K"))


def test_at_1280_pixels_the_figures_share_a_line_and_six_presets_are_whole(page, sample):
    page.set_viewport_size({"width": 1280, "height": 720})
    open_flow(page, sample)
    assert (
        len({figure.bounding_box()["y"] for figure in page.locator(".stats dd:not(.change)").all()})
        == 1
    )
    expect(page.locator(f"[data-for={LAST}]")).to_be_in_viewport()
    keys = ("default", "current", "w32768", "w65536", "w128000", "w200000")
    page.goto(f"{sample}compare/?" + "&".join(f"column={key}" for key in keys))
    cut = "all => all.filter(each => each.scrollWidth > each.clientWidth).map(e => e.textContent)"
    assert page.locator("#summary, #comparison-table, #grid, .even td").evaluate_all(cut) == []
