import html
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from dashboard.connectors.model_servers import discover
from dashboard.models import OwnModel, Tokenizer
from summarizer.tokens.tokenizer import TokenCounter
from tests.harness.postgres import free_port
from tests.support.pages import notices, words


def windows(kind, stand_in):
    return [each[:4] for each in discover(kind, stand_in.url, "")]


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
        ("azure", None, None, None),
        ("litellm", 8000, 8000, None),
        ("twice", 7000, 7000, None),
        ("vllm", 32768, 32768, None),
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
        ("idle", None, None, 40960),
        ("qwen3:32b", 4096, None, 40960),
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
    assert windows("ollama", stand_in) == [(name, served, None, 131_072)]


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
        ("b", None, None, None),
        ("org/a:Q4", 8192, None, None),
    ]
    assert len(stand_in.requests) == 3


def test_the_list_is_still_there_after_adding_one_of_its_models(client, stand_in):
    stand_in.routes["/v1/models"] = {"data": [{"id": "first"}, {"id": "second"}]}
    client.post("/models/read/", {"kind": "openai", "url": stand_in.url, "api_key": "sk-1"})
    page = client.post("/models/new/", {"name": "first", "window": 9000}, follow=True).text
    assert ("Add first" in page, "Add second" in page) == (False, True)
    assert len(stand_in.requests) == 1
    assert "sk-1" not in repr(dict(client.session))


def test_a_saved_model_whose_window_has_changed_can_be_updated(client, stand_in):
    saved = OwnModel.objects.create(name="m", window=9000)
    stand_in.routes["/v1/models"] = {"data": [{"id": "m", "max_model_len": 4000}]}
    link = f"/models/{saved.pk}/?name=m&window=4000&guard_window=4000"
    page = client.post("/models/read/", {"kind": "openai", "url": stand_in.url})
    assert link in html.unescape(page.text)
    assert client.get(link).context["form"]["window"].value() == "4000"


def test_llama_cpp(stand_in):
    stand_in.routes |= {
        "/props": {"default_generation_settings": {"n_ctx": 8192}},
        "/v1/models": {"data": [{"id": "smol", "meta": {"n_ctx_train": 32768}}]},
    }
    assert windows("llama.cpp", stand_in) == [("smol", 8192, None, 32768)]


def test_lm_studio(stand_in):
    loaded = [{"config": {"context_length": 4096}}]
    stand_in.routes["/api/v1/models"] = {
        "models": [
            {"key": "gemma", "loaded_instances": loaded, "max_context_length": 131072},
            {"key": "embedder", "type": "embedding"},
        ]
    }
    assert windows("lmstudio", stand_in) == [("gemma", 4096, None, 131072)]


def test_a_listed_model_prefills_the_form_with_its_prices(client, stand_in):
    pricing = {"prompt": "0.0000003", "completion": "0.0000012", "input_cache_read": "-1"}
    stand_in.routes["/v1/models"] = {
        "data": [{"id": "a/b", "context_length": 9000, "pricing": pricing}]
    }
    response = client.post(
        "/models/read/", {"kind": "openai", "url": stand_in.url, "api_key": "sk-1"}
    )
    assert stand_in.requests[0][0]["Authorization"] == "Bearer sk-1"
    assert "sk-1" not in response.text
    ((_, query, _),) = response.context["found"]
    assert query == "name=a%2Fb&window=9000&guard_window=9000&input_price=0.3&output_price=1.2"
    assert 'value="0.3"' in client.get(f"/models/new/?{query}").text


@pytest.mark.parametrize(
    ("answer", "message"),
    [((401, "", {}), "Check the API key"), ("<html>", "kind of server"), ([], "lists no models")],
)
def test_a_server_that_lists_nothing_gets_a_plain_message(client, stand_in, answer, message):
    stand_in.answers = [answer]
    assert message in words(client.post("/models/read/", {"kind": "openai", "url": stand_in.url}))


def test_a_server_that_is_down(client):
    fields = {"kind": "ollama", "url": f"http://127.0.0.1:{free_port()}"}
    assert "Could not talk to" in words(client.post("/models/read/", fields))


def test_the_real_window_decides_what_fits_and_the_known_one_drives_the_guard(client, url):
    fields = {
        "name": "mine",
        "window": "16K",
        "guard_window": 128000,
        "max_tokens": 99,
        "bytes_per_token": 2.5,
    }
    client.post("/models/new/", fields | {"input_price": 1, "output_price": 2})
    result = client.get(url, {"model": "own/mine"}).context["analysis"]
    (chain,) = result.chains
    assert (
        bool(chain.calls.misfits),
        chain.replay.compacted,
        1 / chain.setup.serving.estimator.byte,
    ) == (
        True,
        [],
        2.5,
    )
    assert (chain.setup.serving.max_tokens, result.cost.dollars > 0) == (99, True)
    client.post(f"/models/{OwnModel.objects.get().pk}/delete/")
    assert "The catalogue has no model" in words(client.get(url, {"model": "own/mine"}))


def test_half_a_price_is_refused(client):
    response = client.post("/models/new/", {"name": "m", "window": 9000, "input_price": 1})
    assert "needs both" in words(response)


def test_a_tokenizer_counts_each_message_once(client, url, tokenizer_file, monkeypatch):
    client.post("/tokenizers/", {"file": SimpleUploadedFile("t.json", tokenizer_file.read_bytes())})
    query = {"tokenizer": Tokenizer.objects.get().pk}
    counted = client.get(url, query).context["analysis"].peak_tokens
    assert counted != client.get(url).context["analysis"].peak_tokens
    monkeypatch.delattr(TokenCounter, "count")
    monkeypatch.setattr("dashboard.storage.loading._loaded", {})
    assert client.get(url, query).context["analysis"].peak_tokens == counted


def test_a_name_typed_in_the_browser_never_reads_a_file(client, tokenizer_file):
    response = client.post("/tokenizers/", {"name": str(tokenizer_file)})
    assert "Could not get a tokenizer" in notices(response)
    assert not Tokenizer.objects.exists()


def test_a_model_from_ollamas_list_is_judged_as_ollama_serves_it(client, url, stand_in):
    stand_in.routes["/api/ps"] = {"models": [{"name": "lab", "context_length": 9000}]}
    listed = client.post("/models/read/", {"kind": "ollama", "url": stand_in.url})
    ((_, query, _),) = listed.context["found"]
    form = client.get(f"/models/new/?{query}").context["form"]
    client.post("/models/new/", {field.name: field.value() or "" for field in form})
    (chain,) = client.get(url, {"model": "own/lab"}).context["analysis"].chains
    assert chain.setup.serving.server.key == "ollama"

    OwnModel.objects.update(server="")
    assert "Update lab" in client.get("/models/").text


def test_the_upgrade_marks_the_own_models_that_were_seen_on_ollama(client, flow):
    for name in ("listed", "tried", "elsewhere"):
        OwnModel.objects.create(name=name, window=9000)
    session = client.session
    session["listing"] = ["ollama", "http://gpu", "2026-01-01T00:00:00Z", [["listed", 9000]]]
    session.save()
    for name, port in (("tried", 11434), ("elsewhere", 8000)):
        flow.jobs.create(kind="model", options={"url": f"http://gpu:{port}/v1", "summarizer": name})
    import_module("dashboard.migrations.0010_servers_of_own_models").mark_ollama(apps, None)
    assert [each.name for each in OwnModel.objects.filter(server="ollama")] == ["listed", "tried"]
