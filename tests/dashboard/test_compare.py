import csv

import pytest

from dashboard.comparison import cell
from dashboard.models import SavedPreset
from summarizer.units import percent
from tests.support.pages import HTMX, figures, words

THRASHING = {"SUMMARIZER_LAST_SEC_BYTES": 22528, "SUMMARIZER_MAX_BP_BYTES": 7168}


def compare(client, url, **query):
    return client.get(f"{url}compare/", query).context["comparison"]


def test_only_the_settings_that_differ_and_deltas_from_the_baseline(client, url):
    comparison = compare(client, url, **THRASHING)
    assert [name for name, _ in comparison.differences] == [*THRASHING]
    assert [(c.value, c.delta, c.judgement) for c in dict(comparison.rows)["Summarizer calls"]] == [
        (9, "", ""),
        (48, "+39", "worse"),
        (0, "−9", "better"),
    ]


def test_the_baseline_is_pinned_first(client, url):
    comparison = compare(
        client, url, column=["default", "current"], baseline="current", **THRASHING
    )
    assert [column.key for column in comparison.all_columns] == ["current", "default", "none"]
    assert dict(comparison.rows)["Summarizer calls"][1].judgement == "better"


def test_no_summarizing_has_no_guard_either(client, url):
    reference = compare(client, url, window=20000, guard="true").reference.result
    assert (reference.summaries, reference.share_condensed) == (0, 0)


@pytest.mark.parametrize("count", [1, 7])
def test_two_to_six_presets(client, url, count):
    keys = [SavedPreset.objects.create(name=str(n), values={}).pk for n in range(count)]
    response = client.get(f"{url}compare/", {"column": keys}, headers=HTMX)
    assert "Choose 2 to 6 presets." in words(response)
    assert not figures(response)


def test_each_column_opens_in_the_workbench_and_exports(client, url):
    column = compare(client, url, window=32768, **THRASHING).columns[1]
    assert client.get(column.link).context["result"].summaries == 48
    assert "SUMMARIZER_MAX_BP_BYTES=7168" in client.get(column.env_link).text


def test_the_grid_replays_each_preset_on_each_model(client, url):
    grid = dict(compare(client, url, **THRASHING).grid)
    assert [result.misfits > 0 for result in grid["32K, no guard"]] == [False, False, True]


@pytest.mark.parametrize(("model", "unit"), [("anthropic", "USD"), ("", "tokens")])
def test_cost_is_in_dollars_only_where_there_is_a_price(client, url, model, unit):
    assert compare(client, url, model=model).rows[-1][0] == f"Cost, {unit} (estimate)"


def test_the_csv_has_numbers_and_no_formulas(client, url):
    SavedPreset.objects.create(name='=HYPERLINK("x"),1', values=THRASHING)
    rows = list(csv.reader(client.get(f"{url}compare.csv", {"window": 16384}).text.splitlines()))
    assert rows[0] == ["Measure", "PentAGI's defaults", '\'=HYPERLINK("x"),1', "No summarizing"]
    table = {row[0]: row[1:] for row in rows}
    assert table["Summarizer calls"] == ["9", "48", "0"]
    assert int(table["Least headroom, tokens (estimate)"][0]) < 0


def test_a_change_in_a_share_is_the_difference_of_the_figures_shown():
    assert cell(0.515, 0.624, percent, True)[1:] == ("52%", "−10 points", "worse")
    assert cell(0.521, 0.524, percent, True)[1:] == ("52%", "", "")
