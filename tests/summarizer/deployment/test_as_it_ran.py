"""What a flow's own record gives, and what the installation may add to it."""

import json
from dataclasses import replace

import pytest
from msgspec import structs

from summarizer.analysis.analysis import analyse
from summarizer.analysis.output.as_json import report_json
from summarizer.analysis.report import Report
from summarizer.deployment.scenario import Scenario
from summarizer.record.run_log import ChainLog, Failure, FlowFailure, ModelName, Slot
from tests.harness.data import chain_of, say
from tests.harness.recorded import MODEL, requests, true_preset
from tests.support.analysis import flows_in, installation_of, recorded, replayed, scenario_of

(DIED,) = flows_in("recorded/died/pentagi.sql.gz")
LAST = "SUMMARIZER_LAST_SEC_BYTES"
INSTALLED = installation_of(
    model=MODEL,
    window="64K",
    max_tokens__all=2048,
    server="sglang",
    pentagi="v2.0",
    LAST_SEC_BYTES=30000,
)


def coder(flow, scenario):
    chains = json.loads(report_json(Report(analyse([flow], scenario))))["chains"]
    its = next(chain for chain in chains if chain["type"] == "coder")
    keys = ("window", "max_tokens", "server", "pentagi")
    return [its["deployment"][key] for key in keys], {its["sources"][key] for key in keys}


def test_typed_then_the_record_then_the_installation_then_the_default():
    typed = {"window": "40K", "max_tokens__all": 99, "server": "ollama", "pentagi": "main"}
    (plain,) = recorded("defaults")
    assert coder(DIED, scenario_of(INSTALLED, **typed)) == (
        [40960, 99, "ollama", "v2.2"],
        {"typed"},
    )
    assert coder(DIED, scenario_of(INSTALLED)) == ([32768, 8192, "vllm", "v2.1"], {"as it ran"})
    installed = ([65536, 2048, "sglang", "v2.0"], {"your installation"})
    assert coder(plain, scenario_of(INSTALLED)) == installed
    assert coder(DIED, Scenario(base=INSTALLED)) == installed
    assert coder(plain, scenario_of()) == (
        [None, 16384, "vllm", "v2.2"],
        {None, "PentAGI's default"},
    )


def test_a_refusals_own_number_wins_over_a_providers_row_that_has_changed():
    slots = tuple(Slot(slot.name, slot.model, 1024) for slot in DIED.log.provider.slots)
    log = structs.replace(DIED.log, provider=structs.replace(DIED.log.provider, slots=slots))
    servings = {
        c.chain.agent: c.setup.serving
        for c in analyse([replace(DIED, log=log)], scenario_of()).chains
    }
    assert (servings["coder"].max_tokens, servings["pentester"].max_tokens) == (8192, 1024)


def test_tight_opens_with_its_own_settings_and_equals_its_requests_to_the_byte():
    opened, true = (
        analyse(recorded("tight"), scenario)
        for scenario in (scenario_of(), scenario_of().with_settings(true_preset("tight")))
    )
    assert [result.replay.sizes for result in opened.chains] == [
        result.replay.sizes for result in true.chains
    ]
    agents = {result.chain.agent for result in opened.chains}
    sent = sorted(
        int(request["bytes"]) for request in requests("tight") if request["agent"] in agents
    )
    assert sorted(size for result in opened.chains for size in result.replay.sizes) == sent


def test_each_of_several_flows_opens_as_it_ran_itself():
    analysis = analyse([*recorded("tight"), *recorded("defaults")], scenario_of())
    agents = (result for result in analysis.chains if result.chain.role == "agent")
    assert {result.setup.plan.settings.last_sec_bytes for result in agents} == {24576, 51200}


def test_a_role_that_made_no_summary_takes_no_installed_value_that_would_have_made_one():
    later = {f"ASSISTANT_{LAST}": 36864, "ASSISTANT_SUMMARIZER_KEEP_QA_SECTIONS": 1}
    opened = analyse([DIED], scenario_of(installation_of(**later)))
    plain = analyse([DIED], scenario_of())
    assert [c.replay.sizes for c in opened.chains] == [c.replay.sizes for c in plain.chains]
    assert opened.misfits == 2


@pytest.mark.parametrize(("last", "taken"), [(51200, (40, 51200)), (30000, (10, 51200))])
def test_the_installed_settings_count_only_if_the_run_allows_them_all(last, taken):
    installed = installation_of(MAX_QA_SECTIONS=40, LAST_SEC_BYTES=last)
    settings = scenario_of(installed).deployment_of(DIED).settings.agent
    assert (settings.max_qa_sections, settings.last_sec_bytes) == taken


def test_a_guard_that_would_have_shrunk_the_run_is_not_lent_to_it():
    installed = installation_of(model=MODEL, window="32K", guard=True, pentagi="v2.2")
    lent, plain = (analyse(recorded("defaults"), s) for s in (scenario_of(installed), Scenario()))
    assert lent.peak_tokens == plain.peak_tokens
    assert analyse(lent.flows, Scenario(base=installed)).peak_tokens < plain.peak_tokens


def test_an_assistant_on_a_model_of_its_own_is_judged_on_that_one():
    def assistant(name):
        log = ChainLog(ModelName("openai", name))
        return replace(chain_of([say("human", "h"), say("ai", "a")], "assistant"), log=log)

    analysis = replayed(assistant("gpt-4o"), assistant("gpt-5"))
    assert [model.label for model in analysis.models] == ["openai/gpt-4o", "openai/gpt-5"]


@pytest.mark.parametrize(
    ("server", "refuses"), [("vllm", 1), ("sglang", 1), ("vllm-0.32", 0), ("llama.cpp", 0)]
)
def test_a_server_that_shortens_an_answer_refuses_nothing_at_48k(server, refuses):
    over = sum(int(request["tokens"]) + 16384 > 49152 for request in requests("defaults"))
    scenario = scenario_of(window="48K", server=server, pentagi="v2.1")
    assert over > 0
    assert analyse(recorded("defaults"), scenario).misfits == refuses * over


def test_the_record_goes_before_an_estimate_that_says_that_it_fitted():
    report = Report(analyse([DIED], scenario_of(bytes_per_token=9)))
    assert (report.analysis.misfits, report.verdict.state) == (0, "fails")
    assert "would fail as it did" in report.headline


def test_an_answer_that_would_be_cut_fails():
    chain = chain_of([say("human", "h"), say("ai", "x" * 32_000)])
    report = Report(replayed(chain, window="1M", max_tokens__all=4096, bytes_per_token=3.2))
    assert report.verdict.state == "fails"
    assert "its answer has about 10,000 tokens, and gets 4,096" in report.headline


@pytest.mark.parametrize(
    ("limit", "state"), [(30_000, "fails"), (50_000, "close"), (70_000, "fits")]
)
def test_no_request_may_pass_the_accounts_tokens_a_minute(limit, state):
    (flow,) = recorded("defaults")
    failure = FlowFailure(Failure("rate", limit=limit), "coder")
    told = replace(flow, log=structs.replace(flow.log, failures=(failure,)))
    for its, values in ((flow, {"tokens_a_minute": limit}), (told, {})):
        assert Report(analyse([its], scenario_of(window="1M", **values))).verdict.state == state
