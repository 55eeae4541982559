import csv

import pytest

from dashboard.models import SavedPreset
from summarizer.engine.replay import replay
from tests.harness.data import DATA, original, unzipped
from tests.harness.recorded import DIED
from tests.support.pages import HTMX, figures, flow_of, words

THRASHING = {"SUMMARIZER_LAST_SEC_BYTES": 22528, "SUMMARIZER_MAX_BP_BYTES": 7168}


def compare(client, url, **query):
    return client.get(f"{url}compare/", query).context["comparison"]


def rows_of(comparison):
    return {measure.label: cells for measure, _, cells in comparison.rows}


def test_only_the_settings_that_differ_and_deltas_from_the_baseline(client, url):
    comparison = compare(client, url, **THRASHING)
    assert [name for name, _ in comparison.differences] == [*THRASHING]
    assert [
        (int(c.text), c.delta, c.judgement) for c in rows_of(comparison)["Summarizer calls"]
    ] == [
        (9, "", ""),
        (48, "+39", "worse"),
        (0, "−9", "better"),
    ]


def test_the_baseline_is_pinned_first(client, url):
    comparison = compare(
        client, url, column=["default", "current"], baseline="current", **THRASHING
    )
    assert [column.key for column in comparison.all_columns] == ["current", "default", "none"]
    assert rows_of(comparison)["Summarizer calls"][1].judgement == "better"


def test_no_summarizing_has_no_guard_either(client, url):
    reference = compare(client, url, window=20000, guard="true").reference.analysis
    assert (reference.summaries, reference.share_condensed) == (0, 0)


@pytest.mark.parametrize("count", [1, 7])
def test_two_to_six_presets(client, url, count):
    keys = [SavedPreset.objects.create(name=str(n), values={}).pk for n in range(count)]
    response = client.get(f"{url}compare/", {"column": keys}, headers=HTMX)
    assert "Choose 2 to 6 presets." in words(response)
    assert not figures(response)


def test_each_column_opens_in_the_workbench_and_exports(client, url):
    column = compare(client, url, window=32768, **THRASHING).columns[1]
    assert client.get(column.links.to()).context["analysis"].summaries == 48
    assert "SUMMARIZER_MAX_BP_BYTES=7168" in client.get(column.env_link).text


def test_the_grid_replays_each_preset_on_each_model(client, url):
    grid = dict(compare(client, url, reserve_tokens=4096, **THRASHING).grid)
    assert [result.misfits > 0 for result in grid["If served with 32K"]] == [False, False, True]


def test_a_preset_that_is_gone_is_not_exported_as_another(client, url):
    assert "Nothing was exported" in words(client.get(f"{url}env/?preset=99", follow=True))


@pytest.mark.parametrize(("window", "guard_acts"), [(16384, True), (32768, False)])
def test_a_replay_is_shared_only_with_a_guard_that_never_acts(client, url, window, guard_acts):
    page = compare(client, url, window=window, guard="true").page
    (shown,) = page.analysis.chains
    own = replay(shown.chain.history, shown.setup.plan)
    assert bool(own.compacted) == guard_acts
    assert (shown.replay.sizes, shown.replay.compacted) == (own.sizes, own.compacted)


@pytest.mark.parametrize(("model", "unit"), [("anthropic", "USD"), ("", "tokens")])
def test_cost_is_in_dollars_only_where_there_is_a_price(client, url, model, unit):
    assert f'"Cost, {unit} (estimate)"' in client.get(f"{url}compare.csv", {"model": model}).text


def test_the_csv_has_numbers_and_no_formulas(client, url):
    SavedPreset.objects.create(name='=HYPERLINK("x"),1', values=THRASHING)
    rows = list(csv.reader(client.get(f"{url}compare.csv", {"window": 16384}).text.splitlines()))
    assert rows[0] == ["Measure", "PentAGI's defaults", '\'=HYPERLINK("x"),1', "No summarizing"]
    table = {row[0]: row[1:] for row in rows}
    assert table["Summarizer calls"] == ["9", "48", "0"]
    assert int(table["Least headroom, tokens (estimate): If served with 64K"][0]) > 0
    assert (table["Flow"][0], table["Models"][0]) == ("chain0", "16K, no guard")
    assert all(cell.startswith("Tokens are estimated") for cell in table["Accuracy"])
    assert int(table["Least headroom, tokens (estimate)"][0]) < 0


