import pytest

from dashboard.connectors.model_servers import discover
from tests.harness.postgres import free_port
from tests.support.pages import notices


def windows(kind, stand_in):
    return [each[:3] for each in discover(kind, stand_in.url, "")]


def test_an_openai_compatible_list_is_read_as_pentagi_reads_it(stand_in):
    entries = [
        {"id": "vllm", "max_model_len": 32768, "context_length": 5},
        {"id": "litellm", "max_input_tokens": "9", "context_window": 0, "context_length": 8000},
        {"id": "twice", "context_length": 9000},
        {"id": "twice", "context_length": 7000},
        {"id": "twice", "context_length": 2**31},
        {"id": "azure", "max_model_len": True},
        "junk",
    ]
    stand_in.routes["/v1/models"] = {"data": entries}
    assert windows("openai", stand_in) == [
        ("azure", None, None),
        ("litellm", 8000, 8000),
        ("twice", 7000, 7000),
        ("vllm", 32768, 32768),
    ]


def test_ollama_serves_less_than_the_model_was_trained_for_and_has_no_guard(stand_in):
    stand_in.routes |= {
        "/api/ps": {"models": [{"name": "qwen3:32b", "context_length": 4096}]},
        "/api/tags": {"models": [{"name": "qwen3:32b"}, {"name": "idle"}]},
        "/api/show": {
            "model_info": {"general.architecture": "qwen3", "qwen3.context_length": 40960}
        },
    }
    assert windows("ollama", stand_in) == [
        ("idle", None, None),
        ("qwen3:32b", 4096, None),
    ]


@pytest.mark.parametrize(
    ("name", "loaded", "shown", "served"),
    [
        ("m", None, {"parameters": 'stop    "x"\nnum_ctx      110000\ntop_k    20'}, 110_000),
        ("m", None, {"parameters": "num_ctx                        1.048576e+06"}, 131_072),
        ("m", None, {"parameters": 'stop    "num_ctx 5"'}, None),
        ("m", 8192, {"parameters": "num_ctx 110000"}, 8192),
        ("m", 65536, {"parameters": "num_ctx 16384"}, 16384),
        ("m", None, {"remote_host": "https://ollama.com:443"}, 131_072),
        ("gpt-oss:120b-cloud", None, {}, 131_072),
    ],
)
def test_ollama_goes_by_num_ctx_and_serves_cloud_models_at_their_maximum(
    stand_in, name, loaded, shown, served
):
    info = {"general.architecture": "a", "a.context_length": 131_072}
    stand_in.routes |= {
        "/api/ps": {"models": [{"name": name, "context_length": loaded}] if loaded else []},
        "/api/tags": {"models": [{"name": name}]},
        "/api/show": {"model_info": info, **shown},
    }
    assert windows("ollama", stand_in) == [(name, served, None)]


def test_a_llama_cpp_router_is_asked_for_each_loaded_model_and_made_to_load_none(stand_in):
    states = {"org/a:Q4": "loaded", "b": "unloaded"}
    stand_in.routes |= {
        "/props": {"role": "router", "default_generation_settings": {"n_ctx": 0}},
        "/v1/models": {"data": [{"id": k, "status": {"value": v}} for k, v in states.items()]},
        "/props?model=org%2Fa%3AQ4&autoload=false": {
            "default_generation_settings": {"n_ctx": 8192}
        },
    }
    assert windows("llama.cpp", stand_in) == [
        ("b", None, None),
        ("org/a:Q4", 8192, None),
    ]
    assert len(stand_in.requests) == 3


def test_llama_cpp(stand_in):
    stand_in.routes |= {
        "/props": {"default_generation_settings": {"n_ctx": 8192}},
        "/v1/models": {"data": [{"id": "smol", "meta": {"n_ctx_train": 32768}}]},
    }
    assert windows("llama.cpp", stand_in) == [("smol", 8192, None)]


def test_lm_studio(stand_in):
    loaded = [{"config": {"context_length": 4096}}]
    stand_in.routes["/api/v1/models"] = {
        "models": [
            {"key": "gemma", "loaded_instances": loaded, "max_context_length": 131072},
            {"key": "embedder", "type": "embedding"},
        ]
    }
    assert windows("lmstudio", stand_in) == [("gemma", 4096, None)]


@pytest.mark.parametrize(
    ("answer", "message"),
    [((401, "", {}), "Check the API key"), ("<html>", "kind of server"), ([], "lists no models")],
)
def test_a_server_that_lists_nothing_gets_a_plain_message(client, stand_in, answer, message):
    stand_in.answers = [answer]
    assert message in notices(
        client.post("/installation/server/", {"kind": "openai", "url": stand_in.url})
    )


def test_a_server_that_is_down(client):
    fields = {"kind": "ollama", "url": f"http://127.0.0.1:{free_port()}"}
    assert "Could not talk to" in notices(client.post("/installation/server/", fields))
