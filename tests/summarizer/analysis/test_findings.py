import re

import pytest

from summarizer.analysis.analysis import analyse
from summarizer.analysis.findings import find
from summarizer.analysis.idle import idle_variables
from summarizer.analysis.report import Report
from tests.harness.data import chain_of, original, simple_chain
from tests.support import analysis
from tests.support.analysis import flows_in, scenario_of

PENTESTER = chain_of(original("flow1-pentester-task2"))
CODER = chain_of(original("flow1-coder-task1"), "coder")


def replayed(chain, window="", guard=False, **values):
    return analysis.replayed(chain, window=window, guard=guard, bytes_per_token=3.2, **values)


def finding(words, result):
    return next((group[0] for group in find(result) if words in group[0].title), None)


def number_in(text):
    return int(re.search(r"\d[\d,]+", text)[0].replace(",", ""))


def test_thrashing_is_found_and_its_advice_ends_it():
    found = finding("most turns", replayed(PENTESTER, LAST_SEC_BYTES=22528, MAX_BP_BYTES=7168))
    assert found.facts.startswith("48 summarizer calls in 46 turns: the system prompt and request")
    mended = replayed(PENTESTER, LAST_SEC_BYTES=number_in(found.advice), MAX_BP_BYTES=7168)
    assert finding("most turns", mended) is None
    assert finding("most turns", replayed(PENTESTER)) is None


def test_an_unavoidable_overflow_names_the_result_and_the_smallest_window():
    found = finding("No setting", replayed(CODER, 32768, False))
    assert (found.result.chain, found.call) == (CODER, 15)
    assert "84.8 KB “terminal” result" in found.facts
    window = number_in(found.advice)
    assert replayed(CODER, window, False).unavoidable == 0
    assert replayed(CODER, window - 1, False).unavoidable == 1


def test_the_system_prompt_and_schemas_alone_can_be_too_much():
    assert (
        "which alone is too much" in finding("No setting", replayed(PENTESTER, 8192, False)).facts
    )


def test_the_estimate_passes_where_the_real_tokens_do_not():
    chain = chain_of(simple_chain(*["x" * 15_000] * 6, ""))
    found = finding("outgrow", replayed(chain, 32768, True, PRESERVE_LAST=False))
    assert "guard, counts only 26,730 tokens, and lets it through" in found.facts
    assert (
        "about 33,413 tokens, and even with the lowest max_tokens there is room for 28,672"
        in found.facts
    )


def test_calls_with_one_cause_make_one_finding():
    found = replayed(PENTESTER, 24000, max_tokens__all=4096)
    assert [group[0].title for group in find(found)] == [
        "The settings let the chain outgrow the window"
    ]
    assert "PentAGI does not know the window" in find(found)[0][0].facts


def test_a_large_result_is_named_beside_a_prompt_that_is_too_much_alone():
    scenario = scenario_of(window=8192, bytes_per_token=3.2)
    facts = finding(
        "No setting", analyse(flows_in("cases/prompt-alone-finding.json"), scenario)
    ).facts
    assert number_in(facts) == pytest.approx(6160, abs=5)
    assert "a 29.3 KB “" in facts


def test_the_what_if_that_a_finding_offers_makes_that_call_avoidable():
    chain = chain_of(simple_chain("x" * 200_000, "a"))
    values = {"window": 32768, "max_tokens__all": 4096}
    step = Report(replayed(chain, **values)).next_step
    assert step.action == "what-if"
    assert replayed(chain, max_result_bytes=step.result_cap, **values).fits


@pytest.mark.parametrize("values", [{"max_tokens__all": 4096}, {}, {"guard": True}])
def test_parallel_results_are_named_together_and_their_what_if_fits(values):
    flows, values = flows_in("cases/parallel-results.jsonl"), values | {"window": "32K"}
    found = finding("No setting", analyse(flows, scenario_of(**values)))
    assert "6 parallel results, 82.6 KB in all" in found.facts
    assert analyse(flows, scenario_of(max_result_bytes=found.result_cap, **values)).fits


def test_max_tokens_above_the_safe_value():
    result = replayed(PENTESTER, 28000, False)
    assert number_in(finding("max_tokens", result).advice) == 28000 - result.peak_tokens
    assert not finding("max_tokens", replayed(PENTESTER, 65536, False))


def test_prompts_that_lose_their_middle_or_do_not_fit():
    assert "2 prompts" in finding("never reaches", replayed(CODER)).facts
    assert finding("summarizer's model", replayed(CODER, 16384, False))
    assert not finding("summarizer's model", replayed(CODER, 32768, False))


def test_summaries_that_grow():
    found = finding(
        "larger than", replayed(chain_of(simple_chain("x" * 600, "", "")), MAX_BP_BYTES=512)
    )
    assert (found.call, found.advice) == (2, "Raise SUMMARIZER_MAX_BP_BYTES.")


def test_settings_that_make_no_difference():
    named = [name.removeprefix("SUMMARIZER_") for name in idle_variables(replayed(PENTESTER))]
    assert {"KEEP_QA_SECTIONS", "USE_QA", "MAX_QA_SECTIONS", "MAX_QA_BYTES"} <= {*named}
    assert not {"PRESERVE_LAST", "LAST_SEC_BYTES"} & {*named}


@pytest.mark.parametrize("guard", [False, True])
def test_the_window_named_for_these_settings_holds_every_call(guard):
    advice = finding("No setting", replayed(CODER, 32768, guard)).advice
    window = number_in(advice.partition("(")[2])
    assert replayed(CODER, window, guard).misfits == 0


@pytest.mark.parametrize(("window", "raises"), [(16384, False), (32768, False), (131072, True)])
def test_a_higher_limit_is_advised_only_where_it_is_sure_to_fit(window, raises):
    found = replayed(PENTESTER, window, LAST_SEC_BYTES=22528, MAX_BP_BYTES=7168)
    assert finding("most turns", found).advice.startswith("Raise") is raises


def test_a_limit_that_a_finding_says_to_lower_is_not_called_idle():
    found = analyse(flows_in("recorded/refused/msgchains.csv.gz"), scenario_of(window=31744))
    named = re.findall(r"ASSISTANT_\w+", finding("outgrow", found).advice)
    assert named
    assert idle_variables(found).isdisjoint(named)


def test_a_flow_that_fits_is_told_how_much_more_its_tightest_call_could_hold():
    result = replayed(chain_of(simple_chain("a")), 32768, tool_bytes=0)
    assert "room for about 36.8 KB more" in finding("any size", result).facts  # 2.3 B a token
    assert not finding("any size", replayed(PENTESTER, 20000))
