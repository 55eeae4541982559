import json
import re

from playwright.sync_api import expect

from harness.data import as_lines, original_path, simple_chain
from harness.server import eventually
from tests.browser.charts import drawn, plot_area, x_range, zoom_in

LAST = "SUMMARIZER_LAST_SEC_BYTES"
CHARTS = ("sections", "condensed", "headroom")
CHAIN = original_path("flow1-pentester-task2")


def open_chain(page, server, query="?window=32768"):
    page.goto(server.upload(CHAIN.read_bytes()) + query)
    expect(page.locator("#call-facts")).to_be_visible()


def settled_on(page, text):
    expect(page).to_have_url(re.compile(re.escape(text)))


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

    page.get_by_role("button", name="Export .env").click()
    expect(page.locator("#env-text")).to_contain_text(f"\n{LAST}=30000")
    page.get_by_role("button", name="Copy").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    download.value.save_as(env := tmp_path / "downloaded.env")
    assert f"\n{LAST}=30000\n" in env.read_text()
    assert page.evaluate("navigator.clipboard.readText()") == env.read_text()

    options = ["--env", str(env), "--window", "32768", "--no-guard", "--json"]
    report = json.loads(server.run("replay", str(CHAIN), *options).stdout)
    expect(page.locator("#verdict")).to_have_text(report["verdict"])
    expect(page.locator("#peak-tokens")).to_have_text(f"{report['peak_tokens']:,}")
    expect(page.locator("#least-headroom")).to_have_text(f"{report['least_headroom']:,}")
    expect(page.locator("#share-condensed")).to_have_text(f"{report['share_condensed']:.0%}")
    expect(page.locator("#summarizer-calls")).to_have_text(str(report["summaries"]))
    sent = json.loads(drawn(page, "condensed"))[0][1]
    assert sent == [sum(call["sections"]) for call in report["chains"][0]["calls"]]


def test_zoom_stays_through_a_change_and_a_bad_value_keeps_the_last_charts(page, server):
    open_chain(page, server)
    zoomed, before = zoom_in(page, "sections"), drawn(page, "sections")
    page.fill(f"#{LAST}", "50KB")
    expect(page.locator(f"#note-{LAST}")).to_contain_text("Write 51200.")
    expect(page.locator(f"#{LAST}")).to_have_attribute("aria-invalid", "true")
    assert drawn(page, "sections") == before
    page.fill(f"#{LAST}", "30000")
    eventually(lambda: drawn(page, "sections") != before)
    assert x_range(page, "sections") == zoomed


def test_a_slow_answer_is_never_drawn_over_a_newer_one(page, server):
    open_chain(page, server)
    held = []
    page.route(re.compile(f"/\\?.*{LAST}=22528"), lambda route: held.append(route))
    with page.expect_request(re.compile(f"{LAST}=22528")):
        page.fill(f"#{LAST}", "22528")
    with page.expect_event("requestfailed", lambda sent: "22528" in sent.url):
        page.fill(f"#{LAST}", "60000")
    settled_on(page, f"{LAST}=60000")
    expect(page.locator(f"#note-{LAST}")).to_contain_text("58.6 KB")


def test_the_keyboard_a_preset_back_and_reload(page, server):
    open_chain(page, server)
    page.locator(f"[data-for={LAST}]").press("ArrowLeft")
    settled_on(page, f"{LAST}=46080")
    page.reload()
    expect(page.locator(f"#{LAST}")).to_have_value("46080")
    page.select_option("#preset", label="PentAGI's defaults")
    expect(page).not_to_have_url(re.compile(LAST))
    page.go_back()
    expect(page.locator(f"#{LAST}")).to_have_value("46080")


def test_the_model_picker_and_models_side_by_side(page, server):
    open_chain(page, server)
    page.fill("#model", "qwen/qwen-max")
    expect(page.locator("#verdict")).to_contain_text("fit qwen/qwen-max")
    expect(page.locator("#window")).to_have_value("")
    page.fill("#also", "openai/gpt-4o")
    expect(page.locator("#chart-headroom")).to_contain_text("openai/gpt-4o")
    page.get_by_label("openai/gpt-4o").click()
    expect(page.locator("#chart-headroom")).not_to_contain_text("openai/gpt-4o")


def test_clicking_and_scrubbing_to_a_call(page, server):
    open_chain(page, server, "?call=1")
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


