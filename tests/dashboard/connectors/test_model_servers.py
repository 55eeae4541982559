"""Finding out what a server is. The stand-in answers as each server's source or docs say."""

import pytest

from dashboard.connectors.model_servers.api import Api
from dashboard.connectors.model_servers.discovery import discover


def windows(stand_in):
    return [model[:3] for model in discover(Api(stand_in.url)).models]


def listing(owner, **fields):
    return {"data": [{"id": "m", "owned_by": owner, **fields}]}


@pytest.mark.parametrize(
    ("owner", "routes", "title", "key"),
    [
        ("vllm", {"/version": {"version": "0.31.2"}}, "vLLM 0.31.2", "vllm"),
        ("vllm", {"/version": {"version": "0.32.0rc1"}}, "vLLM 0.32.0rc1", "vllm-0.32"),
        ("vllm", {"/version": {"version": "1.0.0"}}, "vLLM 1.0.0", "vllm-0.32"),
        ("vllm", {"/version": {"version": "dev"}}, "vLLM dev", "vllm"),
        ("vllm", {}, "vLLM", "vllm"),
        ("sglang", {}, "SGLang", "sglang"),
        ("llamacpp", {"/api/tags": {"models": []}}, "llama.cpp", "llama.cpp"),
        ("library", {"/api/tags": {"models": [{"name": "m"}]}}, "Ollama", "ollama"),
        (
            "organization_owner",
            {"/api/v1/models": {"models": [{"key": "m"}]}},
            "LM Studio",
            "lm-studio",
        ),
        ("openai", {"/health/liveliness": '"I\'m alive!"'}, "LiteLLM", None),
        ("someone", {"/api/tags": {"error": "no such route"}}, "an OpenAI-compatible server", None),
    ],
)
@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/"])
def test_the_kind_comes_from_the_servers_own_answers(stand_in, owner, routes, title, key, ending):
    stand_in.routes |= {"/v1/models": listing(owner), **routes}
    server = discover(Api(stand_in.root + ending))
    assert (server.title, server.key, server.names) == (title, key, "m")


def test_a_gateway_may_have_its_routes_under_another_path(stand_in):
    stand_in.routes["/openai/models"] = listing("vllm", max_model_len=9000)
    assert discover(Api(f"{stand_in.root}/openai")).model_for("").window == 9000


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
    assert windows(stand_in) == [
        ("azure", None, None),
        ("litellm", 8000, 8000),
        ("twice", 7000, 7000),
        ("vllm", 32768, 32768),
    ]


def test_ollama_serves_less_than_the_model_was_trained_for_and_has_no_guard(stand_in):
    stand_in.routes |= {
        "/v1/models": listing("library"),
        "/api/ps": {"models": [{"name": "qwen3:32b", "context_length": 4096}]},
        "/api/tags": {"models": [{"name": "qwen3:32b"}, {"name": "idle"}]},
        "/api/show": {
            "model_info": {"general.architecture": "qwen3", "qwen3.context_length": 40960}
        },
    }
    assert windows(stand_in) == [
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
        "/v1/models": listing("library"),
        "/api/ps": {"models": [{"name": name, "context_length": loaded}] if loaded else []},
        "/api/tags": {"models": [{"name": name}]},
        "/api/show": {"model_info": info, **shown},
    }
    assert windows(stand_in) == [(name, served, None)]


def test_a_llama_cpp_router_is_asked_for_each_loaded_model_and_made_to_load_none(stand_in):
    states = {"org/a:Q4": "loaded", "b": "unloaded"}
    stand_in.routes |= {
        "/props": {"role": "router", "default_generation_settings": {"n_ctx": 0}},
        "/v1/models": {
            "data": [
                {"id": k, "owned_by": "llamacpp", "status": {"value": v}} for k, v in states.items()
            ]
        },
        "/props?model=org%2Fa%3AQ4&autoload=false": {
            "default_generation_settings": {"n_ctx": 8192}
        },
    }
    assert windows(stand_in) == [
        ("b", None, None),
        ("org/a:Q4", 8192, None),
    ]
    assert len(stand_in.requests) == 3


def test_llama_cpp(stand_in):
    stand_in.routes |= {
        "/props": {"default_generation_settings": {"n_ctx": 8192}},
        "/v1/models": {
            "data": [{"id": "smol", "owned_by": "llamacpp", "meta": {"n_ctx_train": 32768}}]
        },
    }
    assert windows(stand_in) == [("smol", 8192, None)]


def test_lm_studio(stand_in):
    loaded = [{"config": {"context_length": 4096}}]
    stand_in.routes["/v1/models"] = listing("organization_owner")
    stand_in.routes["/api/v1/models"] = {
        "models": [
            {"key": "gemma", "loaded_instances": loaded, "max_context_length": 131072},
            {"key": "embedder", "type": "embedding"},
        ]
    }
    assert windows(stand_in) == [("gemma", 4096, None)]
    assert discover(Api(stand_in.url)).model_for("gemma").trained_length == 131072
