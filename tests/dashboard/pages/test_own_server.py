"""Counting on the operator's server and trying a verdict there, against a stand-in for vLLM."""

import pytest

from dashboard.models import ApiToken, DerivedValue, Job, Tokenizer
from tests.support.chats import TOOLS, chat_with_tools
from tests.support.jobs import work
from tests.support.pages import flow_of, install, installed, notices, words
from tests.support.vllm import all_sent, as_vllm

SECRET = "hunter2-of-the-lab"
CHAT = [*chat_with_tools(2), {"role": "user", "content": f"Log in with {SECRET}."}]


@pytest.fixture
def flow(client, stand_in):
    as_vllm(stand_in)
    install({"lab": {"window": 100_000, "server": "vllm"}}, model="own/lab")
    return flow_of(client, {"messages": CHAT, "tools": TOOLS})


def done(client, address, stand_in, **fields):
    started = client.post(address, {"url": stand_in.url, **fields})
    work()
    return client.get(started.url, follow=True)


def source_in(page):
    return page.context["analysis"].chains[0].setup.serving.estimator.source


def test_nothing_is_sent_before_they_have_seen_where_it_goes(client, url, stand_in):
    assert "Let your server count them" in words(client.get(url))
    assert f"sends the text of {len(CHAT)} messages" in words(client.get(f"{url}count/"))
    assert "nothing of your flow is sent" in words(client.get(f"{url}try/"))
    assert "Give an address" in words(client.post(f"{url}count/", {"url": "gpu"}))
    assert not stand_in.requests
    assert not Job.objects.exists()


def test_a_text_is_counted_once_and_the_key_is_not_kept(client, url, stand_in):
    page = done(client, f"{url}count/", stand_in, api_key="sk-1")
    assert source_in(page) == "server"
    assert page.context["analysis"].chains[0].chain.history.schema_counts.tokens == 50 * len(TOOLS)
    assert stand_in.requests[-1][0]["Authorization"] == "Bearer sk-1"
    assert Job.objects.get().api_key == ""
    assert SECRET in all_sent(stand_in)

    stand_in.requests.clear()
    assert source_in(done(client, f"{url}count/", stand_in)) == "server"
    assert SECRET not in all_sent(stand_in)


def test_counts_do_not_hold_for_another_model(client, url, stand_in):
    done(client, f"{url}count/", stand_in)
    query = {"tokenizer": Tokenizer.objects.get().pk, "model": "other", "window": "64K"}
    assert source_in(client.get(url, query)) == "general"


def test_a_flow_that_has_grown_is_estimated_until_it_is_counted_again(client, flow, stand_in):
    def append(position, messages):
        address = f"/api/flows/f/chains/c/messages?position={position}"
        body = {"messages": messages, "tools": TOOLS}
        headers = {"Authorization": f"Bearer {token}"}
        return client.post(address, body, "application/json", headers=headers).json()["url"]

    token = ApiToken.issue("lab")
    url = append(0, CHAT[:-1])
    assert source_in(done(client, f"{url}count/", stand_in)) == "server"
    append(len(CHAT) - 1, CHAT[-1:])
    page = client.get(url, {"tokenizer": Tokenizer.objects.get().pk})
    assert source_in(page) == "general"
    assert "has not counted all of this flow" in words(page)
    assert SECRET not in all_sent(stand_in)
    assert source_in(done(client, f"{url}count/", stand_in)) == "server"


def test_a_server_that_counts_differently_replaces_its_old_counts(client, url, stand_in):
    done(client, f"{url}count/", stand_in)
    old, count = Tokenizer.objects.get(), stand_in.routes["/tokenize"]
    stand_in.routes["/tokenize"] = lambda request: {"count": 2 * count(request)["count"]}
    done(client, f"{url}count/", stand_in)
    assert Tokenizer.objects.get().digest != old.digest
    assert not DerivedValue.objects.filter(kind=old.digest).exists()


@pytest.mark.parametrize(
    ("routes", "message"),
    [
        ({"/tokenize": (404, "", {})}, "/tokenize answered 404"),
        ({"/v1/models": {"data": [{"id": "lab"}]}}, "has no route that counts"),
        ({"/v1/models": {"data": [{"id": "other", "owned_by": "vllm"}]}}, "has no model “lab”"),
    ],
)
def test_a_server_that_cannot_count_gets_no_text(client, url, stand_in, routes, message):
    stand_in.routes |= routes
    assert message in words(done(client, f"{url}count/", stand_in))
    assert SECRET not in all_sent(stand_in)


def test_the_trial_has_the_judged_size_and_max_tokens_and_none_of_the_flows_text(
    client, url, stand_in
):
    page = done(client, f"{url}try/?max_tokens.all=3000", stand_in)
    assert "took the request" in words(page)
    (request,) = [body for _, body in stand_in.requests if body and "stop" in body]
    assert request["max_tokens"] == 3000
    assert page.context["observed"].tokens == client.get(url).context["analysis"].peak_tokens
    assert "shop.lab" not in all_sent(stand_in)


def test_a_window_that_is_not_deployed_yet_leaves_the_installation_alone(client, url, stand_in):
    page = done(client, f"{url}try/?window=256K&max_tokens.all=120000", stand_in)
    assert "refused the request" in words(page)
    assert page.context["corrections"] == [("Window of lab", "100,000")]
    assert installed().own_models["lab"].window == 100_000


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((500, {"error": {"message": "CUDA is broken"}}, {}), "does not tell whether"),
        (
            (500, {"error": {"message": "Context size has been exceeded."}}, {}),
            "sharing its window",
        ),
        ({"choices": []}, "did not say how many tokens"),
    ],
)
def test_a_trial_that_proves_nothing_says_so(client, url, stand_in, answer, message):
    stand_in.routes["/v1/chat/completions"] = answer
    assert message in words(done(client, f"{url}try/", stand_in))


def test_the_trial_goes_to_no_provider(client, url, stand_in):
    stand_in.routes["/v1/models"] = {"data": [{"id": "lab"}]}
    assert "may pass the request on" in words(done(client, f"{url}try/", stand_in))
    assert not any(body for _, body in stand_in.requests)
    refused = client.post(f"{url}try/?model=anthropic", {"url": stand_in.url})
    assert "no model of your own" in notices(refused)
