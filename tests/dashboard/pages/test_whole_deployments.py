"""With several flows and an operator's own files, pages judge only what someone runs."""

import json

import pytest
from django.http import QueryDict

from dashboard.models import Flow, Installation, Job
from dashboard.monitoring.judging import Judge
from dashboard.state.page import Page
from summarizer.deployment import provider_config
from tests.harness.data import DATA
from tests.harness.recorded import DIED, MODEL, rows_path
from tests.support.jobs import searched
from tests.support.pages import (
    HTMX,
    accepted,
    as_file,
    drop,
    flow_of,
    install,
    installed,
    upload,
    words,
)

LAST = "SUMMARIZER_LAST_SEC_BYTES"
ENV, CONFIG, OLLAMA = (
    (DATA / "own" / name).read_bytes()
    for name in ("own.env", "own.provider.yml", "ollama-as-openai.env")
)


@pytest.fixture
def died(client):
    return flow_of(client, DIED.read_bytes())


@pytest.fixture
def own(client):
    """The operator's files, and a window of 48K."""
    drop(client, ENV, CONFIG)
    client.post("/installation/answer/", {f"window.{MODEL}": "48K"})


def recorded(client, name):
    return flow_of(client, rows_path(name).read_bytes())


def listed(client):
    rows = client.get("/", {"wait": 1}).context["flows"].rows
    return {row.flow.pk: row.judgement for row in rows}


def answer_for(client, flow):
    return searched(client, flow).context["answer"]


def test_the_list_has_the_peak_of_each_run_whatever_the_installation(client):
    flows = [recorded(client, name) for name in ("defaults", "tight")]
    for _ in range(2):
        peaks = [listed(client)[flow.pk].peak_tokens for flow in flows]
        assert peaks == [pytest.approx(39859, rel=0.005), pytest.approx(23509, rel=0.005)]
        install(model=MODEL, window="32K", guard=True, pentagi="v2.2", LAST_SEC_BYTES=9000)


def test_two_flows_of_one_name_are_told_apart(client):
    first, second = (recorded(client, name) for name in ("defaults", "tight"))
    assert first.name == second.name
    for flow in (first, second):
        assert f"{flow.name} #{flow.pk}" in words(client.get("/"))
        assert f"{flow.name} #{flow.pk}" in words(client.get(flow.get_absolute_url()))


def test_a_run_that_died_does_not_fit_by_another_flows_values(client, died):
    for name in ("defaults", "tight"):
        recorded(client, name)
    assert listed(client)[died.pk].state != "fits"


def test_no_flow_changes_a_stated_installation_but_each_offers_what_it_knows(client, own, died):
    before = installed()
    assert (before.release.is_stated, before.provider.in_pages) == (False, False)
    offer = client.get(died.get_absolute_url()).context["offer"].values
    assert [row.label for row in offer.missing] == ["PentAGI's release"]
    assert {"Window", LAST} <= {row.label for row in offer.disagreeing}
    client.post("/installation/offer/", {"flow": died.pk, "take": "missing"})
    assert (installed().release.key, installed().slots) == ("v2.1", before.slots)
    client.post("/installation/offer/", {"flow": died.pk, "take": "disagreeing"})
    assert installed().model_of("coder").window == 32768
    assert client.get(died.get_absolute_url()).context["offer"] is None


def test_a_page_names_its_base_and_each_change_can_be_removed(client, died):
    url = died.get_absolute_url()
    response = client.get(url, {"window": "48K", LAST: 30000})
    assert f"with 2 changes: Window: 32K → 48K ✕ {LAST}: 51200 → 30000 ✕ Reset" in words(response)
    change_list = response.context["change_list"]
    links = [change.removing_link for change in change_list.changes]
    assert links == [f"{url}?{LAST}=30000", f"{url}?window=48K"]
    assert change_list.reset_link == url


def test_recommend_starts_from_the_installation_and_keeps_its_window(client, own, died):
    answer = answer_for(client, died)
    assert {model.window for model in answer.picked.models} == {49152}
    assert not any("max-model-len" in step.code for step in answer.handover.deploy.steps)
    client.post(f"{died.get_absolute_url()}deployed/?{answer.files}")
    assert installed().model_of("coder").window == 49152
    assert installed().settings == answer.pick.preset


def test_each_output_has_the_same_table_which_starts_from_the_operators_files(client, own, died):
    answer, url = answer_for(client, died), died.get_absolute_url()
    rows = [row[:3] for row in answer.changes]
    assert (LAST, "40000") in [row[:2] for row in rows]
    export = client.get(f"{url}env/?{answer.files}", headers=HTMX)
    assert [row[:3] for row in export.context["handover"].changes] == rows
    markdown = client.get(f"{url}report.md?{answer.files}").text
    report = words(client.get(f"{url}report.html?{answer.files}"))
    for name, before, after in rows:
        assert f"| {name} | {before} | {after} |" in markdown
        assert f"{name}{before}{after}" in report.replace(
            f"{name} {before} {after}", f"{name}{before}{after}"
        )
    for text in (markdown, report):
        assert "./conf/lab-a.provider.yml" in text
        assert "chaintune.provider.yml" not in text


