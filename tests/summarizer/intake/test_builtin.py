import hashlib

import pytest

from summarizer.engine.replay import Plan, replay
from summarizer.intake.builtin import builtin_flow, flows, sample_flow
from summarizer.intake.parsing import parse_flow
from summarizer.pentagi.catalogue import AGENTS
from summarizer.pentagi.releases import NEWEST
from summarizer.pentagi.settings import Settings
from summarizer.tokens.estimator import GENERAL


@pytest.fixture(scope="module")
def built():
    return builtin_flow()


@pytest.fixture(scope="module")
def chains(built):
    return parse_flow(built).chains


def test_the_sample_stays_as_it_was_released():
    bodies = b"".join(message.body for chain in sample_flow().chains for message in chain.messages)
    assert hashlib.sha256(bodies).hexdigest()[:16] == "079f2a0ad5c12137"


def test_the_same_every_time_and_called_synthetic(built):
    assert builtin_flow() == built
    assert "(synthetic)" in built.name


def test_short_enough_for_a_search(built):
    calls = sum(len(chain.history.calls) for chain in built.chains)
    assert calls + len(built.log.exchanges) <= 450


def test_every_agent_appears_as_pentagi_runs_it(chains):
    assert {chain.agent for chain in chains} == set(AGENTS)
    for chain in chains:
        agent, history = AGENTS[chain.agent], chain.history
        assert history.system_size == pytest.approx(agent.system_prompt_bytes, abs=150)
        assert agent.restored or agent.role == "assistant" or len(history.sections) == 1
        assert not history.has_next_call
        assert not chain.gaps


def test_results_enter_whole_up_to_16_kb(chains):
    largest = max(turn.largest_result[0] for chain in chains for turn in chain.history.turns)
    assert 16_000 < largest < 16_500


def test_no_large_result_is_placed_on_a_closing_turn():
    for script in (*flows._LIGHT, *flows._TYPICAL, *flows._HEAVY):
        closing = {sum(script.turns[: end + 1]) - 1 for end in range(len(script.turns))}
        assert {result.turn for result in script.large} <= set(range(max(closing))) - closing


def test_single_exchanges_reach_the_cut_and_fit_32k(built):
    exchanges = built.log.exchanges
    assert {exchange.kind for exchange in exchanges} == {"summarizer", "adviser", "reflector"}
    assert max(exchange.prompt.size for exchange in exchanges) == NEWEST.prompt_limit
    assert 25_000 < max(map(GENERAL.exchange, exchanges)) <= 32768 - 4096


def test_the_long_conversation_is_merged_under_any_usual_settings(chains):
    history = max((c.history for c in chains if c.role == "assistant"), key=lambda h: h.size)
    plan = Plan(Settings(max_qa_bytes=524288), True, False, None, 0, 29, 4096)
    assert len(replay(history, plan).final) < len(history.sections)
