import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from summarizer.deployment import envfile, provider_config
from tests.support.pages import HTMX, as_file, drop, notices, words

LAST = "SUMMARIZER_LAST_SEC_BYTES"
OWN = f"OPEN_AI_KEY=sk-secret\r\n{LAST}=40000\r\n".encode()
CONFIG = b"# mine\npentester:\n  model: lab  # ours\n  max_tokens: 32768\n"


def patched(client, url, content, **options):
    return client.post(url, {"file": as_file(content)}, **options)


def test_the_env_has_the_verdict_in_a_few_lines(client, url):
    response = client.get(f"{url}env/", {"window": 28000, LAST: 50000, "bytes_per_token": 3.2})
    assert response["Content-Disposition"] == 'attachment; filename="summarizer.env"'
    comments = [line for line in response.text.splitlines() if line.startswith("#")]
    assert len(comments) <= 3
    assert "do not fit a window of 28,000" in comments[0]
    found = envfile.read(response.content)
    assert (found.found, found.preset.agent.last_sec_bytes) == (14, 50000)


@pytest.mark.parametrize("file", ["env/", "config/", "report.html", "report.md"])
@pytest.mark.parametrize("bad", [f"{LAST}=40KB", "model=nothing", "flow=x", "preset=999"])
def test_a_bad_value_exports_nothing(client, url, file, bad):
    response = client.get(f"{url}{file}?{bad}")
    assert (response.status_code, response.url.partition("?")[2]) == (302, bad)
    assert "Nothing was exported" in notices(response)


def test_a_patch_gives_the_file_back_and_keeps_no_trace_of_it(client, url, caplog):
    client.get(url)  # its first use stores what is worked out from the flow
    caplog.set_level("DEBUG")
    with CaptureQueriesContext(connection) as queries:
        response = patched(client, f"{url}patch/?{LAST}=30000", OWN)
    assert response.content == OWN.replace(b"40000", b"30000")
    assert all(query["sql"].startswith("SELECT") for query in queries)
    assert "sk-secret" not in caplog.text + repr(queries[:])


def test_a_patched_env_points_to_the_yaml_that_comes_with_it(client, url):
    own = OWN + b"LLM_SERVER_CONFIG_PATH=\r\n"
    content = patched(
        client, f"{url}patch/?window=32K&max_tokens.all=4096&{LAST}=40000", own
    ).content
    assert content == own.replace(b"PATH=", b"PATH=/opt/pentagi/conf/custom.provider.yml") + (
        b"PENTAGI_LLM_SERVER_CONFIG_PATH=./chaintune.provider.yml\r\n"
    )


def test_a_file_too_large_is_refused_unread(client, url):
    response = patched(client, f"{url}patch/", b"#" * 400_000)
    assert (response.status_code, "256 KB" in response.text) == (413, True)


def test_a_patch_is_reviewed_before_it_is_downloaded(client, url):
    own = OWN + b"SUMMARISER_USE_QA=false"
    review = words(patched(client, f"{url}patch/?{LAST}=30000", own, headers=HTMX))
    assert f"It will set: {LAST}=30000" in review
    assert "Line 3: PentAGI ignores SUMMARISER_USE_QA" in review
    assert "sk-secret" not in review


def test_a_picture_is_not_offered_a_patch(client, url):
    review = patched(
        client, f"{url}patch/?{LAST}=5", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", headers=HTMX
    )
    assert ("notice error" in review.text, "Download" in review.text) == (True, False)


def test_a_yaml_comes_back_patched_with_its_key(client, url):
    own = CONFIG + b"  api_key: sk-secret\n"
    response = patched(client, f"{url}patch/?max_tokens.pentester=4096", own)
    assert response.content == own.replace(b"32768", b"4096")


def test_the_installations_yaml_is_handed_back_without_asking_again(client, url):
    drop(client, CONFIG)
    response = client.get(f"{url}config/?window=32K&max_tokens.pentester=4096")
    assert response.content == CONFIG.replace(b"32768", b"4096")


def test_it_is_not_handed_back_for_another_model(client, url):
    drop(client, CONFIG)
    response = client.get(f"{url}config/?model=other:8b&window=32K&max_tokens.all=4096")
    assert {slot.model for slot in provider_config.read(response.content).slots.values()} == {
        "other:8b"
    }
