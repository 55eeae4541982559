"""What the servers tell of their windows, what our flags do to those, and how they refuse."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from dashboard.connectors.model_servers.api import Api
from dashboard.connectors.model_servers.discovery import discover
from summarizer.deployment.servers import SERVERS
from summarizer.record.error_reading import read_failure
from summarizer.record.run_log import SHARED_CACHE
from tests.harness.model_servers import TRAINED_LENGTH
from tests.harness.model_servers.running import chat
from tests.support.pages import installed, notices

LLAMA_FLAG, OLLAMA_FLAG = SERVERS["llama.cpp"].flag, SERVERS["ollama"].flag


def said(word, times):
    return [{"role": "user", "content": f" {word}" * times}]


def served_by(url):
    return discover(Api(url)).model_for("smol")


def failure_in(answer):
    """Read an error as PentAGI would have stored it."""
    message = answer.json()["error"]["message"]
    return read_failure(f"API returned unexpected status code: {answer.status_code}: {message}")


def test_the_address_alone_gives_the_installation_its_model_kind_and_window(client, real_servers):
    with real_servers.llama_cpp("--ctx-size 5000") as url:
        told = notices(client.post("/installation/server/", {"url": url}))
    model = installed().model_of("pentester")
    assert (model.label, model.server, model.guard_window) == ("smol", "llama.cpp", None)
    assert (model.window, model.trained_length, model.parallel_slots) == (5120, TRAINED_LENGTH, 4)
    assert "Start it with --parallel 1" in told


@pytest.mark.parametrize(
    ("flags", "window", "slots"),
    [
        (LLAMA_FLAG.format(4096), 4096, None),
        ("--ctx-size 8192 --parallel 2", 4096, 2),
        (LLAMA_FLAG.format(2 * TRAINED_LENGTH), TRAINED_LENGTH, None),
    ],
)
def test_llama_cpp_serves_what_its_flags_say_up_to_the_trained_length(
    real_servers, flags, window, slots
):
    with real_servers.llama_cpp(flags) as url:
        model = served_by(url)
        refusal = failure_in(chat(url, said("the", window)))
    assert (model.window, model.parallel_slots) == (window, slots)
    assert (refusal.kind, refusal.window, refusal.server) == ("refused", window, "llama.cpp")
    assert window < refusal.tokens < window + 50


def test_the_further_flags_take_llama_cpp_past_the_trained_length(real_servers):
    window = 2 * TRAINED_LENGTH
    override = SERVERS["llama.cpp"].stretching.partition(", and ")[2]
    override = override.replace("ARCHITECTURE", "llama").replace("WINDOW", str(window))
    scaling = f"--rope-scaling yarn --rope-scale 2 --yarn-orig-ctx {TRAINED_LENGTH}"
    with real_servers.llama_cpp(f"{LLAMA_FLAG.format(window)} {scaling} {override}") as url:
        assert served_by(url).window == window


def test_two_requests_that_each_fit_are_refused_by_shared_slots_and_not_under_our_flag(
    real_servers,
):
    def two_at_once(flags):
        def ask(word):
            # Long answers keep both requests in the cache at the same time.
            return chat(url, said(word, 200), max_tokens=200, ignore_eos=True)

        with real_servers.llama_cpp(flags) as url, ThreadPoolExecutor() as pool:
            return [*pool.map(ask, ("the", "and"))]

    refused = [answer for answer in two_at_once("--ctx-size 512") if answer.status_code != 200]
    assert {failure_in(answer).cause for answer in refused} == {SHARED_CACHE}
    assert [answer.status_code for answer in two_at_once(LLAMA_FLAG.format(512))] == [200, 200]


@pytest.mark.parametrize(("asked", "window"), [(512, 512), (2 * TRAINED_LENGTH, TRAINED_LENGTH)])
def test_ollama_tells_its_window_once_the_model_is_loaded(real_servers, asked, window):
    with real_servers.ollama(OLLAMA_FLAG.format(asked)) as url:
        server = discover(Api(f"{url}/v1"))
        assert (server.key, server.model_for("smol").window) == ("ollama", None)
        assert served_by(url).window is None, "asking must not load the model"
        assert chat(url, said("the", 1)).status_code == 200
        model = served_by(url)
    assert (model.window, model.trained_length) == (window, TRAINED_LENGTH)