@pytest.mark.parametrize("query", [{"SUMMARIZER_LAST_SEC_BYTES": "40KB"}, {"column": "default"}])
def test_a_bad_value_never_goes_into_the_csv_as_its_default(client, url, query):
    response = client.get(f"{url}compare.csv", query, follow=True)
    assert "Nothing was exported" in words(response)


def test_the_first_comparison_has_a_preset_for_the_window(client, url):
    assert [column.key for column in compare(client, url, window="70K").columns] == [
        "default",
        "w65536",
    ]


def test_as_it_ran_is_the_baseline_where_the_flow_tells_it(client):
    flow = flow_of(client, unzipped(DATA / "recorded/tight/msgchains.csv.gz"))
    comparison = compare(client, flow.get_absolute_url())
    assert [column.name for column in comparison.columns][:: len(comparison.columns) - 1] == [
        "As it ran",
        "PentAGI's defaults",
    ]


def test_one_model_at_two_windows(client, url):
    for name in ("16K", "64K"):
        query = f"model=qwen3:32b&window={name}&max_tokens.all=2048"
        client.post(f"{url}preset/?{query}", {"name": f"Qwen at {name}", "models": "on"})
    comparison = compare(client, url, column=[preset.pk for preset in SavedPreset.objects.all()])
    assert comparison.differences == [("Window", ["16K", "64K"])]
    assert [column.analysis.fits for column in comparison.columns] == [False, True]


def test_a_row_of_the_csv_has_one_unit(client, url):
    SavedPreset.objects.create(name="Hosted", values={}, models_query="model=openai/gpt-4o")
    rows = csv.reader(client.get(f"{url}compare.csv", {"window": "32K"}).text.splitlines())
    table = {row[0]: row[1:] for row in rows}
    assert [bool(cell) for cell in table["Cost, USD (estimate)"]] == [False, True, False]
    assert all(int(cell) > 100_000 for cell in table["Cost, tokens (estimate)"])


def test_the_ticks_and_the_baseline_are_handed_from_tab_to_tab(client, url):
    query = "column=current&column=w32768&baseline=w32768"
    assert f"{url}compare/?{query}" in client.get(f"{url}?{query}").text.replace("&amp;", "&")


def test_a_selection_has_totals_and_each_call_that_does_not_fit_links_to_its_flow(
    client, flow, url
):
    other = flow_of(client, original("flow2-assistant"), names=["other"], agent="assistant")
    column = compare(
        client, url, window="32K", reserve_tokens=4096, flow=f"{flow.pk}-{other.pk}"
    ).columns[0]
    assert [its.misfits > 0 for its in column.analysis.by_flow.values()] == [False, True]
    assert all("(other)" in misfit.name for misfit in column.misfits)
    assert "Does not fit" in client.get(column.misfits[0].link.replace("/?", "/call/?")).text


def test_a_higher_peak_in_a_larger_window_is_not_called_worse(client, url):
    comparison = compare(client, url, column=["w32768", "w65536"], baseline="w32768")
    peak = rows_of(comparison)["Peak tokens"][1]
    assert (peak.delta[0], peak.judgement) == ("+", "")


def test_its_counts_and_the_names_in_its_csv_are_the_workbenchs(client):
    url = flow_of(client, DIED.read_bytes()).get_absolute_url()
    rows = rows_of(
        compare(client, url, window="24K", column=["current", "ran"], baseline="current")
    )
    said = f"{rows['Calls that do not fit'][0].text} of {rows['Calls'][0].text} calls and "
    said += rows["Single exchanges that do not fit"][0].text
    workbench = client.get(url, {"window": "24K"})
    assert said in words(workbench)
    names = [line.lstrip('"') for line in client.get(f"{url}compare.csv").text.splitlines()]
    for measure, *_ in workbench.context["stats"]:
        assert any(name.startswith(measure.label) for name in names), measure.label
