"""The home page's form, which needs no flow."""

import base64
import html
import re

import pytest
from dashboard.pages.home.start_form import StartForm
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from dashboard.models import Flow, OwnModel
from dashboard.state.query import load_shelf
from summarizer.deployment import envfile, provider_config
from tests.support.pages import HTMX, words

ENV = (
    b"LLM_SERVER_URL=http://llm/v1\r\nLLM_SERVER_KEY=sk-secret\r\nLLM_SERVER_MODEL=lab\r\n"
    b"SUMMARIZER_LAST_SEC_BYTES=900000 # mine\r\n"
)
YAML = b"pentester:\n  model: big # mine\n  max_tokens: 32768\n  extra_body: {key: sk-secret}\n"


def ask(client, headers=HTMX, **fields):
    files = {k: SimpleUploadedFile(k, v) for k, v in fields.items() if isinstance(v, bytes)}
    return client.post("/start/", fields | files, headers=headers)


def downloads(response):
    found = re.findall(r'data-saves="([^"]+)" data-bytes="([^"]+)"', response.text)
    return {name: base64.b64decode(packed) for name, packed in found}


def workbench_link(response):
    return html.unescape(re.search(r'href="(/start/workbench/[^"]+)"', response.text)[1])


def form_of(env=None, config=None, **typed):
    blank = dict.fromkeys(("model", "window", "server", "pentagi"), "")
    return StartForm(blank | typed, load_shelf(), env, config)


def test_a_window_alone_gives_the_files_that_the_shell_gives(client, capsys, tmp_path):
    response = client.get("/start/?window=64K")
    call_command("recommend", window=["64K"], no_guard=True, write_provider_config=tmp_path / "y")
    assert downloads(response) == {
        "summarizer.env": capsys.readouterr().out.encode(),
        "chaintune.provider.yml": (tmp_path / "y").read_bytes(),
    }
    for said in ("calls fit a window of 64K", "built-in synthetic"):
        assert said in words(response)
    assert "LLM_SERVER_CONFIG_PATH=/opt/pentagi/conf/custom.provider.yml" in words(response)
    assert not Flow.objects.exists()


def test_their_files_come_back_patched_and_are_not_shown(client, caplog):
    response = ask(client, window="32K", env=ENV, config=YAML)
    env, config = downloads(response).values()
    assert env.startswith(ENV.partition(b"900000")[0])
    assert b" # mine\r\n" in env
    assert envfile.read(env).preset != envfile.read(ENV).preset
    assert provider_config.read(config).slots["pentester"].max_tokens < 32768
    assert (b"big # mine" in config, b"sk-secret" in config) == (True, True)
    assert "sk-secret" not in response.text + caplog.text + str(response.cookies)
    assert "That is against your .env, on " in words(response)


@pytest.mark.parametrize("window", ["64K", "12K"])
def test_the_workbench_gives_the_same_verdict_on_a_flow_that_is_in_no_list(client, window):
    response = ask(client, model="qwen3:32b", window=window, server="ollama", pentagi="v2.1")
    slots = provider_config.read(downloads(response)["chaintune.provider.yml"]).slots
    assert {slot.model for slot in slots.values()} == {"qwen3:32b"}
    assert "OLLAMA_SERVER_CONFIG_PATH" in words(response)
    verdict = html.unescape(re.search(r'id="start-verdict"[^>]*>([^<]+)', response.text)[1])
    page = words(client.get(workbench_link(response), follow=True))
    assert verdict in page
    assert "Built-in flows (synthetic)" in page
    assert "No flows yet" in words(client.get("/"))


def test_the_built_in_flow_is_stored_once_and_anew_if_it_was_edited(client):
    first = client.get("/start/workbench/").url
    assert client.get("/start/workbench/").url == first
    Flow.objects.get().chains.update(agent="coder")
    client.get("/start/workbench/")
    assert Flow.objects.get().chains.filter(agent="assistant").count() == 3


def test_each_line_that_changes_in_their_env_is_listed(client):
    own = ENV + b"SUMMARIZER_USE_QA=${UNSET}\r\n"
    response = ask(client, window="32K", env=own)
    new = {*downloads(response)["patched.env"].splitlines()} - {*own.splitlines()}
    listed = re.findall(r"<li><code>(\w+=\w+)</code>", response.text)
    assert {line.decode().partition(" #")[0] for line in new} == {*listed}
    assert "SUMMARIZER_USE_QA=true" in listed


