from collections import Counter

import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.charts import common
from tests.harness.data import original, say, simple_chain
from tests.harness.recorded import DIED
from tests.support.pages import figures, flow_of, install

PLAIN = {"bytes_per_token": 3.2, "reserve_tokens": 4096}


def stacked_totals(figure):
    totals = Counter()
    for trace in figure["data"]:
        if "legendgroup" in trace:
            totals.update(dict(zip(trace["x"], trace["y"], strict=True)))
    return totals


@pytest.mark.parametrize("page", ["", "compare/", "findings/"])
@pytest.mark.parametrize(
    "query", ["window=20000&guard=true", "model=anthropic", "model=&standard=false"]
)
def test_every_figure_is_valid_plotly(client, sample, page, query):
    found = figures(client.get(f"{sample.get_absolute_url()}{page}?{query}"))
    assert found
    for figure in found.values():
        go.Figure(figure)


def test_the_stack_adds_up_and_sections_keep_their_number_and_colour(client):
    flow = flow_of(client, original("flow2-assistant"), agent="assistant")
    response = client.get(flow.get_absolute_url())
    figure = figures(response)["sections"]
    assert stacked_totals(figure) == dict(enumerate(response.context["selected"].replay.sizes, 1))
    last_call = {
        trace["name"]: trace
        for trace in figure["data"]
        if "legendgroup" in trace and 44 in trace["x"]
    }
    assert {"§1", "§1, summaries", "§5", "§11"} <= last_call.keys()
    assert "§2" not in last_call
    assert last_call["§5"]["marker"]["color"] == common.PALETTE[4]
    assert last_call["§1, summaries"]["marker"]["pattern"]["shape"]


def test_the_room_is_drawn_in_bytes(client, url):
    traces = figures(client.get(url, {"window": 32768, **PLAIN}))["sections"]["data"]
    (room,) = (trace for trace in traces if trace["name"] == "Room: about 73.3 KB")
    assert {*room["y"]} == {int(28672 * 3.2) - 16700}


def test_the_steps_add_up_to_all_that_was_removed(client, url):
    response = client.get(url)
    steps = figures(response)["condensed"]["data"][2]
    assert steps["y"] == ["oversized results", "recent section"]
    assert sum(steps["x"]) == 180507 - 54368


def test_headroom_shows_the_standard_windows(client):
    flow = flow_of(client, original("flow2-assistant"), agent="assistant")
    figure = figures(client.get(flow.get_absolute_url(), {"also": "openai/gpt-4o", **PLAIN}))[
        "headroom"
    ]
    captions = [note["text"] for note in figure["layout"]["annotations"]]
    assert [text[3:].partition("</b>")[0] for text in captions] == [
        "openai/gpt-4o",
        *(f"If served with {window}" for window in ("16K", "32K", "64K", "128K")),
    ]
    assert captions[2].endswith("31 requests over")


def test_a_hosted_model_gets_no_other_windows_and_only_a_guard_gets_its_rough_count(client, url):
    def headroom(**query):
        figure = figures(client.get(url, query))["headroom"]
        return len(figure["layout"]["annotations"]), [trace["name"] for trace in figure["data"][2:]]

    assert headroom(model="openai/gpt-4o") == (1, ["By the guard's rough count"])
    assert headroom(window="32K") == (4, [])


def test_the_installations_model_follows_the_flows_own(client):
    url = flow_of(client, DIED.read_bytes()).get_absolute_url()
    install(model="openai/gpt-4o")
    captions = figures(client.get(url))["headroom"]["layout"]["annotations"]
    assert captions[0]["text"].startswith("<b>Qwen/Qwen3-32B at 32K")
    assert captions[1]["text"].startswith("<b>Your installation: openai/gpt-4o")


