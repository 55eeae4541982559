import re
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from dashboard.models import Flow, FlowLine, RememberedWindow, SavedPreset
from dashboard.pages.home import list as listing
from dashboard.storage import listed_verdicts as lines
from dashboard.storage.loading import load_chains
from summarizer.pentagi.settings import DEFAULT_PRESET
from tests.harness.data import simple_chain
from tests.support.listing import export_of
from tests.support.pages import HTMX, flow_of, notices, upload, words

FITS = "Fits so far"  # these flows end in a tool result


@pytest.fixture
def flows(client, monkeypatch):
    monkeypatch.setattr(listing, "_AT_ONCE_SECONDS", 60)
    upload(client, export_of([800, 400_000, 8000]))
    return [*Flow.objects.order_by("pk")]


def listed(client, query=""):
    return client.get(f"/?{query}", headers=HTMX)


def numbers(response):
    return [int(each) for each in re.findall(r">Flow (\d+)</a>", response.text)]


def verdicts(response):
    return re.findall(r'verdict-column"><span class="badge \w+">([^<]+)', response.text)


def test_the_empty_page_shows_the_ways_in(client):
    page = words(client.get("/"))
    assert "No flows yet" in page
    assert "docker exec pgvector psql -U postgres -d pentagidb -At" in page


def test_the_sample_is_lifelike_and_loads_once(client, sample):
    client.post("/sample/")
    assert Flow.objects.count() == 1
    chains = load_chains(sample)
    turns = [turn for chain in chains for turn in chain.history.turns]
    assert {"primary_agent", "pentester", "coder", "assistant"} <= {chain.agent for chain in chains}
    assert 280 < len(turns) < 320
    assert sum(turn.size > 32768 for turn in turns) == 1


def test_a_line_says_what_its_workbench_says(client, flows):
    response = listed(client, "window=64K&server=ollama")
    assert verdicts(response) == [FITS, "2 do not fit", FITS]
    link = f"{flows[1].get_absolute_url()}?window=65536&server=ollama"
    assert link.replace("&", "&amp;") in response.text
    analysis = client.get(link).context["analysis"]
    said = f"2 do not fit {analysis.peak_tokens:,} {analysis.total_cost} 2026-03-01 12:02 lab 1"
    assert said in words(response)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", [3, 2, 1]),
        ("sort=ran", [1, 2, 3]),
        ("sort=-peak", [2, 3, 1]),
        ("sort=cost", [1, 3, 2]),
        ("sort=verdict", [2, 3, 1]),
        ("sort=-name", [3, 2, 1]),
        ("verdict=bad", [2]),
        ("verdict=good&sort=peak", [1, 3]),
        ("q=LAB+2", [2]),
        ("q=%00none", []),
        ("sort=x&verdict=x&page=x", [3, 2, 1]),
    ],
)
def test_it_sorts_and_filters(client, flows, query, expected):
    assert numbers(listed(client, f"window=64K&{query}")) == expected


def test_select_all_takes_every_page_of_what_matches(client, flows, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 1)
    response = listed(client, "window=64K&verdict=good&page=2")
    assert numbers(response) == [1]
    ids = re.search(r'id="all-flows"[^>]* value="([^"]+)"', response.text)[1]
    assert ids == f"{flows[0].pk},{flows[2].pk}"
    for tab in ("compare", "recommend"):
        opened = client.get(f"/flows/selected/?to={tab}&window=64K&flow={ids}")
        assert opened.url == f"{flows[0].get_absolute_url()}{tab}/?window=65536&flow={ids}"


@pytest.mark.parametrize(
    ("query", "said"),
    [("", "Tick at least one"), ("flow=1-501", "at most 500 flows"), ("window=x", "Window: Give")],
)
def test_a_selection_that_cannot_be_opened_says_why(client, flows, query, said):
    response = client.get(f"/flows/selected/?q=lab&{query}")
    assert said in notices(response)
    assert "q=lab" in response.url


