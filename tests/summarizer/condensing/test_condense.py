import base64
import copy

import pytest
from hypothesis import given

import summarizer
from summarizer import RESTORE_SETTINGS, InputError, Settings, WindowOverflowError, condense
from summarizer.chains.messages import MARKER, SUMMARY_TOOL, parts_of
from summarizer.condensing.transcript import Transcript
from tests.harness.data import (
    conformance_cases,
    conformance_chain,
    history_of,
    say,
    simple_chain,
    turn,
)
from tests.summarizer.intake.test_formats import ANTHROPIC, OPENAI
from tests.support import strategies


def brief(_prompt):
    return "brief"


def section_sizes(messages):
    sections = history_of(messages, counted=False).sections
    return [section.header.size + sum(turn.size for turn in section.turns) for section in sections]


def test_the_public_api():
    assert summarizer.__all__ == [
        *("ASSISTANT_DEFAULTS", "RESTORE_SETTINGS", "ChatClient", "InputError", "Settings"),
        *("SummaryError", "WindowOverflowError", "condense"),
    ]


def agent_loop(case):
    """PentAGI's loop over real messages, on nothing but the public function."""
    recorded = conformance_chain(case["chain"])
    history, settings = history_of(recorded, counted=False), Settings(**case["settings"])
    transcript = Transcript(history, recorded.__getitem__, case["id_bytes"])
    found = {"calls": [], "overflow": [], "summaries": 0}

    def write(_prompt):
        found["summaries"] += 1
        return "s" * case["summary_bytes"]

    def run(chain, its_settings, **guard):
        return condense(chain, its_settings, write, id_bytes=case["id_bytes"], **guard)

    def guarded(chain):
        guard = {"window": case["window"], "tool_bytes": case["tool_bytes"]}
        return run(chain, None, **guard) if case["window"] else chain

    chain = recorded[: history.has_system]
    for number, section in enumerate(history.sections):
        chain += [recorded[at] for at in section.human_positions]
        if case["restore"] and number:
            chain = run(chain, RESTORE_SETTINGS)
        for live_turn in section.turns:
            if not live_turn.condensed:
                try:
                    chain = guarded(chain)
                except WindowOverflowError as overflow:
                    chain = overflow.messages
                    found["overflow"].append(len(found["calls"]))
                found["calls"].append(section_sizes(chain))
                if live_turn.kind == "completion":
                    chain = run(chain, settings)
            chain += transcript.turn(live_turn, [])
            if live_turn.kind == "tool" and (case["role"] == "assistant" or not live_turn.barrier):
                chain = run(chain, settings)
    return found | {"final": section_sizes(chain)}


# Every seventh case takes in all the chains and kinds of case. All of them take a minute or two.
@pytest.mark.parametrize("case", conformance_cases()[::7], ids=lambda case: case["id"])
def test_real_messages_have_pentagis_sizes(case):
    found = agent_loop(case)
    assert found == {name: case["expected"][name] for name in found}


@given(strategies.chains, strategies.settings)
def test_every_call_keeps_its_result_and_the_input_is_unchanged(messages, settings):
    before = copy.deepcopy(messages)
    result = condense(messages, settings, brief)
    assert result[0] == before[0]
    history = history_of(result)
    assert not any(turn.missing_results or turn.missing_calls for turn in history.turns)
    in_turns = sum(len(turn.positions) for turn in history.turns)
    assert in_turns == sum(stored["role"] in ("ai", "tool") for stored in result)
    for condensed in result:
        condensed.get("parts", []).clear()
    assert messages == before


def test_openai_messages_come_back_as_openai_messages():
    newest = [{"role": "user", "content": "next", "name": "kept as it is"}]
    system, human, call, result, last = condense(OPENAI + newest, Settings(), brief)
    assert [system, human, last] == [*OPENAI[:2], *newest]
    (tool_call,) = call["tool_calls"]
    assert (call["role"], call["content"], tool_call["type"]) == ("assistant", None, "function")
    assert tool_call["function"]["name"] == SUMMARY_TOOL
    assert result == {"role": "tool", "tool_call_id": tool_call["id"], "content": "brief"}


def test_openai_faults_are_repaired_so_that_a_provider_takes_them():
    stray = {"role": "tool", "tool_call_id": "t9", "name": "cat", "content": "x"}
    _, _, ai, *results = condense([*OPENAI[:3], stray], None, brief)
    assert [(call["id"], call["type"]) for call in ai["tool_calls"]] == [
        ("t1", "function"),
        ("t9", "function"),
    ]
    assert sorted(result["tool_call_id"] for result in results) == ["t1", "t9"]


def thinking_turn(result):
    ai, tool = turn(result)
    ai["parts"][0]["tool_call"]["reasoning"] = {"signature": "c2ln"}
    ai["parts"].insert(0, {"type": "text", "text": "I think", "reasoning": {"content": "why"}})
    return [ai, tool]


def test_step_two_carries_reasoning_and_signs_the_new_call():
    messages = [say("human", "h"), *thinking_turn("x" * 900), *turn("last")]
    carried, call = condense(messages, Settings(max_bp_bytes=500), brief)[1]["parts"]
    assert carried == messages[1]["parts"][0]
    signature = call["tool_call"]["reasoning"]["signature"]
    assert base64.b64decode(signature) == b"skip_thought_signature_validator"


def test_step_one_carries_nothing():
    result = condense(
        [say("human", "h"), *thinking_turn("x"), say("human", "next")], Settings(), brief
    )
    assert [(part.kind, part.reasoning) for part in parts_of(result[1])] == [("call", False)]


def failing_on(word):
    return lambda prompt: 1 / 0 if word in prompt else "brief"


def test_a_failure_in_step_2a_keeps_that_turn_and_the_pass_goes_on():
    messages, errors = simple_chain("BAD" * 300, "good" * 300, "last"), []
    result = condense(
        messages, Settings(max_bp_bytes=500), failing_on("BAD"), on_error=errors.append
    )
    assert [turn.condensed for turn in history_of(result).turns] == [False, True, False]
    assert [type(error) for error in errors] == [ZeroDivisionError]


@pytest.mark.parametrize(
    "summarize", [failing_on("BAD"), lambda prompt: " " if "BAD" in prompt else "ok"]
)
def test_any_other_failure_undoes_the_pass(summarize, caplog):
    messages = [*simple_chain("good"), say("human", "2"), *turn("BAD"), say("human", "3")]
    assert condense(messages, Settings(), summarize) == messages
    assert "A summary failed" in caplog.text


def test_on_error_may_raise_to_stop():
    def stop(error):
        raise error

    with pytest.raises(ZeroDivisionError):
        condense(
            [*simple_chain("BAD"), say("human", "2")], Settings(), failing_on("BAD"), on_error=stop
        )


def test_a_long_prompt_loses_its_middle():
    prompts = []
    messages = [
        say("human", "h"),
        say("ai", "é" * 40_000 + "MIDDLE" + "z" * 40_000),
        say("human", "2"),
    ]
    result = condense(messages, Settings(), lambda prompt: prompts.append(prompt) or "brief")
    assert "MIDDLE" not in prompts[0]
    assert 65536 < len(prompts[0].encode()) < 65570
    assert parts_of(result[1])[0].text == MARKER + "brief"


@pytest.mark.parametrize("messages", [[say("ai", "a")], ["text"], ANTHROPIC["messages"]])
def test_a_chain_that_pentagi_cannot_summarize_is_refused(messages):
    with pytest.raises(InputError, match=r"^message \d"):
        condense(messages, Settings(), brief)
