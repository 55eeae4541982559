import pytest

from harness.data import chain_of, original, say, simple_chain
from harness.unseen import trial_on_unseen_chains
from summarizer.analysis.longer_run import harsher
from summarizer.analysis.recommend import recommend
from summarizer.analysis.scenario import Scenario
from summarizer.catalogue import PROVIDERS, with_window
from summarizer.settings import DEFAULT_PRESET, VARIABLES, Preset

ASSISTANT = chain_of(original("flow2-assistant"), "assistant")
PENTESTER = chain_of(original("flow1-pentester-task2"))


def search(chains, window, preset=DEFAULT_PRESET):
    return recommend(chains, Scenario(preset, with_window(window, False)))


def test_the_assistant_is_made_to_fit_32k():
    found = search([ASSISTANT], 32768)
    assert (found.calls, found.current.misfits, found.picks[0].misfits) == (44, 31, 0)
    assert "from 31 to 0" in found.explanation
    assert "for safety on longer runs" in found.picks[0].note
    assert found.picks[0].summaries <= 44 / 2


def test_a_role_with_no_chains_keeps_its_settings():
    preset = Preset.from_values({"SUMMARIZER_PRESERVE_LAST": False, "SUMMARIZER_MAX_QA_BYTES": 0})
    assert {pick.preset.agent for pick in search([ASSISTANT], 32768, preset).picks} == {
        preset.agent
    }


def test_picks_keep_the_switches_on_and_stay_in_range():
    wild = {"PRESERVE_LAST": False, "USE_QA": False, "MAX_QA_BYTES": 10**8, "KEEP_QA_SECTIONS": 99}
    preset = Preset.from_values({f"SUMMARIZER_{name}": value for name, value in wild.items()})
    for pick in search([PENTESTER], 10**6, preset).picks:
        assert (pick.preset.agent.preserve_last, pick.preset.agent.use_qa) == (True, True)
        assert all(each.in_range(pick.preset[each]) for each in VARIABLES)


@pytest.mark.parametrize("lineup", [with_window(49152, False), PROVIDERS["anthropic"]], ids=str)
def test_the_three_picks_are_what_their_names_say(lineup):
    found = recommend([ASSISTANT, PENTESTER], Scenario(lineup=lineup))
    recommended, most_history, cheapest = found.picks
    assert most_history.verbatim >= recommended.verbatim
    assert cheapest.cost.amount < recommended.cost.amount
    assert cheapest.misfits <= recommended.misfits
    assert cheapest.verbatim * 2 >= found.current.verbatim


def test_keep_your_settings_when_nothing_is_better():
    found = search([chain_of(simple_chain("a"))], 10**6)
    assert found.picks[0].preset == DEFAULT_PRESET
    assert found.explanation.startswith("Keep your settings")


def test_no_setting_can_fix_an_unavoidable_call():
    found = search([chain_of(simple_chain("x" * 200_000, "a"))], 32768)
    assert found.warning.startswith("No setting can fix this: 1 call")


def test_the_harsher_copy():
    messages = [*simple_chain("x" * 70, system="sys", human="h"), say("ai", "end")]
    first, second = harsher(chain_of(messages)).history.sections
    assert (first.header.size, [turn.size for turn in first.turns]) == (4, [100, 3, 100, 3])
    assert (second.header.size, [turn.size for turn in second.turns]) == (1, [100, 3, 100, 100, 3])


@pytest.mark.parametrize("window", [32768, 49152, 65536, 98304, 131072])
def test_the_recommendation_holds_on_chains_that_it_has_not_seen(window):
    trial = trial_on_unseen_chains(window, chains=40)
    assert trial.share_worse <= 0.1
    assert trial.misfits <= trial.default_misfits + 0.02
    assert window < 131072 or trial.verbatim_gain >= 1.4
