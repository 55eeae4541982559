import re
import sqlite3
import threading
from contextlib import closing

import pytest
from django.db import OperationalError

from dashboard.models import Flow
from dashboard.monitoring import judging
from dashboard.pages.home import list as listing
from dashboard.storage import stamps
from dashboard.storage.loading import load_flow
from tests.harness.data import simple_chain
from tests.harness.recorded import DIED
from tests.support.listing import export_of
from tests.support.pages import HTMX, flow_of, install, notices, upload, words

FITS = "Fits so far"  # these flows end in a tool result


@pytest.fixture
def flows(client, monkeypatch):
    monkeypatch.setattr(listing, "_AT_ONCE_SECONDS", 60)
    upload(client, export_of([800, 400_000, 8000]))
    install(window="64K")
    return [*Flow.objects.order_by("pk")]


def listed(client, query=""):
    return client.get(f"/?{query}", headers=HTMX)


def numbers(response):
    return [int(number) for number in re.findall(r">\s*Flow (\d+)\s*</a>", response.text)]


def verdicts(response):
    badges = re.findall(r'verdict-column">\s*<a class="badge [^>]*>([^<]+)', response.text)
    return [badge.strip() for badge in badges]


def test_the_empty_page_shows_the_ways_in(client):
    page = words(client.get("/"))
    assert "docker exec pgvector pg_dump" in page
    assert "No flow yet?" in page


def test_the_sample_is_lifelike_and_loads_once(client, sample):
    client.post("/sample/")
    assert Flow.objects.count() == 1
    chains = load_flow(sample).chains
    turns = [turn for chain in chains for turn in chain.history.turns]
    assert {"primary_agent", "pentester", "coder", "assistant"} <= {chain.agent for chain in chains}
    assert 280 < len(turns) < 320
    assert sum(turn.size > 32768 for turn in turns) == 1


def test_a_line_says_what_its_workbench_says(client, flows):
    install(window="64K", server="ollama")
    response = listed(client)
    assert verdicts(response) == [FITS, "2 calls do not fit", FITS]
    link = f"{flows[1].get_absolute_url()}?preset=installation"
    assert link in response.text
    analysis = client.get(link).context["analysis"]
    cost = f"No price: {analysis.total_cost}"
    said = f"2 calls do not fit {analysis.peak_tokens:,} {cost} 2026-03-01 12:02 lab"
    assert said in words(response)


def test_a_flow_that_died_is_among_the_bad_even_once_it_fits_the_installation(client):
    upload(client, DIED.read_bytes())
    assert "Review of the staging hosts Died 2 calls do not fit" in words(listed(client, "wait=1"))
    install({"Qwen/Qwen3-32B": 131072}, model__all="Qwen/Qwen3-32B")
    assert "staging hosts Died Fits so far" in words(listed(client, "verdict=bad&wait=1"))


def test_the_filter_matches_a_number_whole_and_folds_any_letter(client):
    upload(client, export_of([800] * 13, model="qwen3-32b"))
    Flow.objects.filter(pentagi_id=1).update(name="PRÜFUNG")
    assert numbers(listed(client, "q=Flow+3")) == [3]
    assert "PRÜFUNG" in listed(client, "q=prüf").text
    assert len(numbers(listed(client, "q=QWEN"))) == 12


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
        ("q=flow+2", [2]),
        ("q=%00none", []),
        ("sort=x&verdict=x&page=x", [3, 2, 1]),
    ],
)
def test_it_sorts_and_filters(client, flows, query, expected):
    assert numbers(listed(client, f"{query}")) == expected


def test_select_all_takes_every_page_of_what_matches(client, flows, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 1)
    response = listed(client, "verdict=good&page=2")
    assert numbers(response) == [1]
    ids = re.search(r'id="all-flows"[^>]* value="([^"]+)"', response.text)[1]
    assert ids == f"{flows[0].pk},{flows[2].pk}"
    for tab in ("compare", "recommend"):
        opened = client.get(f"/flows/selected/?to={tab}&flow={ids}")
        assert opened.url == f"{flows[0].get_absolute_url()}{tab}/?flow={ids}&preset=installation"


@pytest.mark.parametrize(
    ("query", "said"),
    [("", "Tick at least one"), ("flow=1-501", "at most 500 flows")],
)
def test_a_selection_that_cannot_be_opened_says_why(client, flows, query, said):
    response = client.get(f"/flows/selected/?q=lab&{query}")
    assert said in notices(response)
    assert "q=lab" in response.url


def test_a_line_is_kept_until_its_flow_the_installation_or_the_program_changes(
    client, flows, monkeypatch
):
    install()
    assert verdicts(listed(client)) == ["Window unknown"] * 3
    assert "Your installation lacks a window" in words(listed(client))
    install({"lab": 2**20}, model="own/lab")
    assert verdicts(listed(client)) == [FITS] * 3
    Flow.objects.update(listed=Flow.objects.first().listed | {"brief": "Kept"})
    flows[0].touch()
    assert verdicts(listed(client)) == ["Kept", "Kept", FITS]
    monkeypatch.setattr(stamps, "_program", lambda: "another")
    assert verdicts(listed(client)) == [FITS] * 3


def test_verdicts_that_would_hold_up_the_page_come_after_it(client, flows, monkeypatch):
    monkeypatch.setattr(listing, "_AT_ONCE_TURNS", 0)
    first = listed(client, "verdict=bad")
    assert "0 of 3 flows replayed, so the list is not final" in words(first)
    assert "No flow matches" not in words(first)
    assert 'hx-get="/?verdict=bad&amp;wait=1"' in first.text
    assert numbers(listed(client, "verdict=bad&wait=1")) == [2]


def test_lines_that_cannot_be_kept_are_shown_and_not_asked_for_again(client, flows, monkeypatch):
    def full(*_):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(judging.alerts, "record", full)
    monkeypatch.setattr(listing, "_LATER_SECONDS", 0)
    response = listed(client, "wait=1")
    assert verdicts(response) == [FITS]
    assert "cannot be kept" in words(response)
    assert 'hx-trigger="load' not in response.text


def test_a_database_that_is_busy_for_a_moment_does_not_stop_the_list(sqlite_server):
    sqlite_server.upload(export_of([800] * 30))
    (path,) = sqlite_server.folder.glob("*.sqlite3")
    with closing(sqlite3.connect(path, timeout=60, check_same_thread=False)) as other:
        other.executescript("UPDATE dashboard_flow SET listed_revision = NULL; BEGIN IMMEDIATE")
        assert 'hx-trigger="load' in sqlite_server.http.get("/").text
        release = threading.Timer(listing._LATER_SECONDS + 0.5, other.rollback)
        release.start()
        later = sqlite_server.http.get("/?wait=1").raise_for_status()
        release.join()
    assert "cannot be kept" not in later.text


def test_an_agent_that_was_not_chosen_overwrites_none(client):
    flow = flow_of(client, simple_chain("a"), agent="coder")
    assert re.search(r'aria-label="Agent">\s*<option value="">', client.get("/").text)
    upload(client, simple_chain("a", "b"), agent="")
    assert [(chain.agent, chain.turns) for chain in flow.chains.all()] == [("coder", 2)]
