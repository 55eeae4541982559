import pytest

from harness.data import chain_of, history_of, original, say, simple_chain
from summarizer.analysis import verdict
from summarizer.analysis.measures import evaluate
from summarizer.analysis.scenario import Chain, Scenario
from summarizer.assumptions import Assumptions
from summarizer.catalogue import LINEUPS, PROVIDERS, Lineup, Model, Prices, with_window
from summarizer.settings import Preset
from tests.support.rows import summary_turn

BARE = Assumptions(summary_bytes=100, bytes_per_token=1.0, reserve_tokens=0, tool_bytes=0)
TURN = 30  # the bytes of a turn, besides its result


def one(messages, **scenario):
    return evaluate([chain_of(messages)], Scenario(**scenario)).chains[0]


def test_the_pentester_at_the_defaults():
    result = one(original("flow1-pentester-task2"))
    assert (result.replay.sizes[0], result.replay.final) == (17006, [54368])
    assert (len(result.replay.summaries), result.verbatim) == (9, 20047)
    assert (result.least_headroom, result.misfits) == (None, [])


@pytest.mark.parametrize(("size", "headroom"), [(2300, 0), (2301, -1)])
def test_a_call_exactly_at_the_window_fits(size, headroom):
    typed = Assumptions(bytes_per_token=2.3, reserve_tokens=24, tool_bytes=300)
    messages = [say("human", "x" * (size - 300)), say("ai", "a")]
    result = one(messages, lineup=with_window(1024, False), typed=typed)
    assert (result.least_headroom, bool(result.misfits)) == (headroom, headroom < 0)


def test_a_call_that_the_guard_refuses_does_not_fit_even_with_headroom():
    typed = Assumptions(bytes_per_token=10.0, reserve_tokens=0, tool_bytes=0)
    result = one(
        [say("human", "x" * 5000), say("ai", "a")], lineup=with_window(2048, True), typed=typed
    )
    assert (result.least_headroom, result.misfits, len(result.unavoidable)) == (1548, [0], 1)


def test_means_over_a_flow_are_weighted_by_calls():
    chains = [chain_of(simple_chain("x" * 70, "", "")), chain_of(simple_chain(""))]
    assert evaluate(chains, Scenario()).verbatim == (0 + 100 + 130 + 0) // 4


def test_share_condensed_sums_over_calls():
    preset = Preset.from_values({"SUMMARIZER_MAX_BP_BYTES": 500})
    result = one(simple_chain("x" * 970, "", ""), preset=preset, typed=BARE)
    whole, summary = [11, 1011, 1011 + TURN], 154 + 58 + 100
    assert result.share_condensed == pytest.approx((1000 - summary) / sum(whole))


def test_typed_beats_the_model_which_beats_measured_which_beats_assumed():
    chain = Chain(history_of([]), "coder", "c", measured=Assumptions(bytes_per_token=3.1))
    own = Lineup(Model("m", bytes_per_token=2.5))
    found = [
        Scenario(lineup=own, typed=Assumptions(bytes_per_token=2.0)).assumption(
            "bytes_per_token", chain
        ),
        Scenario(lineup=own).assumption("bytes_per_token", chain),
        Scenario().assumption("bytes_per_token", chain),
        Scenario().assumption("tool_bytes", chain),
    ]
    assert found == [(2.0, "typed"), (2.5, "from the model"), (3.1, "measured"), (14100, "assumed")]


def priced(*prices):
    return Lineup(Model("m", 10**6, prices=Prices(*(price * 1e6 for price in prices))))


def test_with_cache_prices_the_unchanged_start_is_a_read_and_the_rest_a_write():
    cost = one(simple_chain("x" * 70, ""), lineup=priced(10, 0, 1, 20), typed=BARE).cost
    assert cost.dollars == pytest.approx(11 * 20 + (11 * 1 + 100 * 20))


def test_condensing_breaks_the_cache_and_pays_the_summarizer():
    preset = Preset.from_values({"SUMMARIZER_MAX_BP_BYTES": 500})
    cost = one(
        simple_chain("x" * 970, "", ""), lineup=priced(10, 50, 1), typed=BARE, preset=preset
    ).cost
    reads, writes = 11 + 11, 11 + 1000 + (312 + TURN)
    prompt = 2400 + 1544 + len("human") + 1000 + 120
    assert cost.dollars == pytest.approx(reads + writes * 10 + prompt * 10 + 100 * 50)
    assert cost.tokens == reads + writes + prompt + 100


def test_a_model_with_no_price_costs_tokens():
    assert str(one(simple_chain(""), typed=BARE).cost) == "11 tokens"


def test_a_provider_gives_each_agent_and_the_summarizer_its_default_model():
    lineup = PROVIDERS["anthropic"]
    found = [lineup.model_for(agent).label for agent in ("generator", "coder", "memorist")]
    assert found == [f"anthropic/claude-{name}" for name in ("opus-4-8", "sonnet-5", "haiku-4-5")]
    assert lineup.summarizer.label == "anthropic/claude-haiku-4-5"


def test_safe_max_tokens_is_held_against_the_providers_default():
    chain = chain_of([say("human", "x" * 20000), say("ai", "a")], "coder")
    (limit,) = evaluate([chain], Scenario(lineup=LINEUPS["qwen/qwen-max"], typed=BARE)).max_tokens
    assert verdict.max_tokens_advice(limit) == (
        "Safe max_tokens for coder: about 12,768. Warning: PentAGI's default of 20,480 is larger."
    )


def test_an_already_condensed_chain_is_a_lower_bound():
    result = evaluate([chain_of([say("human", "h"), *summary_turn("s")])], Scenario())
    assert "lower bound" in verdict.lower_bound(result)
    assert verdict.lower_bound(evaluate([chain_of(simple_chain("a"))], Scenario())) == ""
