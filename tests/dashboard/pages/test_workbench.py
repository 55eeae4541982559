import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard.models import Chain, DerivedValue, Flow, Message
from dashboard.storage import loading
from tests.harness.data import DATA, as_lines, export_rows, original, say, simple_chain
from tests.harness.recorded import DIED, rows_path
from tests.support.pages import HTMX, figures, flow_of, install, words

LAST = "SUMMARIZER_LAST_SEC_BYTES"


def test_the_verdict_and_the_worst_chain_first(client):
    flow = flow_of(client, simple_chain("a"), original("flow2-assistant"), agent="assistant")
    query = {"window": "32K", "bytes_per_token": 3.2, "max_tokens.all": 4096}
    response = client.get(flow.get_absolute_url(), query)
    assert "31 of 46 calls do not fit a window of 32K;" in words(response)
    assert response.context["selected"].chain.label == "chain1"


def test_the_state_is_what_was_typed(client, url):
    query = {"model": "", "window": " 32K", LAST: "30000", "restore": "false", "other": "x"}
    links = client.get(url, query).context["page"].links
    assert links.to() == f"{url}?window=32K&{LAST}=30000&restore=false"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({LAST: "50KB"}, "Write 51200."),
        ({"window": "big"}, "such as 32768 or 32K"),
        ({"model": "openai/gpt5"}, "Did you mean openai/gpt-5"),
        ({"bytes_per_token": "nan"}, "a number from 0.5 to 20.0"),
        ({"summary_bytes": "0"}, "a whole number from 1 to"),
        ({"tokenizer": "9" * 30}, "has been removed"),
        ({"also": "nope\0"}, "The catalogue has no model"),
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
        ({"SUMMARIZER_PRESERVE_LAST": "false"}, "no effect while “Limit recent sections” is off"),
        ({"SUMMARIZER_USE_QA": "false"}, "no effect while “Merge old sections” is off"),
        ({"summary_bytes": "900"}, "900, typed."),
    ],
)
def test_an_unusual_value_is_taken_with_a_note(client, url, query, note):
    update = client.get(url, query, headers=HTMX)
    assert note in words(update)
    assert figures(update)


def test_a_replay_loads_no_text(client, flow, url):
    client.get(url)  # which finds its look-backs, once
    loading.forget(flow.pk)
    with CaptureQueriesContext(connection) as queries:
        response = client.get(url, {LAST: "30000"})
    assert "sections" in figures(response)
    assert [query for query in queries if '"outline"' in query["sql"]]
    assert not [query for query in queries if '"body"' in query["sql"]]


def test_an_export_brings_measured_assumptions_and_its_lower_bound(client):
    page = words(client.get(flow_of(client, as_lines(export_rows(1))).get_absolute_url()))
    assert "Tokens are fitted to the flow's own bill" in page
    assert "Part of the history is missing: Coder, task 1" in page


def lineup_of(client, flow):
    return client.get(flow.get_absolute_url()).context["analysis"].by_model.popitem()[0]


def test_the_flows_own_model_is_preselected_but_never_for_a_custom_endpoint(client):
    def ran_on(provider, flow_id):
        named = {"model": "gpt-5", "model_provider": provider}
        return flow_of(client, as_lines(row | named for row in export_rows(flow_id)))

    assert lineup_of(client, ran_on("openai", 3)) == "openai/gpt-5"
    flow = ran_on("custom", 2)
    assert lineup_of(client, flow) == "gpt-5"
    install({"gpt-5": 9000})
    assert lineup_of(client, flow) == "gpt-5 at 9,000, no guard"


def test_an_unknown_models_window_is_asked_once_and_remembered(client):
    first, second = (flow_of(client, as_lines(export_rows(n))) for n in (2, 3))
    url = first.get_absolute_url()
    assert "What window is qwen3-32b served with?" in words(client.get(url))
    assert client.post("/installation/answer/", {"window.qwen3-32b": "40K", "next": url}).url == url
    client.post(f"{url}delete/")
    assert lineup_of(client, second) == "qwen3-32b at 40K, no guard"


def test_a_flow_that_died_opens_on_what_happened_and_asks_nothing(client):
    response = client.get(flow_of(client, DIED.read_bytes()).get_absolute_url())
    page = words(response)
    said = (
        "The coder was refused: about 25,200 tokens and 8,192 of max_tokens, in a window of 32,768"
    )
    assert page.index(said) < page.index("2 of 72 calls do not fit a window of 32K")
    assert 'id="ask"' not in response.text
    sources = {
        entry.name: (entry.in_use, entry.source) for entry in response.context["picker"].main
    }
    assert sources["window"] == ("32K", "as it ran")
    assert sources["max_tokens.all"] == ("8192", "as it ran")


def test_what_happened_stays_under_other_values_and_a_short_sample_is_judged_so_far(client):
    url = flow_of(client, DIED.read_bytes()).get_absolute_url()
    response = client.get(url, {"window": "40K"})
    assert "in a window of 32,768" in words(response)
    assert response.context["report"].verdict.tone == "so-far"
    assert "a longer run would need a window of about" in words(response)


