"""From named values to each agent's model, and back."""

from dataclasses import replace

import pytest

from summarizer import units
from summarizer.chains.assumptions import Assumptions
from summarizer.deployment import envfile, provider_config, servers
from summarizer.deployment.changes import in_order
from summarizer.deployment.files import changes_of_files
from summarizer.deployment.query import read_values
from summarizer.flows.parsed import ParsedChain
from summarizer.pentagi.catalogue import MODELS, Model
from summarizer.record.run_log import ChainLog, ModelName
from tests.harness.data import chain_of, history_of, simple_chain
from tests.support.analysis import as_flow, installation_of, recorded, scenario_of

CONFIG = b"""
simple: {model: small, max_tokens: 2048, price: {input: 0.1, output: 0.2}}
agent: {model: large, max_tokens: 9000}
coder: {model: gpt-4.1}
"""


def serving(scenario, agent="pentester", ran_on=("", ""), max_tokens=None):
    chain = replace(
        chain_of(simple_chain("a"), agent), log=ChainLog(ModelName(*ran_on), max_tokens)
    )
    return scenario.setup(as_flow(chain)[0], chain).serving


def configured(**values):
    scenario = scenario_of(**values)
    of_file = changes_of_files(None, provider_config.read(CONFIG))
    return replace(scenario, changes=tuple(in_order([*of_file, *scenario.changes])))


@pytest.mark.parametrize(
    ("text", "tokens", "shown"),
    [("32K", 32768, "32K"), ("1m", 2**20, "1M"), ("128,000", 128000, "128,000"), ("9", 9, "9")],
)
def test_a_window_as_model_cards_write_it(text, tokens, shown):
    assert scenario_of(window=text).deployment.model_of("coder").window == tokens
    assert units.window(tokens) == shown


def test_a_provider_gives_each_agent_and_the_summarizer_its_default_model():
    scenario = scenario_of(model="anthropic")
    found = [serving(scenario, agent).model.label for agent in ("generator", "coder", "memorist")]
    assert found == [f"anthropic/claude-{name}" for name in ("opus-4-8", "sonnet-5", "haiku-4-5")]
    assert serving(scenario, "reporter").model.label == "anthropic/claude-haiku-4-5"


def test_a_configuration_gives_each_slot_its_model_with_pentagis_fallbacks():
    scenario = configured(window="32K", window__large="64K", pentagi="v2.1")
    servings = [
        serving(scenario, agent) for agent in ("reporter", "assistant", "coder", "pentester")
    ]
    assert [
        (serving.model.label, serving.model.window, serving.max_tokens) for serving in servings
    ] == [
        ("small", 32768, 2048),
        ("large", 65536, 9000),
        ("gpt-4.1", 32768, None),
        ("", 32768, 16384),
    ]
    assert [serving.answer_room for serving in servings] == [2048, 9000, 4096, 16384]


def test_ollama_counts_no_max_tokens_and_has_no_guard():
    found = serving(configured(window="32K", guard=True, server="ollama"))
    assert (found.max_tokens, found.answer_room, found.model.guard_window) == (32768, 4096, None)


def test_with_a_typed_reserve_the_larger_counts():
    rooms = [serving(configured(reserve_tokens=n), "reporter").answer_room for n in (100, 5000)]
    assert rooms == [2048, 5000]


@pytest.mark.parametrize(
    ("name", "window"),
    [
        ("deepseek/deepseek-v4-pro", MODELS["deepseek/deepseek-v4-pro"].window),
        ("deepseek-v4-pro", None),
        ("qwen3.6-35b-a3b", None),
        ("qwen/qwen3.6-35b-a3b", None),
        ("qwen/qwen3-coder-next", None),
        ("moonshot/kimi-k2.5", 262144),
        ("zai/glm-4.7", 204800),
        ("dashscope/qwen3.6-35b-a3b", 262144),
        ("openrouter/anthropic/claude-sonnet-4.5", 200000),
        ("vertex_ai/claude-haiku-4-5@20251001", 200000),
        ("gemini/gemini-2.5-pro", 1048576),
        ("bedrock/converse/openai.gpt-oss-120b-1:0", 128000),
        ("openrouter/qwen/qwen3.8-27b", None),
        ("hosted_vllm/deepseek/deepseek-v4-pro", None),
        ("ollama/glm-4.7", None),
        ("lm_studio/kimi-k2.5", None),
        ("openai/glm-4.7", None),
        ("moonshotai/Kimi-K2.5", None),
    ],
)
def test_only_a_routers_name_takes_a_hosted_window_and_it_has_no_guard(name, window):
    found = serving(scenario_of(model__all=name))
    assert (found.model.label, found.model.window, found.model.guard_window) == (name, window, None)
    assert found.max_tokens == 16384
    ran = serving(scenario_of(), ran_on=("custom", name)).model
    assert (ran.label, ran.window, ran.guard_window) == (name, window, None)


@pytest.mark.parametrize(
    ("prefix", "name", "window"),
    [
        ("moonshot", "kimi-k2.5", 262144),
        ("deepseek", "deepseek-v4-pro", 1_000_000),
        ("", "zai/glm-4.7", 204800),
        ("", "deepseek/deepseek-v4-pro", None),
        ("hosted_vllm", "zai/glm-4.7", None),
    ],
)
def test_a_dotenvs_prefix_goes_before_each_name(prefix, name, window):
    text = f"LLM_SERVER_URL=http://proxy\nLLM_SERVER_PROVIDER={prefix}\nLLM_SERVER_MODEL={name}"
    scenario = scenario_of().with_changes(changes_of_files(envfile.read(text.encode()), None))
    model = serving(scenario).model
    assert (model.label, model.window, model.guard_window) == (name, window, None)


