"""“Try it on my server”, against servers that are what the installation says, and that are not."""

import pytest

from summarizer.deployment.servers import SERVERS
from tests.support.chats import TOOLS, chat_with_tools
from tests.support.jobs import work
from tests.support.pages import flow_of, install, installed, words


@pytest.fixture
def tried(client):
    """Tries a flow whose tightest call has about 1,500 tokens, and returns the result's page."""
    flow = flow_of(client, {"messages": chat_with_tools(3), "tools": TOOLS})

    def try_on(url, **served):
        install({"smol": served}, model="own/smol")
        started = client.post(f"{flow.get_absolute_url()}try/", {"url": url})
        assert work().error == ""
        return client.get(started.url)

    return try_on


def corrected(client, page):
    client.post(f"/jobs/{page.context['job'].pk}/correct/")
    model = installed().own_models["smol"]
    return model.server, model.window


def test_llama_cpp_takes_a_request_of_just_the_judged_size(roomy, tried):
    page = tried(roomy, window=8192, server="llama.cpp")
    assert "took the request, and read all of it" in words(page)
    assert page.context["observed"].read_tokens == page.context["trial"].tokens
    assert page.context["trial"].max_tokens == 16384
    assert not page.context["corrections"]


def test_a_refusal_corrects_the_window_once_they_agree(client, real_servers, tried):
    with real_servers.llama_cpp(SERVERS["llama.cpp"].flag.format(512)) as url:
        page = tried(url, window=8192, server="llama.cpp")
    assert "refused the request" in words(page)
    assert "Chaintune expected otherwise" in words(page)
    assert installed().own_models["smol"].window == 8192
    assert corrected(client, page) == ("llama.cpp", 512)


def test_a_request_that_should_have_been_refused_corrects_the_kind(client, roomy, tried):
    page = tried(roomy, window=8192, server="vllm")
    assert (page.context["expected"], page.context["observed"].outcome) == ("refused", "took")
    assert corrected(client, page) == ("llama.cpp", 8192)


@pytest.mark.parametrize(("window", "outcome"), [(512, "cut"), (4096, "took")])
def test_ollamas_silent_cut_is_seen(client, real_servers, tried, window, outcome):
    with real_servers.ollama(SERVERS["ollama"].flag.format(window)) as url:
        page = tried(url, window=4096, server="ollama")
    assert page.context["observed"].outcome == outcome
    assert corrected(client, page) == ("ollama", window)
