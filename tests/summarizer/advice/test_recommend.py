from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from summarizer.advice import shipped
from summarizer.advice.recommend import recommend
from summarizer.analysis.analysis import analyse
from summarizer.analysis.findings import find
from summarizer.analysis.longer_run import lengthened, parsed_builtin_flows
from summarizer.pentagi.catalogue import SLOTS
from summarizer.pentagi.settings import DEFAULT_PRESET, VARIABLES, Preset
from tests.harness.data import chain_of, original, say, simple_chain
from tests.harness.presets import WINDOWS, make_preset
from tests.harness.unseen import trial_on_unseen_chains
from tests.support import strategies
from tests.support.analysis import as_flow, flows_in, recorded, scenario_of

ASSISTANT = chain_of(original("flow2-assistant"), "assistant")
PENTESTER = chain_of(original("flow1-pentester-task2"))


def search(chains, window, preset=DEFAULT_PRESET, **values):
    scenario = scenario_of(window=window, bytes_per_token=3.2, **{"pentagi": "main"} | values)
    return recommend(as_flow(*chains), scenario.with_settings(preset))


def test_the_assistant_is_made_to_fit_32k():
    found = search([ASSISTANT], 32768)
    assert (found.current.misfits, found.picks[0].misfits) == (43, 0)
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
        assert all(variable.in_range(pick.preset[variable]) for variable in VARIABLES)


@pytest.mark.parametrize("target", [{"window": 49152}, {"model": "anthropic"}], ids=str)
def test_the_three_picks_are_what_their_names_say(target):
    scenario = scenario_of(bytes_per_token=3.2, pentagi="main", **target)
    found = recommend(as_flow(ASSISTANT, PENTESTER), scenario)
    recommended, most_history, cheapest = found.picks
    assert most_history.verbatim >= recommended.verbatim
    assert cheapest.cost.order < recommended.cost.order
    assert cheapest.misfits <= recommended.misfits
    assert cheapest.verbatim * 2 >= found.current.verbatim


def test_keep_your_settings_when_nothing_is_better():
    found = search([chain_of(simple_chain("a"))], 10**6)
    assert found.picks[0].preset == DEFAULT_PRESET
    assert "(now" not in found.explanation
    assert "costs" not in found.explanation


def test_no_setting_can_fix_an_unavoidable_call():
    found = search([chain_of(simple_chain("x" * 200_000, "a"))], 32768)
    assert found.warning.startswith("A window of 32K is too small. A window of 80K would do.")
    assert "“terminal” result" in found.warning


def test_the_longer_run():
    messages = [*simple_chain("x" * 70, system="sys", human="h"), say("ai", "end")]
    first, second = lengthened(chain_of(messages)).history.sections
    assert (first.header.size, [turn.size for turn in first.turns]) == (4, [100, 3, 100, 3])
    assert (second.header.size, [turn.size for turn in second.turns]) == (1, [100, 3, 100, 100, 3])


@pytest.mark.parametrize("window", [32768, 49152, 65536, 98304, 131072])
def test_the_recommendation_holds_on_chains_that_it_has_not_seen(window):
    trial = trial_on_unseen_chains(window, chains=40)
    assert trial.share_worse <= 0.1
    assert trial.misfits <= trial.default_misfits + 0.02
    assert window < 131072 or trial.verbatim_gain >= 1.4


def picked(flows, scenario, pick=0):
    return analyse(flows, recommend(flows, scenario).picks[pick].applied_to(scenario))


def test_both_files_from_a_run_that_died_fit_a_flow_that_the_search_has_not_seen():
    own = picked(recorded("refused"), scenario_of(window=32768, max_tokens__all=8192))
    unseen = analyse(recorded("defaults"), own.scenario)
    assert (own.misfits, own.close_calls, unseen.calls, unseen.misfits) == (0, 0, 178, 0)


def test_max_tokens_is_never_under_the_reserve_or_the_longest_answer_nor_raised_without_need():
    wordy = chain_of([say("human", "h"), say("ai", "x" * 32_000)], "coder")
    found = search(
        [wordy, ASSISTANT],
        32768,
        max_tokens__all=32768,
        max_tokens__adviser=100,
        max_tokens__reflector=5000,
    )
    given = found.picks[0].max_tokens
    assert {*given} == {*SLOTS}
    assert (given["adviser"], given["reflector"], min(given.values())) == (4096, 5000, 4096)
    assert 10_000 <= given["coder"] < 32768


def crashes_on_a_large_first_result(preset):
    messages = simple_chain("x" * 79_000, "a")
    chains = [chain_of(messages, agent) for agent in ("coder", "assistant")]
    return analyse(as_flow(*chains), scenario_of(pentagi="v2.0").with_settings(preset)).crashes


@pytest.mark.parametrize("chain", [ASSISTANT, PENTESTER], ids=["assistant", "pentester"])
@pytest.mark.parametrize(
    "values", [{"window": "128K"}, {"window": "128K", "pentagi": "v2.0"}, {}], ids=str
)
def test_no_pick_can_crash_an_early_release_on_another_run(chain, values):
    found = recommend(as_flow(chain), scenario_of(KEEP_QA_SECTIONS=5, **values))
    assert crashes_on_a_large_first_result(found.current.preset)
    for pick in found.picks:
        assert not crashes_on_a_large_first_result(pick.preset)
    assert "can crash v2.0.0" in found.explanation


