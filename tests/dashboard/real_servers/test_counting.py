"""Our count of each request against the server's bill, and our verdict against what it does."""

import pytest

from summarizer.deployment.servers import SERVERS
from tests.harness.model_servers.running import chat
from tests.support.chats import TOOLS, chat_with_tools, requests_in
from tests.support.jobs import work
from tests.support.pages import flow_of, words


def billed(url, messages):
    return chat(url, messages, tools=TOOLS).json()["usage"]["prompt_tokens"]


def only_chain(report):
    (chain,) = report["chains"]
    return chain


def counted_in(report):
    chain = only_chain(report)
    return [call["tokens"] for call in [*chain["calls"], chain["next_call"]]]


def with_reasoning(messages):
    thought = {"reasoning_content": "The banner at 192.0.2.10:22 needs a second look. " * 3}
    return [message | thought if "tool_calls" in message else message for message in messages]


@pytest.mark.parametrize(
    ("messages", "options"),
    [
        (chat_with_tools(8), []),
        (chat_with_tools(4, seed=1)[1:], []),
        (chat_with_tools(2, seed=2, sections=3), ["--agent", "assistant"]),
        (with_reasoning(chat_with_tools(4, seed=3)), ["--reasoning"]),
    ],
    ids=["agent", "no system prompt", "three requests", "reasoning"],
)
def test_each_request_is_counted_within_one_percent_of_the_bill(roomy, replayed, messages, options):
    report = replayed(roomy, messages, *options)
    bills = [billed(roomy, request) for request in requests_in(messages)]
    assumed = only_chain(report)["assumptions"]
    assert assumed["tokens"] == "server"
    assert counted_in(report) == pytest.approx(bills, rel=0.01)
    assert max(counted_in(report)) == pytest.approx(max(bills), rel=assumed["token_error"])
    assert assumed["token_error"] < 0.015


def test_a_message_that_the_template_rejects_is_counted_as_plain_text(roomy, replayed):
    messages = chat_with_tools(1)
    whole = counted_in(replayed(roomy, messages))
    messages[2]["tool_calls"][0]["function"]["arguments"] += "\ud83d is no JSON"
    assert counted_in(replayed(roomy, messages)) == pytest.approx(whole, rel=0.05)


@pytest.mark.parametrize("window", [1536, 2560])
def test_the_verdict_is_what_the_server_does_just_above_and_below_the_peak(
    real_servers, roomy, replayed, window
):
    start = chat_with_tools(window // 768, seed=window)
    short_of_window = window - billed(roomy, start)
    with real_servers.llama_cpp(SERVERS["llama.cpp"].flag.format(window)) as url:
        for over in (-25, -1, 0, 25):
            last = start[-1] | {"content": " the" * (short_of_window + over) + start[-1]["content"]}
            messages = [*start[:-1], last]
            is_taken = chat(url, messages, tools=TOOLS).status_code == 200
            # llama.cpp takes any prompt that leaves one token for the answer.
            report = replayed(url, messages, "--reserve-tokens", 1)
            assert report["fits"] == is_taken == (over < 0)
            assert report["state"] == {-25: "fits", 25: "fails"}.get(over, "close")


def test_the_workbench_shows_the_servers_count_after_one_job(client, roomy):
    messages = chat_with_tools(4)
    flow = flow_of(client, {"messages": messages, "tools": TOOLS})
    client.post("/installation/server/", {"url": roomy})
    assert f'value="{roomy}"' in client.get(f"{flow.get_absolute_url()}count/").text
    started = client.post(f"{flow.get_absolute_url()}count/", {"url": roomy})
    assert work().error == ""
    page = client.get(started.url, follow=True)
    assert "counted by your server" in words(page)
    assert page.context["analysis"].peak_tokens == billed(roomy, messages)
