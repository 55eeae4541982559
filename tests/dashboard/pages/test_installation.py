from base64 import b64encode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard.models import Connection, Flow, Installation, Tokenizer
from dashboard.storage import loading
from summarizer.deployment.differences import diff
from summarizer.tokens.tokenizer import TokenCounter
from tests.harness.data import DATA, simple_chain
from tests.harness.recorded import DIED, MODEL, rows_path
from tests.support.jobs import searched
from tests.support.pages import accepted, drop, flow_of, install, installed, notices, words

OWN = DATA / "own"
LAST = "SUMMARIZER_LAST_SEC_BYTES"
ENV = f"""LLM_SERVER_URL=http://gpu/v1
LLM_SERVER_KEY=sk-secret
LLM_SERVER_MODEL=lab
LLM_SERVER_CONFIG_PATH=/opt/pentagi/conf/custom.provider.yml
PENTAGI_LLM_SERVER_CONFIG_PATH=./lab.yml
{LAST}=40000
"""
CONFIG = "# mine\npentester:\n  max_tokens: 9000\n  extra_body: {api_key: sk-secret}\n"


def rows_of(review):
    return [(row.label, row.before, row.after) for row in review.context["changes"]]


def saved(client, **changes):
    """Sends the page's form as it stands, but for these."""
    page = client.get("/installation/").context
    picker, forms = page["picker"], page["served"]
    entries = [
        *picker.main,
        *picker.others,
        *picker.by_name,
        *(e for both in picker.slots for e in both),
    ]
    fields = {entry.name: entry.value for entry in entries}
    fields["shown"] = page["shown"]
    fields |= {variable.name: value for variable, value, *_ in page["settings"]}
    for form in (forms.management_form, *forms):
        fields |= {
            field.html_name: "" if field.value() is None else field.value() for field in form
        }
    return client.post(
        "/installation/", fields | {k.replace("__", "-"): v for k, v in changes.items()}
    )


def test_two_files_fill_it_no_key_is_kept_and_only_the_rest_is_asked_for(client, caplog):
    caplog.set_level("DEBUG")
    with CaptureQueriesContext(connection) as queries:
        response = drop(client, CONFIG, ENV)
    its = installed()
    assert (its.settings.agent.last_sec_bytes, its.slots["pentester"].max_tokens) == (
        40000,
        9000,
    )
    assert (its.provider.config_path, Installation.objects.get().config) == ("./lab.yml", None)
    assert "sk-secret" not in repr(queries[:]) + caplog.text + notices(response)
    assert "Still missing: the window of lab and PentAGI's release." in words(
        client.get("/installation/")
    )


def test_a_value_is_replaced_only_after_it_was_shown(client):
    drop(client, ENV)
    review = drop(client, ENV.replace("40000", "30000"))
    assert rows_of(review) == [(LAST, "40000", "30000")]
    assert installed().settings.agent.last_sec_bytes == 40000
    accepted(client, review)
    assert installed().settings.agent.last_sec_bytes == 30000
    assert "has changed meanwhile" in notices(accepted(client, review))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
        (b"OTHER=1\n", "sets none of the summarizer"),
        (b"SUMMARIZER_USE_QA=yes\nSUMMARISER_USE_QA=1", "Line 2: PentAGI ignores"),
    ],
)
def test_a_file_that_cannot_be_used_changes_nothing(client, content, said):
    assert said in notices(drop(client, CONFIG, content))
    assert not Installation.objects.exists()


def test_until_it_is_stated_it_is_the_newest_runs_deployment_and_says_so(client):
    flow_of(client, DIED.read_bytes())
    its = installed()
    assert (its.own_models[MODEL].window, its.release.key) == (32768, "v2.1")
    assert (its.slots["coder"].max_tokens, its.server_of("coder").key) == (8192, "vllm")
    assert its.provider.in_pages
    assert not Installation.objects.exists()
    for page in ("/", "/installation/"):
        assert "the deployment of your newest run" in words(client.get(page))


def test_the_newest_flow_is_offered_in_place_of_what_was_stated(client):
    install(**{LAST: 99999})
    flow_of(client, rows_path("tight").read_bytes())
    assert (LAST, "99999", "24576") in rows_of(client.post("/installation/flow/"))


def test_a_connected_database_fills_it(client, pentagi):
    client.post("/connections/", {"url": pentagi.url})
    client.post("/installation/flow/", {"connection": Connection.objects.get().pk})
    assert (installed().slots["coder"].model.label, Flow.objects.count()) == ("qwen3-32b", 0)


def test_stated_once_every_page_agrees(client, flow, url):
    saved(client, model="lab:8b", window="48K", pentagi="v2.1")
    assert "Fits" in words(client.get("/"))
    for response in (client.get(url), client.get(f"{url}compare/"), searched(client, flow)):
        (model,) = response.context["page"].analysis.models
        assert (model.label, model.window) == ("lab:8b", 49152)
    sources = [entry.source for entry in client.get(url).context["picker"].main]
    assert sources == ["your installation", "your installation", "PentAGI's default"]


def test_saving_the_form_as_it_stands_changes_nothing(client):
    drop(client, CONFIG, ENV)
    saved(client, form__0__window="32K", form__0__guard_window="32K")
    before = installed()
    assert saved(client).status_code == 302
    assert installed() == before