def test_no_shipped_preset_can_crash_an_early_release():
    assert crashes_on_a_large_first_result(DEFAULT_PRESET)
    for ready_made in shipped.shipped_presets():
        assert not crashes_on_a_large_first_result(ready_made.preset)


@pytest.mark.parametrize("release", [{}, {"pentagi": "v2.0"}, {"pentagi": "v2.1"}], ids=str)
def test_with_room_to_spare_the_assistant_keeps_more_than_now_on_any_release(release):
    scenario = scenario_of(window="128K", **release)
    after = picked(as_flow(ASSISTANT), scenario)
    assert after.verbatim > analyse(as_flow(ASSISTANT), scenario).verbatim
    assert not after.crashes


def test_a_later_release_keeps_more_sections():
    found = search([ASSISTANT], 131072, pentagi="v2.1")
    assert found.picks[0].preset.assistant.keep_qa_sections > 1


@pytest.mark.parametrize("values", [{}, {"max_tokens__all": 16384}, {"guard": True}], ids=str)
@pytest.mark.parametrize(("window", "is_too_small"), [(32768, False), (16384, True)])
def test_no_pick_cuts_an_answer_that_was_seen(window, is_too_small, values):
    flows = flows_in("cases/long-answers.jsonl")
    found = recommend(flows, scenario_of(window=window, **values))
    assert all(pick.max_tokens["pentester"] > 30_000 / 4 for pick in found.picks)
    assert ("An answer that was seen" in found.warning) is is_too_small
    if is_too_small:
        larger = scenario_of(window=found.would_do, **values)
        again = recommend(flows, larger)
        after = analyse(flows, again.picks[0].applied_to(larger))
        assert (after.misfits, after.close_calls, again.warning) == (0, 0, "")


def peaks(analysis):
    return {"": analysis.peak_tokens} | {
        sender: its.peak_tokens for sender, its in analysis.by_sender.items() if its.chains
    }


def check_no_pick_is_worse(flows, scenario):
    now, found = analyse(flows, scenario), recommend(flows, scenario)
    for pick in found.picks:
        after = analyse(flows, pick.applied_to(scenario))
        failing = [name for name, its in after.by_sender.items() if its.misfits and its.chains]
        assert after.misfits <= now.misfits
        assert all(
            peaks(after)[name] <= peaks(now)[name] for name in failing + [""] * bool(after.misfits)
        )
    return found


@pytest.mark.parametrize(
    ("path", "window"),
    [
        ("database/msgchains.jsonl.gz", 16384),
        ("cases/steady-chain.json", 8192),
        ("cases/prompt-alone-finding.json", 8192),
    ],
)
def test_where_nothing_fits_that_is_said_and_no_pick_is_worse(path, window):
    found = check_no_pick_is_worse(flows_in(path), scenario_of(window=window))
    assert found.warning.startswith(f"A window of {window // 1024}K is too small.")
    assert recommend(flows_in(path), scenario_of(window=found.would_do), alone=True).warning == ""


@settings(max_examples=12)
@given(strategies.chains, strategies.settings, st.integers(5000, 14000), st.booleans())
def test_no_pick_is_worse_than_the_current_settings(messages, current, window, guard):
    scenario = scenario_of(
        window=window, guard=guard, tool_bytes=500, summary_bytes=900, pentagi="main"
    )
    check_no_pick_is_worse(as_flow(chain_of(messages)), scenario.with_settings(Preset(current)))


def test_the_picks_own_findings_do_not_undo_it():
    after = picked(flows_in("database/msgchains.jsonl.gz"), scenario_of(window=32768))
    assert after.cut_prompts == 0
    assert not [
        finding for group in find(after) for finding in group if finding.advice.startswith("Raise")
    ]


@cache
def advice_with_no_data(window):
    return recommend(parsed_builtin_flows(), scenario_of(window=window)).picks[0]


@pytest.mark.parametrize(("window", "kept"), [(32768, 0.5), (131072, 1.3)])
def test_the_advice_with_no_data_holds_on_a_recorded_flow(window, kept):
    scenario = scenario_of(window=window)
    before = analyse(recorded("defaults"), scenario)
    after = before.under(advice_with_no_data(window).applied_to(scenario))
    assert after.misfits == 0
    assert after.verbatim >= kept * before.verbatim


def test_the_shipped_presets_are_what_the_recommender_gives():
    assert shipped.shipped_presets() == [*map(make_preset, WINDOWS)]


def test_a_search_on_many_chains_holds_for_one_that_it_did_not_begin_with(monkeypatch):
    monkeypatch.setattr(
        "summarizer.advice.working_set._hardest_first", lambda tuning_set: tuning_set.chains
    )
    easy = [chain_of(simple_chain(*["x"] * 30), "assistant") for _ in range(12)]
    scenario = scenario_of(window=32768, bytes_per_token=3.2)
    found = check_no_pick_is_worse(as_flow(*easy, ASSISTANT), scenario)
    assert (found.current.misfits, [pick.misfits for pick in found.picks]) == (43, [0, 0, 0])


def test_a_low_max_tokens_stays_where_raising_it_would_make_calls_fail():
    chain = chain_of([say("human", "x" * 30_000), say("ai", "a")])
    found = search([chain], 17_000, max_tokens__all=2048)
    assert (found.current.misfits, found.picks[0].misfits, found.warning) == (0, 0, "")
    assert found.picks[0].max_tokens["pentester"] == 2048
    assert "Long answers may be cut short" in found.explanation