@pytest.mark.parametrize("query", ["window=much", "model=qwen3:32b", "preset=999999"])
def test_a_bad_deployment_gives_no_verdict(client, flows, query):
    response = listed(client, f"{query}&verdict=good")
    assert (numbers(response), verdicts(response)) == ([3, 2, 1], [])
    assert "error-text" in response.text


def test_a_saved_deployment_brings_its_models_and_takes_the_release(client, flows):
    values = DEFAULT_PRESET.values()
    saved = SavedPreset.objects.create(name="Lab", values=values, models_query="window=1048576")
    response = listed(client, f"preset={saved.pk}&pentagi=v2.1")
    assert verdicts(response) == [FITS] * 3
    assert "?window=1048576&amp;pentagi=v2.1" in response.text


def test_a_kept_line_is_used_until_its_flow_a_window_or_the_program_changes(
    client, flows, monkeypatch
):
    assert verdicts(listed(client)) == ["Window unknown"] * 3
    assert "Where a window is unknown" in words(listed(client))
    RememberedWindow.objects.create(model="lab", window=2**20)
    assert verdicts(listed(client)) == [FITS] * 3
    FlowLine.objects.update(brief="Kept")
    flows[0].touch()
    assert verdicts(listed(client)) == ["Kept", "Kept", FITS]
    monkeypatch.setattr(lines, "_program", lambda: "another")
    assert verdicts(listed(client)) == [FITS] * 3


def test_the_line_of_a_flow_that_has_just_grown_does_not_last(client, flows, monkeypatch):
    Flow.objects.filter(pk=flows[0].pk).update(source=Flow.Source.STREAM)
    listed(client, "window=1M")
    FlowLine.objects.update(brief="Kept")
    later = timezone.now() + timedelta(minutes=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert verdicts(listed(client, "window=1M")) == ["Kept", "Kept", FITS]


def test_only_the_latest_deployments_are_kept(client, flows):
    for window in range(1, 12):
        listed(client, f"window={window}M")
    assert FlowLine.objects.count() == 3 * lines.DEPLOYMENTS_KEPT


def test_verdicts_that_would_hold_up_the_page_come_after_it(client, flows, monkeypatch):
    monkeypatch.setattr(listing, "_AT_ONCE_TURNS", 0)
    first = listed(client, "window=64K&verdict=bad")
    assert "0 of 3 flows replayed, so the list is not final" in words(first)
    assert "No flow matches" not in words(first)
    assert 'hx-get="/?window=64K&amp;verdict=bad&amp;wait=1"' in first.text
    assert numbers(listed(client, "window=64K&verdict=bad&wait=1")) == [2]


def test_lines_that_cannot_be_kept_are_shown_and_not_asked_for_again(client, flows, monkeypatch):
    def full(*_):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(lines.Lines, "_store", full)
    monkeypatch.setattr(listing, "_LATER_SECONDS", 0)
    response = listed(client, "window=64K&wait=1")
    assert verdicts(response) == [FITS]
    assert "cannot be kept" in words(response)
    assert 'hx-trigger="load"' not in response.text


def test_the_release_is_asked_once(client, flows):
    client.post("/start/", {"pentagi": "v2.0"})
    page = client.get("/").text
    assert page.count('value="v2.0" selected') == 2
    assert f'{flows[0].get_absolute_url()}?pentagi=v2.0"' in page
    assert upload(client, simple_chain("a")).url.endswith("?pentagi=v2.0")
    listed(client, "pentagi=")
    assert "pentagi=v2.0" not in client.get("/").text


def test_an_agent_that_was_not_chosen_overwrites_none(client):
    flow = flow_of(client, simple_chain("a"), agent="coder")
    assert '<select name="agent"><option value="">' in client.get("/").text
    upload(client, simple_chain("a", "b"), agent="")
    assert [(chain.agent, chain.turns) for chain in flow.chains.all()] == [("coder", 2)]