def test_an_earlier_releases_default_model_has_its_window_and_never_a_guard():
    for values, window in [({}, 1_000_000), ({"window.deepseek-v4-flash": "64K"}, 65536)]:
        scenario = scenario_of(**values, guard=True)
        model = serving(scenario, ran_on=(ran := ("deepseek", "deepseek-v4-flash"))).model
        assert (model.label, model.window, model.guard_window) == ("/".join(ran), window, None)


def test_a_slots_own_model_wins_over_the_one_for_all_and_brings_its_price():
    for values in ({"model": "anthropic"}, {"model": "lab:8b", "window": "32K"}):
        scenario = scenario_of(**values, model__simple="openai/gpt-5-mini")
        model = serving(scenario, "reporter").model
        assert (model.label, model.prices) == ("openai/gpt-5-mini", MODELS[model.label].prices)
        assert serving(scenario, "coder").model.label != model.label


def test_a_model_that_was_added_goes_by_its_own_name():
    found = serving(scenario_of(installation_of(Model("Org/Lab-9B", 9000)), model="Org/Lab-9B"))
    assert (found.model.label, found.model.window) == ("Org/Lab-9B", 9000)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("claude-sonnet-4-20250514", True),
        ("claude-3-7-sonnet-20250219", True),
        ("claude-opus-4-1", True),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", False),
        ("claude-sonnet-5", False),
        ("gpt-5", True),
    ],
)
def test_claude_shortens_an_answer_from_4_5_on(name, counts):
    assert servers.hosted(name).counts_max_tokens is counts


def test_a_model_keeps_the_kind_of_server_that_it_is_known_to_be_on():
    installation = installation_of(Model("m", 9000, 9000, server="ollama"))
    ran_on_it = serving(scenario_of(window="32K", guard=True), ran_on=("ollama", "lab"))
    for found in (serving(scenario_of(installation, model="own/m")), ran_on_it):
        assert (found.server.key, found.model.guard_window) == ("ollama", None)


@pytest.mark.parametrize(
    ("release", "guard"), [("v2.0", None), ("v2.1", None), ("v2.2", 400000), ("main", 400000)]
)
def test_only_the_newest_release_has_the_guard(release, guard):
    found = serving(scenario_of(model="gpt-5-mini", pentagi=release))
    assert (found.model.guard_window, found.room) == (guard, 272000)


def test_a_chain_stays_on_its_own_model_with_the_window_that_is_installed_for_it():
    installation = installation_of(Model("lab", 9000), Model("custom/x", 5))
    names = [("openai", "gpt-4o"), ("custom", "gpt-4o"), ("custom", "lab"), ("custom", "x")]
    found = [serving(scenario_of(installation), ran_on=name).model.window for name in names]
    assert found == [128000, None, 9000, 5]


def test_a_recorded_max_tokens_holds_only_for_the_model_that_it_was_sent_to():
    rooms = [
        serving(scenario_of(**values), ran_on=("custom", "lab"), max_tokens=9000).answer_room
        for values in ({"window": "32K"}, {"model": "gpt-4o"})
    ]
    assert rooms == [9000, 8192]


@pytest.mark.parametrize(
    ("values", "source"),
    [
        ({"window": "32K"}, "fitted"),
        ({"model__all": "qwen3:32b"}, "fitted"),
        ({"model": "gpt-4o"}, "general"),
        ({"bytes_per_token": 3}, "ratio"),
    ],
)
def test_one_models_factors_are_not_anothers(values, source):
    (flow,) = recorded("refused")
    assert scenario_of(**values).setup(flow, flow.chains[0]).serving.estimator.source == source


def test_typed_beats_the_model_which_beats_measured_which_beats_assumed():
    chain = ParsedChain(history_of([]), "coder", "c", measured=Assumptions(summary_bytes=900))
    installation, (flow,) = (
        installation_of(Model("m", 9, bytes_per_token=2.5)),
        as_flow(chain),
    )
    found = [
        scenario_of(installation, model="own/m", bytes_per_token=2).assumption(
            "bytes_per_token", flow, chain
        ),
        scenario_of(installation, model="own/m").assumption("bytes_per_token", flow, chain),
        scenario_of().assumption("summary_bytes", flow, chain),
        scenario_of().assumption("tool_bytes", flow, chain),
    ]
    assert found == [(2.0, "typed"), (2.5, "from the model"), (900, "measured"), (14100, "assumed")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("max_tokens.coder", "lots"),
        ("price.all", "1"),
        ("price.all", "1,nan"),
        ("server", "x"),
        ("cache_hits", "2"),
        ("window.m", "0"),
    ],
)
def test_a_bad_value_is_named(name, text):
    assert [*read_values({name: text}).errors] == [name]


@pytest.mark.parametrize("name", ["qwen3:32b", "Qwen/Qwen3-32B"])
def test_a_model_that_the_operator_serves_needs_its_window(name):
    assert "give the window that it is served with" in read_values({"model": name}).errors["model"]
    model = serving(scenario_of(model=name, window="40K")).model
    assert (model.label, model.window) == (name, 40960)
