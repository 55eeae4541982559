"""Filling the installation from the address of its model server."""

import pytest

from dashboard.models import Installation
from summarizer.pentagi.catalogue import Prices
from tests.harness.postgres import free_port
from tests.support.pages import HTMX, accepted, drop, install, installed, notices, words


def ask(client, url, **fields):
    client.cookies.pop("messages", None)
    return client.post("/installation/server/", {"url": url, **fields})


def serve(stand_in, owner="vllm", **windows):
    entries = [{"id": name, "owned_by": owner, "max_model_len": n} for name, n in windows.items()]
    stand_in.routes["/v1/models"] = {"data": entries}


def test_a_servers_only_model_goes_into_slots_that_name_none(client, stand_in):
    serve(stand_in, lab=9000)
    assert "is vLLM" in notices(ask(client, stand_in.root, api_key="sk-1"))
    assert {
        (slot.model.label, slot.model.window, slot.model.guard_window, slot.model.server)
        for slot in installed().slots.values()
    } == {("lab", 9000, 9000, "vllm")}
    assert stand_in.requests[0][0]["Authorization"] == "Bearer sk-1"
    assert "sk-1" not in repr([*Installation.objects.values()])


def test_with_many_models_they_pick_and_nothing_is_stored_before(client, stand_in):
    serve(stand_in, small=4096, large=65536)
    assert "large (64K)" in words(ask(client, stand_in.url))
    assert not Installation.objects.exists()
    assert "valid choice" in words(ask(client, stand_in.url, model="other"))
    ask(client, stand_in.url, model="large")
    assert installed().own_models_in_use == ["large"]
    assert installed().spare_models["small"].window == 4096


def test_a_model_that_the_slots_name_needs_no_question_even_in_a_long_list(client, stand_in):
    install({"m7": 1000}, model="own/m7")
    serve(stand_in, **{f"m{number}": 5000 + number for number in range(50)})
    review = ask(client, stand_in.url)
    assert installed().own_models["m7"].window == 1000
    accepted(client, review)
    assert {name: model.window for name, model in installed().own_models.items()} == {"m7": 5007}


def test_a_model_does_not_take_the_kind_of_the_server_before(client, stand_in):
    install({"old": 1000}, model="own/old", server="sglang")
    serve(stand_in, new=9000)
    accepted(client, ask(client, stand_in.url, model="new"))
    assert installed().server_of("coder").key == "vllm"
    serve(stand_in, "someone", other=9000)
    accepted(client, ask(client, stand_in.url, model="other", kind=""))
    assert installed().slots["coder"].model.server is None


def test_the_kind_is_asked_for_only_if_the_server_does_not_tell(client, stand_in):
    pricing = {"prompt": "0.0000003", "completion": "0.0000012"}
    entry = {"id": "lab", "context_length": 9000, "pricing": pricing}
    stand_in.routes["/v1/models"] = {"data": [entry]}
    assert "Program that serves the model" in words(ask(client, stand_in.url))
    ask(client, stand_in.url, kind="sglang")
    model = installed().own_models["lab"]
    assert (model.window, model.guard_window, model.server) == (9000, 9000, "sglang")
    assert model.prices == Prices(0.3, 1.2)

    loaded = {"models": [{"name": "lab:latest", "context_length": 4096}]}
    stand_in.routes |= {"/api/tags": loaded, "/api/ps": loaded}
    accepted(client, ask(client, stand_in.url))
    (model,) = installed().own_models.values()
    assert (model.window, model.guard_window, model.server) == (4096, None, "ollama")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, "", {}), "Check the API key"),
        ("<html>", "Check the address"),
        ({"data": []}, "lists no models"),
    ],
)
def test_after_an_error_the_address_stays_and_the_key_is_not_sent_back(
    client, stand_in, answer, message
):
    stand_in.answers = [answer]
    page = ask(client, stand_in.url, api_key="sk-1")
    assert message in words(page)
    assert f'value="{stand_in.url}"' in page.text
    assert "sk-1" not in page.text


def test_a_server_that_is_down_answers_htmx_with_the_form_alone(client):
    fields = {"url": f"http://127.0.0.1:{free_port()}"}
    page = client.post("/installation/server/", fields, headers=HTMX)
    assert "Could not talk to" in words(page)
    assert page.text.lstrip().startswith("<form")


@pytest.mark.parametrize("written", ["http://{}/v1", "http://user:secret@{}/secret/v1?key=secret"])
def test_the_envs_address_is_offered_without_its_secrets_and_not_contacted(
    client, stand_in, written
):
    url = written.format(stand_in.root.removeprefix("http://"))
    drop(client, f"LLM_SERVER_URL={url}\nLLM_SERVER_MODEL=lab\n")
    assert f'value="{stand_in.root}"' in client.get("/installation/").text
    assert "secret" not in repr([*Installation.objects.values()])
    assert not stand_in.requests