@pytest.mark.parametrize("field", ["window", "form__0__window"])
def test_a_guard_moves_with_its_window(client, field):
    install({"lab": {"window": 9000, "guard_window": 9000}}, model__all="lab")
    saved(client, **{field: "64K"})
    assert (installed().own_models["lab"].window, installed().own_models["lab"].guard_window) == (
        65536,
        65536,
    )


def test_the_real_window_decides_what_fits_and_the_known_one_drives_the_guard(client, url):
    fields = {"name": "mine", "window": "16K", "guard_window": 128000, "max_tokens": 9999}
    fields |= {"bytes_per_token": 2.5, "input": 0, "output": 0}
    saved(client, **{f"form__0__{name}": value for name, value in fields.items()})
    analysis = client.get(url, {"model": "own/mine"}).context["analysis"]
    (chain,) = analysis.chains
    assert (bool(chain.calls.misfits), chain.replay.compacted) == (True, [])
    assert (chain.setup.serving.max_tokens, 1 / chain.setup.serving.estimator.byte) == (9999, 2.5)
    assert str(analysis.total_cost) == "$0.00"
    saved(client, form__0__window="")
    assert "The catalogue has no model" in words(client.get(url, {"model": "own/mine"}))


def test_half_a_price_is_refused(client):
    assert "needs both" in words(
        saved(client, form__0__name="m", form__0__window=9, form__0__input=1)
    )


def test_a_second_installation_shows_only_once_it_is_added(client, flow, url):
    install(window="16K")
    assert "It belongs to" not in words(client.get(url))
    client.post("/installation/another/")
    second = Installation.objects.last()
    client.post(f"/installation/answer/?of={second.pk}", {"window": "1M"})
    assert "do not fit" in words(client.get("/"))
    client.post(f"{url}rename/", {"name": "", "of": second.pk})
    assert not Flow.objects.filter(installation=second).exists()
    client.post(f"{url}rename/", {"name": "Theirs", "of": second.pk})
    assert "Theirs Finished Fits" in words(client.get("/"))
    client.post(f"/installation/delete/?of={second.pk}")
    assert client.get(url).context["analysis"].models[0].window == 16384


def test_an_answer_leads_back_only_to_our_own_pages(client):
    response = client.post("/installation/answer/", {"window": "32K", "next": "https://a.example/"})
    assert response.url.startswith("/installation/")


def deployed_and_then(client, query, recording):
    first = flow_of(client, simple_chain("a"))
    client.post(f"{first.get_absolute_url()}deployed/?{query}")
    return words(client.get(flow_of(client, recording.read_bytes()).get_absolute_url()))


def test_the_next_flow_says_that_the_settings_are_in_force(client):
    query = "&".join((rows_path("tight").parent / "settings.env").read_text().split())
    assert "The settings that you deployed are in force" in deployed_and_then(
        client, query, rows_path("tight")
    )


def test_or_else_the_likeliest_cause(client):
    page = deployed_and_then(client, f"{LAST}=24576&max_tokens.all=4096&window=64K", DIED)
    assert "The values that you deployed are not in force." in page
    for cause in ("--force-recreate", "The window was 32K", "ignores a YAML"):
        assert cause in page
    assert "are not in force" in words(client.get("/"))


def test_a_tokenizer_counts_each_message_once(client, url, tokenizer_file, monkeypatch):
    client.post("/tokenizers/", {"file": SimpleUploadedFile("t.json", tokenizer_file.read_bytes())})
    query = {"tokenizer": Tokenizer.objects.get().pk}
    counted = client.get(url, query).context["analysis"].peak_tokens
    assert counted != client.get(url).context["analysis"].peak_tokens
    monkeypatch.delattr(TokenCounter, "count")
    loading._loaded.drop(lambda _: True)
    assert client.get(url, query).context["analysis"].peak_tokens == counted


def test_a_name_typed_in_the_browser_never_reads_a_file(client, tokenizer_file):
    response = client.post("/tokenizers/", {"name": str(tokenizer_file)})
    assert "Could not get a tokenizer" in notices(response)
    assert not Tokenizer.objects.exists()


def test_typing_a_window_changes_nothing_else(client):
    drop(client, (OWN / "own.env").read_bytes(), (OWN / "own.provider.yml").read_bytes())
    before = installed()
    saved(client, window="48K")
    assert [(row.label, row.after) for row in diff(before, installed())] == [("Window", "48K")]


def test_a_form_does_not_undo_what_was_changed_while_it_was_open(client):
    install(window="32K", pentagi="v2.1")
    shown = client.get("/installation/").context["shown"]
    install(window="48K", pentagi="v2.1")
    saved(client, shown=shown, window="32K", pentagi="v2.2")
    assert (installed().model_of("coder").window, installed().release.key) == (49152, "v2.2")


def test_a_yaml_with_no_key_is_kept_whole_and_encrypted(client):
    config = "# mine\npentester:\n  max_tokens: 9000\n  extra_body: {user: pentagi-lab1}\n"
    with CaptureQueriesContext(connection) as queries:
        drop(client, config)
    assert Installation.objects.get().config == config.encode()
    encoded = b64encode(config.encode()).decode()
    assert not any(text in repr(queries[:]) for text in ("pentagi-lab1", encoded[:20]))
    assert "pentagi-lab1" not in drop(client, config.replace("9000", "8000")).text