def test_the_operators_files_come_back_changed_only_in_the_listed_lines(client, own, died):
    answer = answer_for(client, died)
    names = " ".join(row.name for row in answer.changes)
    for content in (ENV, CONFIG):
        link = f"{died.get_absolute_url()}patch/?{answer.files}"
        patched = client.post(link, {"file": as_file(content)}).content
        changed = set(patched.splitlines()) ^ set(content.splitlines())
        assert changed
        for line in changed:
            assert line.decode().replace(":", "=").partition("=")[0].strip() in names


def test_a_yaml_is_patched_to_the_max_tokens_that_the_verdict_assumed(client, died):
    own = b"coder: {model: %s, max_tokens: 16384}" % MODEL.encode()
    patched = client.post(f"{died.get_absolute_url()}patch/", {"file": as_file(own)}).content
    assert {slot.max_tokens for slot in provider_config.read(patched).slots.values()} == {8192}


def test_a_yaml_that_holds_a_key_is_asked_for_and_never_handed_back_altered(client, own, died):
    response = client.get(f"{died.get_absolute_url()}config/?max_tokens.all=4096", follow=True)
    assert "has not kept the text of your YAML" in words(response)


def test_saying_that_the_provider_has_a_yaml_keeps_the_recommendation(client, died):
    before = answer_for(client, died)
    assert before.handover.deploy.in_pages
    client.post("/installation/yaml/", {"flow": died.pk})
    after = client.get(f"{died.get_absolute_url()}recommend/").context["answer"]
    assert (after.pick, Job.objects.count()) == (before.pick, 1)
    assert after.handover.deploy.config


@pytest.mark.parametrize("env", [OLLAMA, OLLAMA.replace(b"qwen3:32b", MODEL.encode())])
def test_an_ollama_model_does_not_take_the_window_of_a_vllm_run(client, died, env):
    accepted(client, drop(client, env))
    response = client.get(f"{died.get_absolute_url()}recommend/")
    assert "A recommendation needs the window of" in words(response)


def test_another_model_in_one_slot_keeps_the_cost_in_dollars_or_says_why_not(client, died):
    def shown(model):
        return client.get(died.get_absolute_url(), {"model.simple": model})

    assert shown("openai/gpt-5-mini").context["analysis"].total_cost.dollars
    assert "The cost is in tokens, because tiny:1b has no price" in words(shown("tiny:1b"))


def test_a_preset_for_a_window_sets_that_window(client, died):
    analysis = client.get(died.get_absolute_url(), {"preset": "w65536"}).context["analysis"]
    assert {model.window for model in analysis.models} == {65536}


def test_an_adopted_summary_size_stays_and_reaches_every_column(client, flow, url):
    run = flow.jobs.create(kind=Job.Kind.MODEL, state=Job.State.DONE, result={"summary_bytes": 900})
    client.post(f"{url}adopt/", {"run": run.pk})
    client.post(f"{url}preset/", {"name": "The same"})
    assert "900, measured" in words(client.get(url))
    columns = (
        client.get(f"{url}compare/?column=default&column=current").context["comparison"].columns
    )
    assert {column.analysis.chains[0].setup.plan.summary_bytes for column in columns} == {900}
    client.post(f"{url}adopt/", {"undo": ""})
    assert "4096, assumed" in words(client.get(url))


@pytest.mark.parametrize("names", [[".env", "lab.yml"], ["one", "other"]])
def test_the_home_page_takes_a_env_and_a_yaml(client, names):
    assert upload(client, ENV, CONFIG, names=names).url.startswith("/installation/")
    assert (installed().settings.agent.last_sec_bytes, Flow.objects.count()) == (40000, 0)


def test_they_can_come_together_with_a_backup(client):
    review = upload(client, DIED.read_bytes(), ENV, names=["pentagi.sql.gz", "own.env"])
    assert review.context["next"] == Flow.objects.get().get_absolute_url()
    accepted(client, review)
    assert installed().settings.agent.last_sec_bytes == 40000


def test_a_faulty_env_among_them_imports_nothing(client):
    refused = upload(client, DIED.read_bytes(), b"SUMMARIZER_USE_QA=yes", names=["a.gz", ".env"])
    assert ("would not start" in words(refused), Flow.objects.count()) == (True, 0)


def test_a_verdict_is_not_kept_if_the_flow_was_moved_while_it_was_worked_out(client, flow):
    install(window="16K")
    other = Installation.objects.create(name="Other")
    judge = Judge()
    Flow.objects.update(installation=other, listed_revision=None)
    judge._judged(flow)
    assert Judge().kept(Flow.objects.all()) == {}


def test_a_verdict_is_not_current_once_the_installation_has_changed(client, flow):
    install(window="16K")
    judge = Judge()
    install(window="1M")
    judge.judge([flow.pk], 0)
    assert Judge().kept(Flow.objects.all()) == {}


def test_a_page_of_a_flow_is_the_same_as_the_command_on_its_file(client, died, chaintune, tmp_path):
    (env := tmp_path / ".env").write_bytes(ENV)
    (config := tmp_path / "p.yml").write_bytes(CONFIG)
    options = ["--env", env, "--provider-config", config, "--json"]
    printed = json.loads(chaintune("replay", DIED, *options)[1])
    accepted(client, drop(client, ENV, CONFIG))
    analysis = Page(died, QueryDict("base=installation")).analysis
    assert (printed["peak_tokens"], printed["least_headroom"]) == (
        analysis.peak_tokens,
        analysis.least_headroom,
    )