def test_each_setting_names_its_source(client):
    url = flow_of(client, rows_path("tight").read_bytes()).get_absolute_url()

    def source(**query):
        field = next(
            f for f in client.get(url, query).context["controls"].fields if f.variable.name == LAST
        )
        return field.value, field.source

    assert source() == (24576, "as it ran")
    assert source(preset="default") == (51200, "PentAGI's defaults")
    assert source(preset="default", **{LAST: 9000}) == (9000, "typed")
    install(**{LAST: 40000})
    assert (source(), source(preset="installation")) == (
        (24576, "as it ran"),
        (40000, "your installation"),
    )


def test_a_lost_look_back_leads_to_its_literal_which_shows_only_in_the_inspector(client):
    url = flow_of(client, (DATA / "cases/look-backs.jsonl").read_bytes()).get_absolute_url()
    query = {LAST: 12000, "window": "32K"}
    findings = client.get(f"{url}findings/", query)
    assert "keep 5 of 9 look-backs. They also repeat 2 tool calls" in words(findings)
    assert len(figures(findings)["look-backs"]["data"]) == 2
    (loss,) = findings.context["losses"].by_settings
    call = words(client.get(f"{url}call/", query | {"call": loss.calls[0]}))
    assert "10.202.245.79 from the result of turn 2" in call
    for page in ("", "findings/", "compare/", "compare.csv", "report.html", "report.md", "env/"):
        assert "10.202.245.79" not in client.get(url + page, query).text


def test_a_flow_opens_with_the_models_that_its_rows_name_chain_by_chain(client):
    def named(row):
        model = "gpt-4o" if row["type"] == "coder" else "gpt-5"
        return row | {"model": model, "model_provider": "openai"}

    response = client.get(flow_of(client, as_lines(map(named, export_rows(1)))).get_absolute_url())
    models = {row.sender: row.model for row in response.context["report"].agents}
    assert (models["coder"], models["pentester"]) == ("openai/gpt-4o", "openai/gpt-5")
    captions = figures(response)["headroom"]["layout"]["annotations"][:2]
    assert all("openai/" in caption["text"] for caption in captions)


def test_a_setting_that_makes_no_difference_is_dimmed_where_it_stands(client, url):
    idle = client.get(f"{url}findings/").context["idle"]
    assert "SUMMARIZER_MAX_QA_BYTES" in idle
    assert LAST not in idle
    assert "does nothing here" not in client.get(url, headers=HTMX).text
    assert "does nothing here" in client.get(f"{url}findings/", headers=HTMX).text


@pytest.mark.parametrize("action", ["rename/", "chains/{}/agent/"])
def test_a_change_to_the_flow_keeps_a_bad_value_to_be_mended(client, flow, url, action):
    path = f"{url}{action.format(flow.chains.get().pk)}?{LAST}=40KB"
    response = client.post(path, {"name": "New", "window": "32K", "agent": "coder"})
    assert f"{LAST}=40KB" in response.url


def test_a_long_outline_keeps_its_largest_turn(client):
    results = ["x" * (9000 if turn == 100 else 9) for turn in range(400)]
    url = flow_of(client, simple_chain(*results)).get_absolute_url()
    query = {"SUMMARIZER_PRESERVE_LAST": "false", "call": 400}
    shown = words(client.get(f"{url}call/", query))
    assert ("Turn 101 " in shown, "Turn 150 " in shown, "Turn 399 " in shown) == (True, False, True)
    assert "Turn 150 " in words(client.get(f"{url}call/", query | {"whole": ""}))


def test_settings_carry_over_to_another_flow_and_its_chain_and_call_do_not(client, flow, url):
    other = flow_of(client, simple_chain("a"), names=["other"]).get_absolute_url()
    query = f"{LAST}=30000&chain={flow.chains.get().pk}&call=9"
    assert f'href="{other}?{LAST}=30000' in client.get(f"{url}?{query}").text
    assert client.get(f"{other}?{query}").context["page"].links.to() == f"{other}?{LAST}=30000"


def test_changing_the_agent_changes_which_settings_apply(client, flow, url):
    client.post(f"{url}chains/{flow.chains.get().pk}/agent/", {"agent": "assistant"})
    assert client.get(url).context["selected"].setup.plan.settings.last_sec_bytes == 76800


def test_rename_and_delete(client, flow, url):
    client.post(f"{url}rename/", {"name": "Staging"})
    assert Flow.objects.get().name == "Staging"
    client.get(url)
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
    assert "second" in words(client.get(f"{url}text/turn/1/"))
    assert client.get(f"{url}text/turn/9/").status_code == 404


def test_a_long_text_is_shortened_until_asked_for(client):
    url = flow_of(client, simple_chain("x" * 150_000 + "END")).get_absolute_url()
    assert "END" not in client.get(f"{url}text/turn/0/").text
    assert "END" in client.get(f"{url}text/turn/0/?whole").text


@pytest.mark.parametrize("messages", [[say("system", "s")], [say("human", ""), say("ai", "")]])
@pytest.mark.parametrize(
    "page",
    [
        "",
        "call/",
        "findings/",
        "recommend/",
        "report.html",
        "report.md",
        "env/",
        "compare/",
        "compare.csv",
        "run/",
    ],
)
def test_a_chain_with_next_to_nothing_in_it_breaks_no_page(client, messages, page):
    url = flow_of(client, messages).get_absolute_url()
    assert client.get(url + page, {"model": "anthropic", "call": "99"}).status_code == 200
