"""`--server-url`, against a stand-in for vLLM."""

import json

import pytest

from tests.harness.postgres import free_port
from tests.support.chats import TOOLS, chat_with_tools
from tests.support.vllm import all_sent, as_vllm


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "request.json"
    path.write_text(json.dumps({"messages": chat_with_tools(2), "tools": TOOLS}))
    return path


@pytest.fixture
def replay(chaintune, file, stand_in):
    def run(*options):
        status, out, err = chaintune(
            "replay", file, "--json", "--server-url", stand_in.url, *options
        )
        return json.loads(out)["chains"][0] if status == 0 else None, err

    return run


def test_the_server_gives_the_model_its_kind_its_window_and_the_counts(
    replay, stand_in, monkeypatch
):
    monkeypatch.setenv("CHAINTUNE_SERVER_KEY", "sk-1")
    as_vllm(stand_in, 40_000)
    chain, err = replay()
    told = [chain["deployment"][name] for name in ("model", "server", "window")]
    assert told == ["lab", "vllm", 40_000]
    assert (chain["assumptions"]["tokens"], chain["sources"]["window"]) == ("server", "your server")
    assert err == f"Counting tokens at {stand_in.root}.\n"
    assert stand_in.requests[-1][0]["Authorization"] == "Bearer sk-1"


def test_an_option_wins_over_the_server(replay, stand_in):
    as_vllm(stand_in, 40_000)
    chain, _ = replay("--window", "64K", "--server", "sglang")
    assert (chain["deployment"]["window"], chain["deployment"]["server"]) == (65536, "sglang")


def test_of_several_models_the_env_or_an_option_chooses(replay, stand_in, tmp_path):
    as_vllm(stand_in, names=("a", "b"))
    assert "has several models. It lists a and b." in replay()[1]
    assert "has no model “c”" in replay("--model", "c")[1]
    assert replay("--model", "b")[0]["deployment"]["model"] == "b"
    env = tmp_path / ".env"
    env.write_text("LLM_SERVER_URL=http://gpu/v1\nLLM_SERVER_MODEL=a\n")
    assert replay("--env", env)[0]["deployment"]["model"] == "a"
    as_vllm(stand_in, names=("c",))
    assert "does not list a, so c takes its place" in replay("--env", env)[1]


def test_a_server_that_cannot_count_leaves_the_estimate_and_gets_no_text(replay, stand_in):
    as_vllm(stand_in)
    del stand_in.routes["/tokenize"]
    chain, err = replay()
    assert chain["assumptions"]["tokens"] == "general"
    assert "tokens are estimated" in err
    assert "Review shop" not in all_sent(stand_in)


def test_with_a_tokenizer_no_text_is_sent(replay, stand_in, tokenizer_file):
    as_vllm(stand_in)
    assert replay("--tokenizer", tokenizer_file)[0]["assumptions"]["tokens"] == "tokenizer"
    assert not any(body for _, body in stand_in.requests)


def test_recommend_has_no_step_for_a_window_that_is_served_already(chaintune, file, stand_in):
    as_vllm(stand_in, 40_000)
    status, out, err = chaintune("recommend", file, "--server-url", stand_in.url)
    assert status == 0
    assert "SUMMARIZER_LAST_SEC_BYTES=" in out
    assert "--max-model-len" not in err


def test_a_server_that_is_down_is_an_error(chaintune, file):
    status, _, err = chaintune("replay", file, "--server-url", f"http://127.0.0.1:{free_port()}")
    assert status == 2
    assert "--server-url: Could not talk to" in err
