from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from summarizer import envfile
from tests.support.pages import HTMX, notices, words

LAST = "SUMMARIZER_LAST_SEC_BYTES"
OWN = f"OPEN_AI_KEY=sk-secret\r\n{LAST}=40000\r\n".encode()


def send(client, url, content):
    return client.post(url, {"env": SimpleUploadedFile(".env", content)})


def test_the_export_opens_with_the_model_the_assumptions_and_the_safe_max_tokens(client, url):
    response = client.get(f"{url}env/", {"window": 28000, LAST: 50000})
    assert response["Content-Disposition"] == 'attachment; filename="summarizer.env"'
    assert "Model: 28,000, no guard" in response.text.splitlines()[0]
    assert "Bytes per token: 3.2 (assumed)" in response.text
    assert "Warning: PentAGI's default of 8,192 is larger." in response.text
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
    caplog.set_level("DEBUG")
    with CaptureQueriesContext(connection) as queries:
        patched = send(client, f"{url}env/patch/?{LAST}=30000", OWN)
        imported = send(client, f"{url}env/import/", OWN)
    assert patched.content == OWN.replace(b"40000", b"30000")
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
