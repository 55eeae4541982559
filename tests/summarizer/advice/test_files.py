"""A file that is handed back is read with a plain loader, and held against its list."""

import pytest
from ruamel.yaml import YAML

from summarizer.advice import files
from summarizer.advice.recommend import recommend
from summarizer.analysis.analysis import analyse
from summarizer.deployment import provider_config
from summarizer.errors import InputError
from summarizer.pentagi.catalogue import SLOTS
from tests.harness.data import DATA, chain_of, simple_chain
from tests.support.analysis import flows_in, replayed, scenario_of

OWN = (DATA / "cases/long-answers.yml").read_bytes()
PARTIAL = b"pentester: {model: m, max_tokens: 32768, temperature: 0.2}\n"


def stated(data):
    slots = YAML(typ="safe", pure=True).load(data)
    slots = {
        "simple_json": slots.get("simple", {}),
        "assistant": slots.get("primary_agent", {}),
    } | slots
    return {(slot, key): value for slot, keys in slots.items() for key, value in keys.items()}


def listed(before, after):
    load, changes = YAML(typ="safe", pure=True).load, provider_config.changes(before, after)
    return {(slot, change.key): load(change.after) for change in changes for slot in change.slots}


def searched(**values):
    now = analyse(flows_in("cases/long-answers.jsonl"), scenario_of(**values))
    return now, now.under(recommend(now.flows, now.scenario).picks[0].applied_to(now.scenario))


def patched(own, now, picked):
    return files.patched_config(own, now.scenario.deployment, picked.scenario.deployment)


@pytest.mark.parametrize("own", [OWN, OWN.replace(b"16384", b"8192"), PARTIAL], ids=len)
def test_a_patched_file_is_the_old_one_with_the_listed_changes(own):
    config = patched(own, *searched(window="32K"))
    assert stated(config) == stated(own) | listed(own, config)
    assert listed(own, config).items().isdisjoint(stated(own).items())


def test_an_added_slot_keeps_the_sampling_that_it_had_while_it_was_missing():
    after = stated(patched(PARTIAL, *searched(window="32K")))
    assert [after["coder", key] for key in ("temperature", "top_p", "n")] == [1, 1, 1]
    assert (after["pentester", "temperature"], ("pentester", "top_p") in after) == (0.2, False)


@pytest.mark.parametrize(("server", "top_p"), [("vllm", [1, 1]), ("ollama", [0.9, 0.95])])
def test_a_new_file_lists_all_that_it_states_and_keeps_pentagis_own_sampling(server, top_p):
    config = files.new_config(replayed(chain_of(simple_chain("a")), window="32K", server=server))
    after = stated(config)
    assert after == listed(None, config)
    assert {after[slot, "temperature"] for slot in SLOTS} == {1}
    assert [after["installer", "top_p"], after["pentester", "top_p"]] == top_p


def test_bedrock_gets_no_new_file_and_its_own_keeps_its_reasoning():
    now, picked = searched(model="bedrock")
    with pytest.raises(InputError, match="reasoning and temperature"):
        files.new_config(picked)
    own = b"coder: {max_tokens: 9, reasoning: {max_tokens: 2048}}"
    config = patched(own, now, picked)
    assert {change.key for change in provider_config.changes(own, config)} <= {"max_tokens", "json"}
    assert stated(config)["coder", "reasoning"] == {"max_tokens": 2048}