@pytest.mark.parametrize(
    "fields",
    [{"model": "bedrock"}, {"window": "32K", "env": ENV + b"LLM_SERVER_CONFIG_PATH=/my.yml"}],
)
def test_no_new_yaml_takes_the_place_of_one_that_was_not_seen(client, fields):
    response = ask(client, **fields)
    assert not [name for name in downloads(response) if name.endswith("yml")]
    assert "A new YAML would replace" in words(response)


def test_a_compose_file_is_read_but_gets_a_new_env(client):
    compose = b"services:\n  pentagi:\n    environment:\n      - SUMMARIZER_USE_QA=false\n"
    response = ask(client, model="gpt-4.1", env=compose)
    assert "summarizer.env" in downloads(response)
    assert "only a .env can be patched" in words(response)
    assert "PentAGI reads no file for this provider" in words(response)


@pytest.mark.parametrize(
    ("fields", "field", "said"),
    [
        ({"model": ""}, "window", "Give a model, or the window"),
        ({"model": "gpt-4.1-mni"}, "model", "Did you mean openai/gpt-4.1-mini"),
        ({"model": "qwen3:32b"}, "window", "your server runs “qwen3:32b” with"),
        ({"model": "Qwen/Qwen3-32B"}, "window", "your server runs “Qwen/Qwen3-32B” with"),
        ({"model": "gpt-4.1", "server": "ollama"}, "window", "your server runs “gpt-4.1” with"),
        ({"model": "openai", "window": "32K"}, "window", "Leave this blank"),
        ({"model": "openai/gpt-4.1", "window": "much"}, "window", "such as 32768"),
        ({"env": ENV}, "window", "your server runs lab with"),
        ({"window": "32K", "env": b"SUMMARIZER_USE_QA=maybe"}, "env", "Line 1, SUMMARIZER_USE_QA"),
        ({"window": "32K", "config": b"coder: [sk-secret"}, "config", "ine 1"),
        ({"window": "32K", "env": b"#" * 300_000}, "env", "over the limit of 256 KB"),
    ],
)
def test_an_error_stands_at_its_field_and_keeps_what_was_typed(client, fields, field, said):
    response = ask(client, headers={}, **fields)
    assert response.status_code == 422
    assert said in re.search(rf'id="start-{field}-error"[^>]*>(.*?)</p>', response.text)[1]
    for name in {"model", "window"} & fields.keys():
        assert f'value="{fields[name]}"' in re.search(f'id="start-{name}".*', response.text)[0]
    assert "sk-secret" not in response.text


def test_a_body_past_the_limit_is_not_read(client):
    assert ask(client, window="32K", env=b"#" * 600_000).status_code == 413


def test_a_typed_window_is_the_one_that_counts(db):
    OwnModel.objects.create(name="mine", window=8192)
    for model in ("openai/gpt-4.1", "gpt-4.1", "mine", "own/mine", "anything"):
        assert {each.window for each in form_of(model=model, window="48K").analysed().models} == {
            49152
        }
    assert form_of(model="mine").analysed().models[0].window == 8192


def test_what_is_typed_goes_before_the_env_and_doubts_are_told(db):
    env = b"OLLAMA_SERVER_URL=x\nOLLAMA_SERVER_MODEL=old\nOLLAMA_SERVER_CONFIG_PATH=/my.yml\n"
    form = form_of(env + b"SUMMARIZER_USE_QA=true", model="gpt-4.1-mni", window="32K")
    assert [model.label for model in form.analysed().models] == ["gpt-4.1-mni"]
    assert form.scenario.lineup.server == "ollama"
    assert "If you meant openai/gpt-4.1-mini" in form.warnings[0]
    form = form_of(config=YAML, model="bigger", window="32K")
    form.analysed()
    assert form.warnings == ["Your YAML's models stay as they are: big"]
    form = form_of(model="qwen3:32b", window="32K")
    form.analysed()
    assert form.warnings[0].startswith("If the server is Ollama")


def test_ollama_as_a_custom_endpoint_gets_the_custom_endpoints_lines(client):
    page = words(ask(client, window="128K", env=b"LLM_SERVER_URL=http://gpu:11434/v1"))
    assert ("PENTAGI_LLM_SERVER_CONFIG_PATH" in page, "OLLAMA_SERVER" in page) == (True, False)