def test_importing_and_patching_a_env(page, server, tmp_path):
    open_chain(page, server)
    (own := tmp_path / "own.env").write_text(f"KEY=sk-1\n{LAST}=40000 # tuned\n")
    page.set_input_files("#import-env", own)
    expect(page.locator(f"#{LAST}")).to_have_value("40000")
    page.wait_for_load_state()
    page.fill(f"#{LAST}", "35000")
    settled_on(page, "35000")
    page.get_by_role("button", name="Export .env").click()
    page.set_input_files("#patch-env", own)
    expect(page.locator("#patch-review")).to_contain_text(f"It will set {LAST}=35000.")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download patched.env").click()
    assert download.value.path().read_text() == f"KEY=sk-1\n{LAST}=35000 # tuned\n"


def test_a_dropped_file_that_is_no_chain_gets_its_message(page):
    page.goto("/")
    files = page.evaluate_handle(
        "d = new DataTransfer(); d.items.add(new File(['hi'], 'notes.txt')); d"
    )
    page.dispatch_event("body", "drop", {"dataTransfer": files})
    expect(page.locator("#upload-error")).to_contain_text("notes.txt: line 1")


def test_zooming_into_a_thinned_chart_brings_back_the_calls(page, server):
    page.goto(server.upload(as_lines(simple_chain(*["x" * 900] * 3000))))
    expect(page.locator("#call-facts")).to_be_visible()
    before = len(drawn(page, "sections"))
    zoomed = zoom_in(page, "sections")
    eventually(lambda: len(drawn(page, "sections")) > before)
    assert x_range(page, "sections") == zoomed


def test_from_a_search_to_a_comparison(page):
    page.goto("/")
    page.get_by_role("button", name="Load the sample flow").click()
    page.get_by_role("link", name="Recommend", exact=True).click()
    page.get_by_role("button", name="Search").click()
    expect(page.locator("#explanation")).to_contain_text("to 1.", timeout=60_000)
    star = page.locator("#chart-tradeoff .scatterlayer .trace").nth(2).locator("path")
    star.hover(force=True)
    expect(page.locator("#chart-tradeoff .hovertext")).to_be_visible()
    star.click(force=True)
    expect(page.locator("#verdict")).to_contain_text("1 of 297 calls does not fit")
    page.get_by_role("link", name="Compare").click()
    expect(page.locator("#comparison")).to_contain_text("−37, better")
    page.get_by_label("Baseline: Current settings").check()
    expect(page.locator("#comparison")).to_contain_text("+37, worse")


def test_the_preset_list_names_the_values_shown(page, server):
    server.post(f"{server.upload(CHAIN.read_bytes())}preset/?{LAST}=30000", data={"name": "Tight"})
    open_chain(page, server)
    for value, name in [("30000", "Tight"), ("30001", "Not saved"), ("", "PentAGI's defaults")]:
        page.fill(f"#{LAST}", value)
        expect(page.locator("#preset option:checked")).to_have_text(name)


def test_a_slider_comes_back_to_the_default(page, server):
    open_chain(page, server)
    page.locator("#group-assistant summary").click()
    for key in ("ArrowLeft", "ArrowRight"):
        page.locator(f"[data-for=ASSISTANT_{LAST}]").press(key)
    expect(page.locator(f"#ASSISTANT_{LAST}")).to_have_value("76800")


def test_the_export_warns_while_a_value_is_bad(page, server):
    open_chain(page, server)
    page.fill(f"#{LAST}", "50KB")
    expect(page.locator("#stale")).to_contain_text(LAST)
    page.get_by_role("button", name="Export .env").click()
    expect(page.get_by_text("this has the last good values")).to_be_visible()


def test_a_name_that_begins_another_can_be_typed_through(page, server):
    open_chain(page, server)
    page.locator("#also").press_sequentially("openai/gpt-5-mini", delay=80)
    expect(page.locator(".chip")).to_have_text(["openai/gpt-5-mini"])


def test_a_double_click_zooms_out(page, server):
    open_chain(page, server)
    whole = x_range(page, "sections")
    zoom_in(page, "sections")
    page.mouse.dblclick(*plot_area(page, "sections")(0.5), delay=40)
    assert eventually(lambda: x_range(page, "sections") == whole)


def test_a_shorter_chain_gets_an_axis_of_its_own_length(page, server):
    page.goto(server.sample())
    page.locator("#scrubber").press("End")
    page.get_by_role("link", name="installer, task 1", exact=True).click()
    expect(page.locator("#call-facts")).to_contain_text("installer")
    assert x_range(page, "sections")[1] < 19


def test_what_is_typed_before_the_scripts_arrive_is_replayed(page, server):
    held = []
    page.route("**/plotly.min.js", lambda route: held.append(route))
    page.goto(server.upload(CHAIN.read_bytes()), wait_until="commit")
    page.fill("#window", "32768")
    held[0].continue_()
    settled_on(page, "window=32768")
