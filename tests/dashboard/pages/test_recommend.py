import pytest

from dashboard.models import Flow, Job
from summarizer.deployment import envfile, provider_config
from tests.harness.data import original, simple_chain
from tests.harness.recorded import DIED, rows_path
from tests.support.jobs import searched, work
from tests.support.pages import flow_of, install, words


def test_a_search_over_chosen_flows_opens_and_exports_just_those(client, flow, url):
    other = flow_of(client, original("flow2-assistant"), names=["other"], agent="assistant")
    response = searched(client, flow, f"window=48K&bytes_per_token=3.2&flow={flow.pk},{other.pk}")
    answer = response.context["answer"]
    assert "All 90 calls fit a window of 48K" in words(response)
    assert all(change.reason for change in answer.changes)
    opened = client.get(answer.open_link).context["comparison"].columns[-1]
    assert opened.report.headline == answer.report.headline
    assert (
        envfile.read(client.get(f"{url}env/?{answer.files}").content).preset == answer.pick.preset
    )
    slots = provider_config.read(client.get(f"{url}config/?{answer.files}").content).slots
    assert {name: slot.max_tokens for name, slot in slots.items()} == answer.pick.max_tokens


def test_a_search_of_another_flow_opens_that_one(client, flow):
    other = flow_of(client, simple_chain("a"), names=["other"])
    answer = searched(client, flow, f"window=48K&flow={other.pk}").context["answer"]
    assert answer.open_link.startswith(other.get_absolute_url())


def test_the_same_values_are_searched_once(client, flow, url):
    assert 'hx-trigger="load, submit"' in client.get(f"{url}recommend/?window=64K").text
    searched(client, flow, "window=64K")
    client.post(f"{url}recommend/?window=64K")
    assert Job.objects.count() == 1


def test_a_provider_made_in_pentagis_pages_gets_a_table_and_no_file(client):
    flow = flow_of(client, DIED.read_bytes())
    response = searched(client, flow)
    assert ("“Max Tokens”" in words(response), "download-config" in response.text) == (True, False)
    assert "download-config" in searched(client, flow, "in_pages=false").text


def test_a_window_that_is_too_small_is_said_first_with_one_that_would_do(client, flow):
    answer = searched(client, flow, "window=16K").context["answer"]
    name, link = answer.would_do
    assert answer.warning[0] == f"A window of 16K is too small. A window of {name} would do."
    larger = searched(client, flow, link.partition("?")[2]).context["answer"]
    assert larger.report.verdict.state == "fits"


def test_the_window_table_and_the_bill(client):
    response = searched(
        client, flow_of(client, rows_path("defaults").read_bytes()), "window=32K&windows=1"
    )
    bill = response.context["answer"].bill
    assert sum(line.share for line in bill.by_agent) == pytest.approx(1)
    assert sum(line.share for line in bill.by_part) == pytest.approx(1)
    assert bill.by_agent[0].name == "Pentester"
    assert "cannot judge how good its summaries would be" in bill.cheaper_summarizer
    table = words(response)
    assert ("16K Too small" in table, "--max-model-len 65536" in table) == (True, True)


def test_a_death_leads_to_its_options_with_the_advised_one_open(client):
    flow = flow_of(client, DIED.read_bytes())
    response = searched(client, flow)
    answer = response.context["answer"]
    stay, larger = answer.options
    assert (stay.state, larger.state, stay.reason) == ("fits", "fits", "")
    assert stay.outcome.look_backs < answer.now.analysis.look_backs.kept
    assert larger.outcome.look_backs >= answer.now.analysis.look_backs.kept
    assert answer.option is larger
    assert f"--max-model-len {larger.window}" in words(response)

    staying = client.get(answer.option_links[0][1])
    assert staying.context["answer"].option == stay
    steps = [step.code for step in staying.context["answer"].handover.deploy.steps]
    assert not [code for code in steps if "--max-model-len" in code]


def test_the_markdown_and_compare_have_the_same_options(client):
    flow = flow_of(client, DIED.read_bytes())
    answer = searched(client, flow).context["answer"]
    markdown = client.get(f"{flow.get_absolute_url()}report.md?{answer.files}").text
    columns = client.get(answer.compare_link).context["comparison"].columns[1:]
    for option, column in zip(answer.options, columns, strict=True):
        assert option.title in markdown
        analysis = column.report.analysis
        assert (analysis.summaries, analysis.look_backs_kept) == (
            option.outcome.summaries,
            option.outcome.look_backs,
        )


