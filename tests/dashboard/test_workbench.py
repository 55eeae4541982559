import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard.models import Chain, DerivedValue, Flow, Message, OwnModel
from harness.data import as_lines, export_rows, original, say, simple_chain
from tests.support.pages import HTMX, figures, flow_of, words

LAST = "SUMMARIZER_LAST_SEC_BYTES"


def test_the_verdict_and_the_worst_chain_first(client):
    flow = flow_of(client, simple_chain("a"), original("flow2-assistant"), agent="assistant")
    response = client.get(flow.get_absolute_url(), {"window": "32K"})
    assert "31 of 45 calls do not fit a window of 32K with no guard" in words(response)
    assert response.context["selected"].chain.label == "chain1"


def test_the_state_is_the_shortest_url(client, url):
    query = {"model": "", "window": "32,768", LAST: "30000", "SUMMARIZER_MAX_BP_BYTES": "16384"}
    state = client.get(url, query | {"restore": "false"}).context["state"]
    assert state.link() == f"{url}?window=32768&{LAST}=30000&restore=false"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({LAST: "50KB"}, "Write 51200."),
        ({"window": "big"}, "such as 32768 or 32K"),
        ({"model": "openai/gpt5"}, "Did you mean openai/gpt-5?"),
        ({"bytes_per_token": "nan"}, "Enter a number."),
        ({"summary_bytes": "0"}, "greater than or equal to 1"),
        ({"tokenizer": "9" * 30}, "has been removed"),
        ({"also": "nope\0"}, "No model has that name"),
    ],
)
def test_a_bad_value_gets_a_message_and_no_new_charts(client, url, query, message):
    update, page = client.get(url, query, headers=HTMX), client.get(url, query)
    assert message in words(update)
    assert not figures(update)
    assert message in words(page)
    assert figures(page)


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ({LAST: "500"}, "Outside the installer's range of 1024 to 1048576"),
        ({f"ASSISTANT_{LAST}": "0"}, "takes the agents' default, 51200"),
        ({"SUMMARIZER_PRESERVE_LAST": "false"}, "No effect while SUMMARIZER_PRESERVE_LAST is off"),
        ({"SUMMARIZER_USE_QA": "false"}, "No effect while SUMMARIZER_USE_QA is off"),
        ({"summary_bytes": "900"}, "900, typed."),
    ],
)
def test_an_unusual_value_is_taken_with_a_note(client, url, query, note):
    update = client.get(url, query, headers=HTMX)
    assert note in words(update)
    assert figures(update)


def test_a_replay_loads_no_text(client, url):
    with CaptureQueriesContext(connection) as queries:
        client.get(url, {LAST: "30000"})
    assert not [query for query in queries if '"body"' in query["sql"]]


def test_an_export_brings_measured_assumptions_and_its_lower_bound(client):
    page = words(client.get(flow_of(client, as_lines(export_rows(1))).get_absolute_url()))
    assert "3.1, measured." in page
    assert "lower bound, since part of the history is missing: Coder, task 1" in page


def lineup_of(client, flow):
    return client.get(flow.get_absolute_url()).context["state"].scenario.lineup.label


def test_the_flows_own_model_is_preselected_but_never_for_a_custom_endpoint(client):
    rows = [row | {"model": "gpt-5", "model_provider": "openai"} for row in export_rows(2)]
    flow = flow_of(client, as_lines(rows))
    assert lineup_of(client, flow) == "openai/gpt-5"
    Flow.objects.update(provider="custom")
    assert lineup_of(client, flow) == "no window"
    OwnModel.objects.create(name="gpt-5", window=9000)
    assert lineup_of(client, flow) == "gpt-5"


def test_an_unknown_models_window_is_asked_once_and_remembered(client):
    first, second = (flow_of(client, as_lines(export_rows(n))) for n in (2, 3))
    assert "This flow ran on qwen3-32b" in words(client.get(first.get_absolute_url()))
    client.post(f"{first.get_absolute_url()}window/", {"window": "40K", "guard": "on"})
    assert [lineup_of(client, each) for each in (first, second)] == ["40K, with guard"] * 2
    client.post(f"{first.get_absolute_url()}delete/")
    assert lineup_of(client, second) == "40K, with guard"


def test_a_model_is_found_without_its_provider(client, url):
    state = client.get(url, {"model": "GPT-5-mini", "also": "gpt-4o"}).context["state"]
    assert state.link() == f"{url}?model=openai/gpt-5-mini&also=openai/gpt-4o"


def test_settings_carry_over_to_another_flow_and_its_chain_and_call_do_not(client, flow, url):
    other = flow_of(client, simple_chain("a"), names=["other"]).get_absolute_url()
    query = f"{LAST}=30000&chain={flow.chains.get().pk}&call=9"
    assert f'href="{other}?{LAST}=30000' in client.get(f"{url}?{query}").text
    assert client.get(f"{other}?{query}").context["state"].link() == f"{other}?{LAST}=30000"


def test_changing_the_agent_changes_which_settings_apply(client, flow, url):
    client.post(f"{url}chains/{flow.chains.get().pk}/agent/", {"agent": "assistant"})
    assert client.get(url).context["selected"].setup.plan.settings.last_sec_bytes == 76800


def test_rename_and_delete(client, flow, url):
    client.post(f"{url}rename/", {"name": "Staging"})
    assert Flow.objects.get().name == "Staging"
    client.get(f"{url}recall/")
    assert DerivedValue.objects.exists()
    client.post(f"{url}delete/")
    assert not any(model.objects.exists() for model in (Flow, Chain, Message, DerivedValue))
    assert client.get(url).status_code == 404


def test_the_inspector_shows_a_call_and_what_each_summary_replaced(client):
    flow = flow_of(client, simple_chain("22/tcp " + "x" * 20_000, "second", "third"))
    url = flow.get_absolute_url()
    assert "Summary of turn 1 oversized results" in words(client.get(f"{url}call/?call=3"))
    assert "Summary" not in words(client.get(f"{url}call/?call=2"))
    summary = words(client.get(f"{url}text/summary/0/"))
    assert "Made by oversized results, before call 3" in summary
    assert "Turn 1 terminal" in summary
    assert "port 22" in summary
    assert "second" in words(client.get(f"{url}text/turn/1/"))
    assert client.get(f"{url}text/turn/9/").status_code == 404


def test_a_long_text_is_shortened_until_asked_for(client):
    url = flow_of(client, simple_chain("x" * 150_000 + "END")).get_absolute_url()
    assert "END" not in client.get(f"{url}text/turn/0/").text
    assert "END" in client.get(f"{url}text/turn/0/?whole").text


@pytest.mark.parametrize("messages", [[say("system", "s")], [say("human", ""), say("ai", "")]])
@pytest.mark.parametrize(
    "page", ["", "call/", "recall/", "env/", "compare/", "compare.csv", "run/"]
)
def test_a_chain_with_next_to_nothing_in_it_breaks_no_page(client, messages, page):
    url = flow_of(client, messages).get_absolute_url()
    assert client.get(url + page, {"model": "anthropic", "call": "99"}).status_code == 200
