from types import SimpleNamespace

import pytest

from summarizer.analysis import measures, notes
from summarizer.analysis.analysis import analyse
from summarizer.analysis.cost import Cost
from summarizer.analysis.output.as_text import report_text
from summarizer.analysis.report import Report
from summarizer.analysis.totals import of_chain
from tests.harness.data import chain_of, original, say, simple_chain
from tests.support.analysis import BARE, recorded, replayed, scenario_of
from tests.support.rows import summary_turn

TURN = 30  # the bytes of a turn, besides its result


def test_the_pentester_at_the_defaults():
    analysis = replayed(chain_of(original("flow1-pentester-task2")))
    (result,) = analysis.chains
    assert (result.replay.sizes[0], result.replay.final) == (17006, [54368])
    assert (analysis.summaries, analysis.verbatim) == (9, 20047)
    assert (analysis.least_headroom, analysis.misfits, analysis.fits) == (None, 0, None)


@pytest.mark.parametrize(("size", "headroom"), [(2300, 0), (2301, -1)])
def test_a_call_exactly_at_the_window_fits(size, headroom):
    chain = chain_of([say("human", "x" * (size - 300)), say("ai", "a")])
    found = replayed(chain, window=1024, bytes_per_token=2.3, reserve_tokens=24, tool_bytes=300)
    assert (found.least_headroom, found.fits) == (headroom, headroom == 0)


def test_a_call_that_the_guard_refuses_does_not_fit_even_with_headroom():
    chain = chain_of([say("human", "x" * 5000), say("ai", "a")])
    found = replayed(chain, **BARE | {"bytes_per_token": 10}, window=2048, guard=True)
    assert (found.least_headroom, found.misfits, found.unavoidable) == (1548, 1, 1)


def test_means_over_a_flow_are_weighted_by_calls():
    chains = [chain_of(simple_chain("x" * 70, "", "")), chain_of(simple_chain(""))]
    assert replayed(*chains).verbatim == (0 + 100 + 130 + 0) // 4


def test_share_condensed_sums_over_calls():
    found = replayed(chain_of(simple_chain("x" * 970, "", "")), MAX_BP_BYTES=500, **BARE)
    whole, summary = [11, 1011, 1011 + TURN], 154 + 58 + 100
    assert found.share_condensed == pytest.approx((1000 - summary) / sum(whole))


def cost_of(*results, prices, **more):
    price = ",".join(str(price * 10**6) for price in prices)
    return replayed(chain_of(simple_chain(*results)), price__all=price, **BARE, **more)


def test_with_cache_prices_the_unchanged_start_is_a_read_and_the_rest_a_write():
    cost = cost_of("x" * 70, "", prices=(10, 0, 1, 20)).cost
    assert cost.dollars == pytest.approx(11 * 20 + (11 * 1 + 100 * 20))


def test_the_share_of_hits_can_be_typed_and_the_cost_with_none_stands_beside_it():
    found = cost_of("x" * 70, "", prices=(10, 0, 2), cache_hits=0.5)
    assert found.cost.dollars == pytest.approx(5.5 * 2 + (122 - 5.5) * 10)
    assert found.cost_without_hits.dollars == pytest.approx(122 * 10)
    assert notes.cost_notes(found) == ["With no cache hits, the cost is about $1,220.00."]


def test_condensing_breaks_the_cache_and_pays_the_summarizer():
    cost = cost_of("x" * 970, "", "", prices=(10, 50, 1), MAX_BP_BYTES=500).cost
    reads, writes = 11 + 11, 11 + 1000 + (312 + TURN)
    prompt = 2400 + 1544 + len("human") + 1000 + 120
    assert cost.dollars == pytest.approx(reads + writes * 10 + prompt * 10 + 100 * 50)
    assert cost.tokens == reads + writes + prompt + 100


def test_the_total_cost_adds_the_agents_output():
    found = cost_of("", prices=(1, 7))
    assert (found.cost, found.total_cost) == (Cost(11, 11), Cost(11 + 20, 11 + 20 * 7))


def test_a_model_with_no_price_costs_tokens():
    assert str(replayed(chain_of(simple_chain("")), **BARE).cost) == "11 tokens"


@pytest.mark.parametrize("name", ["defaults", "tight", "refused", "traced"])
def test_at_the_settings_that_it_ran_with_the_cost_is_within_three_percent_of_the_bill(name):
    (flow,) = recorded(name)
    usages = [bill.usage for chain in flow.chains for bill in chain.log.bills]
    usages += [exchange.usage for exchange in flow.log.exchanges]
    billed = sum(usage.input_dollars + usage.output_dollars for usage in usages)
    found = analyse([flow], scenario_of(**flow.calibration.as_it_ran))
    assert found.total_cost.dollars == pytest.approx(billed, rel=0.03)


def test_bedrock_is_not_priced_as_cached_and_a_tiered_price_says_so():
    chain = chain_of(original("flow1-pentester-task2"))
    bedrock = replayed(chain, model="bedrock", price__pentester="3,15,0.3,3.75")
    assert bedrock.total_cost == bedrock.cost_without_hits
    said = notes.cost_notes(replayed(chain, model="gemini/gemini-2.5-pro"))[-1]
    assert "lowest tier's: prompts of over 200,000 tokens cost more" in said


def test_safe_max_tokens_is_held_against_the_providers_default():
    chain = chain_of([say("human", "x" * 28000), say("ai", "a")], "coder")
    report = Report(replayed(chain, model="qwen/qwen-max", **BARE))
    said = "Safe max_tokens for the coder: about 4,768. PentAGI's default of 8,192 is larger."
    assert said in report_text(report)


def test_an_already_condensed_chain_is_a_lower_bound():
    condensed = chain_of([say("human", "h"), *summary_turn("s")])
    assert "lower bound" in notes.lower_bound(replayed(condensed))
    assert notes.lower_bound(replayed(chain_of(simple_chain("a")))) == ""


def test_the_next_call_counts_in_the_peak_and_not_in_the_means_or_the_cost():
    (result,) = replayed(chain_of(simple_chain("x" * 70)), **BARE).chains
    totals = of_chain(result)
    assert (result.calls.tokens, totals.peak_tokens) == ([11, 111], 111)
    assert (totals.verbatim, totals.cost.tokens) == (0, 11)


def test_results_can_be_capped_as_a_what_if():
    chain = chain_of(simple_chain("x" * 9000, "y"))
    found = replayed(chain, max_result_bytes=1000, **BARE)
    assert found.chains[0].calls.tokens[1] == 11 + 20 + 1000


def test_a_change_in_a_share_is_the_difference_of_the_figures_shown():
    def cell(*shares):
        both = (
            SimpleNamespace(share_condensed=share, least_headroom=0, peak_tokens=1)
            for share in shares
        )
        return measures.against(measures.SHARE_CONDENSED, *both)

    assert cell(0.515, 0.624) == ("52%", "−10 points", "")
    assert cell(0.521, 0.524) == ("52%", "", "")
    assert measures.SHARE_CONDENSED.spell(-0.12) == "grew 12%"


@pytest.mark.parametrize(("window", "judgement"), [("1M", ""), ("64K", "worse")])
def test_more_tokens_are_worse_only_where_the_window_is_near(window, judgement):
    chain = chain_of(original("flow1-pentester-task2"))
    base, more = (replayed(chain, window=window, LAST_SEC_BYTES=n) for n in (51200, 102400))
    assert measures.against(measures.PEAK, more, base).judgement == judgement
