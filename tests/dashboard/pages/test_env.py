import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard.management.commands import replay
from summarizer.deployment import envfile
from tests.support.pages import HTMX, notices, words

LAST = "SUMMARIZER_LAST_SEC_BYTES"
OWN = f"OPEN_AI_KEY=sk-secret\r\n{LAST}=40000\r\n".encode()


def send(client, url, content):
    return client.post(url, {"env": SimpleUploadedFile(".env", content)})


def test_the_export_opens_with_the_model_the_assumptions_and_the_safe_max_tokens(client, url):
    response = client.get(f"{url}env/", {"window": 28000, LAST: 50000, "bytes_per_token": 3.2})
    assert response["Content-Disposition"] == 'attachment; filename="summarizer.env"'
    assert "Model: 28,000, no guard" in response.text.splitlines()[0]
    assert "Bytes per token: 3.2 (typed)" in response.text
    assert "PentAGI's default of 16,384 is larger." in response.text
    found = envfile.read(response.content)
    assert (found.found, found.preset.agent.last_sec_bytes) == (14, 50000)


def test_a_bad_value_is_never_exported_as_its_default(client, url):
    assert client.get(f"{url}env/", {LAST: "50KB"}).status_code == 302


def test_an_import_sets_all_the_variables_and_keeps_the_model(client, url):
    query = "?window=32768&SUMMARIZER_MAX_BP_BYTES=9"
    response = send(client, f"{url}env/import/{query}", OWN + b"summarizer_use_qa=false")
    assert response.url == f"{url}?window=32768&{LAST}=40000"
    assert "Line 3: PentAGI ignores summarizer_use_qa" in notices(response)


def test_a_refused_value_changes_nothing(client, url):
    response = send(client, f"{url}env/import/?{LAST}=5", OWN + b"SUMMARIZER_USE_QA=yes")
    assert response.url == f"{url}?{LAST}=5"
    assert "Line 3, SUMMARIZER_USE_QA" in notices(response)


def test_a_patch_gives_the_file_back_and_keeps_no_trace_of_it(client, url, caplog):
    client.get(url)  # its first use stores what the flow's bill tells
    caplog.set_level("DEBUG")
    with CaptureQueriesContext(connection) as queries:
        patched = send(client, f"{url}env/patch/?{LAST}=30000", OWN)
        imported = send(client, f"{url}env/import/", OWN)
    assert patched.content == OWN.replace(b"40000", b"30000")
    assert queries
    assert not [query for query in queries if "sk-secret" in query["sql"]]
    assert all(query["sql"].startswith("SELECT") for query in queries)
    assert "sk-secret" not in caplog.text + notices(imported) + imported.url


def test_a_file_too_large_for_a_env_is_refused_unread(client, url):
    response = send(client, f"{url}env/import/", b"#" * 400_000)
    assert (response.status_code, "256 KB" in response.text) == (413, True)


def test_a_patch_is_reviewed_before_it_is_downloaded(client, url):
    own = SimpleUploadedFile(".env", OWN + b"SUMMARISER_USE_QA=false")
    review = words(client.post(f"{url}env/patch/?{LAST}=30000", {"env": own}, headers=HTMX))
    assert f"It will set {LAST}=30000." in review
    assert "Line 3: PentAGI ignores SUMMARISER_USE_QA" in review
    assert "sk-secret" not in review


def test_a_refusal_also_names_what_is_misspelt(client, url):
    said = notices(send(client, f"{url}env/import/", b"SUMMARIZER_USE_QA=yes\nSUMMARISER_USE_QA=1"))
    assert "Line 1, SUMMARIZER_USE_QA" in said
    assert "Line 2: PentAGI ignores" in said


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"OPEN_AI_KEY=sk-secret\n"])
def test_a_file_that_sets_nothing_resets_nothing(client, url, content):
    response = send(client, f"{url}env/import/?{LAST}=5", content)
    assert response.url == f"{url}?{LAST}=5"
    assert "The .env was not used" in notices(response)


def test_a_picture_is_not_offered_a_patch(client, url):
    picture = SimpleUploadedFile("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    review = client.post(f"{url}env/patch/?{LAST}=5", {"env": picture}, headers=HTMX)
    assert ("notice error" in review.text, "Download" in review.text) == (True, False)


def test_a_env_gives_its_model_and_names_its_yaml(client, url):
    content = b"LLM_SERVER_URL=http://gpu/v1\nLLM_SERVER_KEY=sk-secret\nLLM_SERVER_MODEL=lab\n"
    response = send(client, f"{url}env/import/", content + b"LLM_SERVER_CONFIG_PATH=/conf/lab.yml")
    assert response.url == f"{url}?server=vllm&reasoning=false&model.all=lab"
    assert "It points to /conf/lab.yml" in notices(response)


CONFIG = b"# mine\npentester:\n  model: lab  # ours\n  max_tokens: 32768\n  api_key: sk-secret\n"


def test_a_yaml_gives_only_its_models_and_max_tokens_and_comes_back_patched(client, url):
    def own():
        return {"config": SimpleUploadedFile("p.yml", CONFIG)}

    imported = client.post(f"{url}config/import/?window=32768", own())
    assert "sk-secret" not in imported.url
    assert "max_tokens of 32,768 leaves no room" in words(client.get(imported.url))
    patched = client.post(f"{url}config/patch/?max_tokens.pentester=4096", own())
    assert patched.content == CONFIG.replace(b"32768", b"4096")


def test_a_env_with_a_model_and_no_settings_keeps_its_warnings(client, url):
    content = b"LLM_SERVER_MODEL=lab\nSUMMARISER_USE_QA=false\n"
    said = notices(send(client, f"{url}env/import/?{LAST}=5", content))
    assert "Line 2: PentAGI ignores SUMMARISER_USE_QA" in said
    assert f"That undoes your {LAST}=5" in said


def test_the_command_takes_the_server_and_reasoning_from_a_env_unless_they_are_typed(tmp_path):
    env = tmp_path / "env"
    env.write_text("LLM_SERVER_URL=http://gpu:11434/v1\nLLM_SERVER_PRESERVE_REASONING=true")

    def lineup(*more):
        command = replay.Command()
        given = command.create_parser("", "replay").parse_args(["a", "--env", str(env), *more])
        found = command.read_scenario(vars(given)).lineup
        return found.server, found.reasoning

    assert lineup("--model", "qwen3:8b", "--window", "32K") == ("ollama", True)
    assert lineup("--no-reasoning", "--server", "vllm") == ("vllm", False)
    assert lineup("--model", "openai") == (None, None)
