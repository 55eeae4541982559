import csv
from importlib.resources import files

import pytest

from summarizer.pentagi import catalogue
from summarizer.pentagi import model_names as lookup
from summarizer.pentagi.catalogue import AGENTS, MODELS, SLOTS, default_slots, slot_of


def test_every_agent_and_single_exchange_has_one_of_the_13_slots():
    kinds = [*AGENTS, "summarizer", "adviser", "reflector", "tool_call_fixer"]
    assert len(SLOTS) == 13
    assert {slot_of(kind) for kind in kinds} == set(SLOTS)
    assert [slot_of(kind) for kind in ("summarizer", "reporter", "memorist")] == [
        "simple",
        "simple",
        "searcher",
    ]


def test_an_input_limit_leaves_the_guard_its_own_figure():
    model = MODELS["openai/gpt-5"]
    assert (model.window, model.guard_window) == (400_000, 400_000)
    assert (model.input_limit, model.output_limit) == (272_000, 128_000)
    assert MODELS["gemini/gemini-2.5-pro"].price_tier == 200_000


def test_checked_limits_name_models_and_lie_below_their_windows():
    for row in csv.DictReader((files(catalogue) / "model_limits.csv").read_text().splitlines()):
        model = MODELS[f"{row['provider']}/{row['name']}"]
        limits = [limit for limit in (model.price_tier, model.input_limit, model.window) if limit]
        assert limits == sorted(set(limits))
        assert row["source"]


def test_bedrock_has_no_cache_prices():
    prices = [model.prices for model in MODELS.values() if model.provider == "bedrock"]
    assert {(price.cache_read, price.cache_write) for price in prices} == {(None, None)}
    assert MODELS["anthropic/claude-haiku-4-5"].prices.cache_read == 0.1


def test_default_slots():
    assert default_slots("anthropic")["coder"] == ("claude-sonnet-5", 20480)
    assert default_slots("ollama")["simple"] == ("", 8192)
    assert default_slots("custom") == {}


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("openai/gpt-5", ["openai/gpt-5"]),
        ("GPT-5", ["openai/gpt-5"]),
        (" OpenAI/GPT-5 ", ["openai/gpt-5"]),
        ("glm-5.2", ["glm/glm-5.2", "qwen/glm-5.2"]),
        ("gpt", []),
        ("", []),
    ],
)
def test_matches(name, found):
    assert lookup.matches(name, MODELS) == found


def test_a_repository_is_not_taken_for_its_hosted_namesake():
    assert lookup.matches("Qwen/Qwen3.5-27B", MODELS) == []
    assert lookup.matches("qwen/qwen3.5-27b", MODELS) == ["qwen/qwen3.5-27b"]


@pytest.mark.parametrize(
    "name",
    ["qwen3:32b", "Qwen/Qwen3-32B", "Qwen/Qwen3.5-27B", "openai/gpt-oss-120b", "zai-org/GLM-4.6"],
)
def test_a_self_hosted_name_gets_no_suggestion(name):
    assert lookup.looks_self_hosted(name)
    assert lookup.suggestions(name, MODELS) == []


def test_no_name_of_the_catalogue_looks_self_hosted():
    names = [*MODELS, *(key.split("/")[1] for key in MODELS)]
    assert [name for name in names if lookup.looks_self_hosted(name)] == []


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("gpt5", "openai/gpt-5"),
        ("opnai/gpt-4o", "openai/gpt-4o"),
        ("claude-sonet-5", "anthropic/claude-sonnet-5"),
        ("anthropic/claude-haiku-4.5", "anthropic/claude-haiku-4-5"),
    ],
)
def test_a_slip_suggests_the_model_first(name, meant):
    assert lookup.suggestions(name, MODELS)[0] == meant