def test_a_hosted_model_that_is_named_is_one_more_option(client):
    flow = flow_of(client, DIED.read_bytes())
    answer = searched(client, flow, "also=openai/gpt-5-mini").context["answer"]
    hosted = answer.options[-1]
    assert (hosted.model, hosted.state) == ("openai/gpt-5-mini", "fits")
    chosen = client.get(answer.option_links[-1][1])
    assert "gpt-5-mini" in chosen.context["answer"].report.headline


def test_a_healthy_run_on_a_hosted_model_leads_with_its_gain(client):
    flow = flow_of(client, rows_path("defaults").read_bytes())
    response = searched(client, flow, "model=anthropic")
    answer = response.context["answer"]
    before, after = answer.now.analysis.look_backs.kept, answer.picked.look_backs.kept
    assert after > 2 * before
    assert f"These settings keep {after} of 104 look-backs in place of {before}" in answer.gain
    assert "--max-model-len" not in words(response)


def test_the_first_answer_with_no_flow_is_the_same_view_and_the_commands(client, chaintune):
    asked = client.post(
        "/installation/answer/", {"model": "lab:8b", "window": "64K", "next": "/start/"}
    )
    url = client.get(asked.url).url
    client.post(url)
    work()
    response = client.get(url)
    assert "This rests on synthetic flows" in words(response)
    _, printed, _ = chaintune("recommend", "--window", "64K", "--no-guard")
    assert envfile.read(printed.encode()).preset == response.context["answer"].pick.preset
    assert "No flow yet?" in words(client.get("/"))


@pytest.mark.parametrize("change", ["window", "model", "flow", "turns"])
def test_a_result_that_may_no_longer_hold_hands_out_nothing(client, change):
    install({"lab": 49152})
    first, other = (
        flow_of(client, simple_chain(name), names=[name]) for name in ("first", "other")
    )
    job = searched(client, first, f"model=own/lab&flow={first.pk},{other.pk}").context["job"]
    match change:
        case "window" | "model":
            install({"lab": 24576} if change == "window" else {})
        case "flow":
            client.post(f"{other.get_absolute_url()}delete/")
        case "turns":
            flow_of(client, simple_chain("other", "x" * 400_000), names=["other"])
            assert Flow.objects.count() == 2
    response = client.get(job.get_absolute_url())
    assert "may no longer hold" in words(response)
    assert ("verdict good" in response.text, "download-env" in response.text) == (False, False)


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("window=32K&flow=1-1200", "takes at most 500 flows"),
        ("window=32K&SUMMARIZER_MAX_BP_BYTES=40KB", "Write 40960"),
        ("model=openai/gpt5", "Did you mean openai/gpt-5"),
        ("", "What window is your model served with?"),
    ],
)
def test_no_search_runs_on_a_value_that_is_bad_or_missing(client, url, query, said):
    assert said in words(client.post(f"{url}recommend/?{query}"))
    assert not Job.objects.exists()


def test_a_draft_that_fits_is_not_called_today_and_gets_the_same_advice(client):
    flow = flow_of(client, DIED.read_bytes())
    draft = (
        "max_tokens.all=4096&SUMMARIZER_LAST_SEC_BYTES=40000"
        "&ASSISTANT_SUMMARIZER_LAST_SEC_BYTES=40000&ASSISTANT_SUMMARIZER_KEEP_QA_SECTIONS=1"
    )
    plain, drafted = searched(client, flow), searched(client, flow, draft)
    assert drafted.context["answer"].option.title == plain.context["answer"].option.title
    assert ("Today" in words(plain), "Today" in words(drafted)) == (True, False)
    assert "nothing to gain" not in words(drafted)


def test_a_provider_that_ignores_the_yaml_is_told_of_whichever_flow_ran_on_it(client):
    died = flow_of(client, DIED.read_bytes())
    newer = flow_of(client, rows_path("tight").read_bytes())
    query = f"window=32K&in_pages=false&flow={died.pk},{newer.pk}"
    said = "One of these flows ran on a provider that was made in PentAGI's pages"
    assert said in words(searched(client, newer, query))
