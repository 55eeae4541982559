import re

import pytest

from harness.data import chain_of, original, simple_chain
from summarizer.analysis.findings import find
from summarizer.analysis.measures import evaluate
from summarizer.analysis.scenario import Scenario
from summarizer.catalogue import NO_WINDOW, with_window
from summarizer.settings import Preset

PENTESTER = chain_of(original("flow1-pentester-task2"))
CODER = chain_of(original("flow1-coder-task1"), "coder")


def replayed(chain, lineup=NO_WINDOW, **values):
    preset = Preset.from_values({f"SUMMARIZER_{name}": value for name, value in values.items()})
    return evaluate([chain], Scenario(preset, lineup))


def finding(words, result):
    return next((group[0] for group in find(result) if words in group[0].title), None)


def number_in(text):
    return int(re.search(r"\d[\d,]+", text)[0].replace(",", ""))


def test_thrashing_is_found_and_its_advice_ends_it():
    found = finding("Thrashing", replayed(PENTESTER, LAST_SEC_BYTES=22528, MAX_BP_BYTES=7168))
    assert found.facts.startswith("48 summarizer calls in 46 turns: the system prompt and request")
    mended = replayed(PENTESTER, LAST_SEC_BYTES=number_in(found.advice), MAX_BP_BYTES=7168)
    assert finding("Thrashing", mended) is None
    assert finding("Thrashing", replayed(PENTESTER)) is None


def test_an_unavoidable_overflow_names_the_result_and_the_smallest_window():
    found = finding("No setting", replayed(CODER, with_window(32768, False)))
    assert (found.chain, found.call) == (CODER, 15)
    assert "84.8 KB “terminal” result" in found.facts
    window = number_in(found.advice)
    assert replayed(CODER, with_window(window, False)).unavoidable == 0
    assert replayed(CODER, with_window(window - 1, False)).unavoidable == 1


def test_the_system_prompt_and_schemas_alone_can_be_too_much():
    assert (
        "alone are too much"
        in finding("No setting", replayed(PENTESTER, with_window(8192, False))).facts
    )


def test_the_estimate_passes_where_the_real_tokens_do_not():
    chain = chain_of(simple_chain("x" * 90_000, ""))
    found = finding("estimate passes", replayed(chain, with_window(32768, True)))
    assert "counts 26,685 tokens" in found.facts
    assert "about 33,357, with room for 28,672" in found.facts


def test_no_guard_is_pointed_out_only_where_there_is_none():
    assert finding("no guard", replayed(PENTESTER, with_window(32768, False)))
    assert not finding("no guard", replayed(PENTESTER, with_window(32768, True)))


def test_max_tokens_above_the_safe_value():
    result = replayed(PENTESTER, with_window(28000, False))
    assert number_in(finding("max_tokens", result).advice) == 28000 - result.peak_tokens
    assert not finding("max_tokens", replayed(PENTESTER, with_window(65536, False)))


def test_prompts_that_lose_their_middle_or_do_not_fit():
    assert "2 prompts" in finding("lose their middle", replayed(CODER)).facts
    assert finding("summarizer's model", replayed(CODER, with_window(16384, False)))
    assert not finding("summarizer's model", replayed(CODER, with_window(32768, False)))


def test_summaries_that_grow():
    found = finding(
        "larger than", replayed(chain_of(simple_chain("x" * 600, "", "")), MAX_BP_BYTES=512)
    )
    assert (found.call, found.advice) == (2, "Raise SUMMARIZER_MAX_BP_BYTES.")


def test_settings_that_make_no_difference():
    named = re.findall(r"SUMMARIZER_(\w+)", finding("no difference", replayed(PENTESTER)).facts)
    assert {"KEEP_QA_SECTIONS", "USE_QA", "MAX_QA_SECTIONS", "MAX_QA_BYTES"} <= {*named}
    assert not {"PRESERVE_LAST", "LAST_SEC_BYTES"} & {*named}


@pytest.mark.parametrize("guard", [False, True])
def test_the_window_named_for_these_settings_holds_every_call(guard):
    advice = finding("No setting", replayed(CODER, with_window(32768, guard))).advice
    window = number_in(advice.partition("(")[2])
    assert replayed(CODER, with_window(window, guard)).misfits == 0


def test_advice_to_raise_a_limit_says_when_the_chain_already_overflows():
    def advice(window):
        lineup = with_window(window, False)
        result = replayed(PENTESTER, lineup, LAST_SEC_BYTES=22528, MAX_BP_BYTES=7168)
        return finding("Thrashing", result).advice

    assert "already overflows" in advice(16384)
    assert "already overflows" not in advice(65536)