@pytest.mark.parametrize("chart", ["sections", "condensed"])
def test_a_change_leaves_the_base_as_a_faint_line(client, url, chart):
    def faint(**query):
        traces = figures(client.get(url, query))[chart]["data"]
        return [trace["y"] for trace in traces if trace["name"] == "Before your changes"]

    assert faint() == []
    assert faint(SUMMARIZER_LAST_SEC_BYTES=30000) == [
        client.get(url).context["selected"].replay.sizes
    ]


def test_in_compare_equal_columns_share_a_line_and_each_window_has_its_room(client, url):
    query = {"window": "32K", "column": ["current", "default", "w65536"], "baseline": "current"}
    names = [
        trace["name"] for trace in figures(client.get(f"{url}compare/", query))["sent"]["data"]
    ]
    assert names[0] == "The workbench's values = PentAGI's defaults"
    assert len([name for name in names if name.startswith("Room")]) == 2


def test_a_long_chain_is_thinned_without_hiding_a_call_that_does_not_fit(client):
    results = ["x" * (120_000 if turn in (701, 703, 1500) else 50) for turn in range(2000)]
    url = flow_of(client, simple_chain(*results)).get_absolute_url()
    response = client.get(url, {"window": 32768, **PLAIN})
    figure, result = figures(response)["sections"], response.context["selected"]
    go.Figure(figure)
    totals = stacked_totals(figure)
    assert len(totals) <= 300
    assert max(totals.values()) == max(result.replay.sizes)
    assert figure["data"][-1]["x"] == [702.5, 703.5, None, 704.5, 705.5, None, 1501.5, 1502.5, None]
    zoomed = stacked_totals(
        figures(client.get(url, {"window": 32768, "zoom": "650-750"}))["sections"]
    )
    assert {*range(650, 751)} <= zoomed.keys()


def test_misfits_closer_than_a_pixel_are_drawn_as_one_run(client):
    url = flow_of(client, simple_chain(*["x" * 9000, "x", "x"] * 400)).get_absolute_url()
    query = {"window": 11000, **PLAIN, "summary_bytes": 1}
    query |= {"SUMMARIZER_LAST_SEC_BYTES": 1024, "SUMMARIZER_MAX_BP_BYTES": 512}
    response = client.get(url, query)
    misfits = response.context["selected"].calls.misfits
    assert len(misfits) == 400
    strip = figures(response)["sections"]["data"][-1]
    assert strip["x"] == [misfits[0] + 0.5, misfits[-1] + 1.5, None]


def test_many_sections_are_drawn_in_groups(client):
    flow = flow_of(client, [say("human", "q"), say("ai", "a")] * 400, agent="assistant")
    names = [
        trace["name"] for trace in figures(client.get(flow.get_absolute_url()))["sections"]["data"]
    ]
    assert "§376–400" in names
    assert len(names) < 40


def test_a_long_chain_of_many_sections_is_drawn_by_kind_until_it_is_zoomed(client):
    messages = [say("system", "s" * 50), *[say("human", "q"), say("ai", "a" * 90)] * 1200]
    url = flow_of(client, messages, agent="assistant").get_absolute_url()
    for query, name in [({}, "Turns"), ({"zoom": "500-600"}, "§451–600")]:
        response = client.get(url, query)
        figure, sizes = figures(response)["sections"], response.context["selected"].replay.sizes
        assert name in [trace["name"] for trace in figure["data"]]
        assert all(total == sizes[call - 1] for call, total in stacked_totals(figure).items())


@given(st.randoms(use_true_random=True), st.integers(601, 5000))
def test_thinning_keeps_every_stretchs_peak(random, count):
    sizes = [random.randrange(1000) for _ in range(count)]
    marked = sorted(random.sample(range(count), 5))
    kept, width = common.thinned([sizes], marked), -(-count // common.BUCKETS)
    peaks = {call // width: sizes[call] for call in sorted(kept, key=sizes.__getitem__)}
    assert all(size <= peaks[call // width] for call, size in enumerate(sizes))
    assert {call // width for call in marked} == {call // width for call in {*kept} & {*marked}}
