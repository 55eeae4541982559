import json

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from dashboard.models import ApiToken, Chain, Flow, Message
from dashboard.storage.loading import load_flow
from tests.harness.data import as_lines, history_of, original, say, simple_chain
from tests.summarizer.intake.test_formats import OPENAI
from tests.support.pages import words

MESSAGES = "/api/flows/f/chains/c/messages"


@pytest.fixture
def api(client):
    secret = client.post("/stream/", {"name": "test"}).context["secret"]
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {secret}"})


def append(api, position, body, query=""):
    data = body if isinstance(body, bytes) else json.dumps(body)
    return api.post(
        f"{MESSAGES}?position={position}{query}", data, "application/x-www-form-urlencoded"
    )


def history():
    return load_flow(Flow.objects.get()).chains[0].history


def test_a_flow_is_created_once_and_opens_with_its_window(api, client):
    fields = {"name": "Nightly", "window": 32768, "guard": True}
    statuses = [api.put("/api/flows/f", fields, "application/json").status_code for _ in range(2)]
    assert statuses == [201, 200]
    assert "no chains yet" in words(client.get(Flow.objects.get().get_absolute_url()))
    append(api, 0, simple_chain("a"), "&agent=coder")
    found = api.get("/api/flows/f").json()
    assert found["chains"] == [{"key": "c", "agent": "coder", "next_position": 4}]
    assert "So far, all 2 calls fit a window of 32K with the guard" in words(
        client.get(found["url"])
    )


@pytest.mark.parametrize("spell", [list, as_lines, lambda messages: {"messages": messages}])
def test_json_or_json_lines(api, spell):
    assert append(api, 0, spell(original("flow1-pentester-task2"))).status_code == 200
    assert history().size == 180507


def test_one_message_at_a_time_gives_the_same_history_as_a_file(api):
    for position, message in enumerate(OPENAI):
        assert append(api, position, message).json()["next_position"] == position + 1
    assert [turn.size for turn in history().turns] == [34, 4]


def test_a_result_sent_alone_finds_its_call_however_its_role_is_spelled(api):
    for position, message in enumerate(OPENAI):
        append(api, position, message | {"role": f" {message['role'].upper()} "})
    assert [turn.size for turn in history().turns] == [34, 4]


def test_a_call_that_awaits_its_result_is_no_fault(api):
    append(api, 0, simple_chain("a")[:3])
    assert history().size == history_of(simple_chain("a")[:3], running=True).size == 31


def test_a_retry_never_duplicates(api):
    messages = simple_chain("a", "b")
    added = [
        append(api, at, messages[at:stop]).json()["added"] for at, stop in [(0, 4), (0, 4), (2, 6)]
    ]
    assert (added, Message.objects.count()) == ([4, 0, 2], 6)


@pytest.mark.parametrize(("position", "cause"), [(5, "gap"), (3, "another message")])
def test_a_gap_or_a_different_message_is_refused(api, position, cause):
    append(api, 0, simple_chain("a"))
    response = append(api, position, [say("human", "x"), say("ai", "y")])
    assert (response.status_code, response.json()["next_position"]) == (409, 4)
    assert cause in response.json()["error"]
    assert Message.objects.count() == 4


@pytest.mark.parametrize(
    ("position", "body", "query", "cause"),
    [
        ("", simple_chain(), "", "?position="),
        (0, b"{oops, not JSON at all}", "", "not valid JSON"),
        (0, b"", "", "no messages"),
        (0, [say("human", "a"), say("system", "b")], "", "Message 2"),
        (0, simple_chain(), "&agent=boss", "must be one of"),
    ],
)
def test_a_bad_append_stores_nothing(api, position, body, query, cause):
    response = append(api, position, body, query)
    assert (response.status_code, Flow.objects.count()) == (400, 0)
    assert cause in response.json()["error"]


def test_an_append_reads_no_earlier_message(api):
    append(api, 0, simple_chain(*"abcdef"))
    with CaptureQueriesContext(connection) as queries:
        append(api, 14, [say("ai", "done")])
    (query,) = (query["sql"] for query in queries if "dashboard_message" in query["sql"])
    assert query.startswith("1 times: INSERT INTO dashboard_message")


def test_a_token_is_needed_is_stored_hashed_and_can_be_revoked(api, client):
    assert append(client, 0, simple_chain()).status_code == 401
    assert append(api, 0, simple_chain()).status_code == 200
    assert "ct_" not in str(ApiToken.objects.values()) + client.get("/stream/").text
    client.post(f"/stream/tokens/{ApiToken.objects.get().pk}/revoke/")
    assert append(api, 2, [say("ai", "a")]).status_code == 401


def put(api, **fields):
    return api.put("/api/flows/f", fields, "application/json")


def test_system_and_tools_beside_the_messages_count(api):
    tools = [{"name": "terminal", "description": "é"}]
    body = {"system": "Be brief.", "tools": tools, "messages": [say("human", "Hi")]}
    assert [append(api, 0, body).json()["added"] for _ in range(2)] == [2, 0]
    assert append(api, 2, body | {"messages": [say("ai", "Hello")]}).json()["next_position"] == 3
    assert (history().system_size, Chain.objects.get().tool_bytes) == (9, 40)
    assert append(api, 3, body | {"system": "Be long."}).status_code == 409
    append(api, 0, body | {"tools": []})
    assert Chain.objects.get().tool_bytes == 0


@pytest.mark.parametrize(
    ("beside", "cause"), [({"tools": "all"}, "“tools” must"), ({"system": "b"}, "prompt once")]
)
def test_a_system_or_tools_that_cannot_be_honoured_is_refused(api, beside, cause):
    assert cause in append(api, 0, {"messages": simple_chain(), **beside}).json()["error"]


@pytest.mark.parametrize(
    ("requests", "provider", "model"),
    [
        ([{"model": "gpt-5-mini"}], "openai", "gpt-5-mini"),
        ([{"model": "openai/gpt-4o"}], "openai", "gpt-4o"),
        ([{"provider": "OpenAI", "model": "openai/GPT-4o"}], "openai", "gpt-4o"),
        ([{"model": "Qwen/Qwen3-32B"}], "", "Qwen/Qwen3-32B"),
        ([{"provider": "custom", "model": "gpt-4o"}], "custom", "gpt-4o"),
        ([{"provider": "custom"}, {"model": "gpt-4o"}], "custom", "gpt-4o"),
        ([{"model": "gemini-2.5-pro"}, {"model": "gpt-4o"}], "openai", "gpt-4o"),
    ],
)
def test_a_model_is_found_without_its_provider(api, requests, provider, model):
    for fields in requests:
        put(api, **fields, window="32K")
    assert Flow.objects.values_list("provider", "model", "window").get() == (provider, model, 32768)


@pytest.mark.parametrize("field", ["name", "provider", "model", "window", "guard"])
@pytest.mark.parametrize("value", [{"a": 1}, ["a"], {}])
def test_an_object_is_no_name(api, field, value):
    assert f"“{field}” must be" in put(api, **{field: value}).json()["error"]
    assert not Flow.objects.exists()


def test_the_list_has_every_flow_with_its_chains(api, client, flow):
    append(api, 0, simple_chain("a", "b"), "&agent=coder")
    uploaded, streamed = api.get("/api/flows").json()["flows"]
    assert (uploaded["name"], client.get(uploaded["url"]).status_code) == (flow.name, 200)
    assert (streamed["name"], streamed["chains"]) == ("f", [{"agent": "coder", "turns": 2}])
    assert client.get("/api/flows").status_code == 401
