"""Text in a file is counted, or the file is refused with the place."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from summarizer import condense
from summarizer.errors import InputError
from tests.harness.data import DATA, read, say, shapes, turn
from tests.support.rows import chain_row

TEXT = "Count the jars on the next shelf. " * 30
USER = {"role": "user", "content": "hi"}
ANSWER = {"role": "assistant", "content": "ok"}


def case(name):
    return read((DATA / "cases" / name).read_bytes(), name)


def size_or_refusal(content):
    try:
        return sum(size for _, _, size in shapes(read(content, "f")))
    except InputError as error:
        return str(error)


@pytest.mark.parametrize(
    ("name", "turns", "size"),
    [
        ("responses-instructions.json", 1, 1024),
        ("langchain-tools.json", 2, 88),
        ("langfuse-text-output.json", 1, 52),
        ("langfuse-trace.json", 3, 722),
    ],
)
def test_known_files_are_read_whole(name, turns, size):
    assert shapes(case(name)) == [(turns, 1, size)]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("content-under-message.jsonl", "line 1: message 1: the text under “message”"),
        ("responses-items.json", "message 3: this is an item of OpenAI's Responses API"),
    ],
)
def test_known_files_are_refused_with_what_is_read(name, cause):
    with pytest.raises(InputError, match=f"{cause}.*Chaintune reads PentAGI's"):
        case(name)


@pytest.mark.parametrize(
    "log",
    [
        {"type": "user", "message": USER},
        [{"type": "human", "data": {"content": "hi"}}],
        {"contents": [{"role": "user", "parts": [{"functionResponse": {"response": "hi"}}]}]},
        [{"role": "user", "content": [{"toolResult": {"content": [{"text": "hi"}]}}]}],
        [chain_row(1, [{"role": "human", "content": "hi"}])],
    ],
)
def test_another_agents_log_is_told_what_is_read(log):
    assert "Chaintune reads PentAGI's" in size_or_refusal(log)


def test_system_and_developer_messages_make_one_system_prompt():
    system = [{"role": role, "content": "12345"} for role in ("system", "developer", "system")]
    history = read([*system[:2], USER, ANSWER, system[2], ANSWER])[0].chains[0].history
    assert (history.system_size, len(history.sections), len(history.turns)) == (15, 1, 2)


def test_the_old_functions_are_calls_and_results():
    call = {
        "role": "assistant",
        "content": None,
        "function_call": {"name": "ls", "arguments": "{}"},
    }
    result = {"role": "function", "name": "ls", "content": "a b"}
    (chain,) = read({"messages": [USER, call, result, ANSWER], "functions": [{}]})[0].chains
    assert [turn.size for turn in chain.history.turns] == [len("functionls{}lsa b"), 2]
    assert chain.tool_bytes == len("[{}]")
    with pytest.raises(InputError, match="message 2: use “tool_calls”"):
        condense([USER, call, result], None, str)


def test_a_result_whose_call_was_not_logged_still_counts():
    result = {"role": "tool", "tool_call_id": "c", "name": "ls", "content": "a b"}
    assert shapes(read([USER, ANSWER, result])) == [(1, 1, len("hiokcls{}clsa b"))]
    assert "message 2: this tool result follows no" in size_or_refusal([USER, result])


def test_a_result_that_pentagi_drops_marks_its_chain():
    stray = turn("a b")[1]
    assert read([say("human", "hi"), stray, *turn("c")])[0].chains[0].lost_messages == 1


def test_an_image_in_a_result_counts():
    image = {"type": "image", "source": {"type": "base64", "data": "AAAA" * 100}}
    call = {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "t"}]}
    result = {"type": "tool_result", "tool_use_id": "c", "content": [image]}
    chain = [USER, call, {"role": "user", "content": [result]}]
    assert shapes(read(chain)) == [(1, 1, len("hicfunctiont{}ct") + 300)]


def test_notes_beside_the_text_and_repeats_of_it_change_nothing():
    noted = ANSWER | {"thought": TEXT, "text": "ok", "refusal": None, "annotations": []}
    document = {"messages": [USER, noted], "response": "ok", "info": {"task": TEXT}}
    assert shapes(read(document)) == [(1, 1, 4)]


def test_a_blank_answer_may_have_a_short_note():
    blank = {"role": "ai", "parts": [{"type": "text", "text": "", "origin": "filter"}], "by": "x"}
    assert shapes(read([chain_row(1, [say("human", "hi"), blank])])) == [(1, 1, 2)]


def test_two_exports_in_one_file_do_not_overwrite_each_other():
    rows = [chain_row(1, [say("human", "a")]), chain_row(1, [say("human", "b")], "coder")]
    assert "two different rows have the id 1" in size_or_refusal(rows)


_KEYS = st.sampled_from(
    ["content", "text", "parts", "message", "value", "data", "output", "input", "arguments", "x"]
)
_TYPES = st.sampled_from(
    ["text", "input_text", "refusal", "tool_use", "tool_result", "tool_call", "document", "x"]
)
_WRAPPED = st.recursive(
    st.just(TEXT),
    lambda inner: st.one_of(
        inner.map(lambda held: [held]),
        st.builds(lambda key, held: {key: held}, _KEYS, inner),
        st.builds(lambda kind, key, held: [{"type": kind, key: held}], _TYPES, _KEYS, inner),
        st.builds(lambda key, held: [{"function": {"name": "f", key: held}}], _KEYS, inner),
    ),
    max_leaves=3,
)
_MESSAGES = st.builds(
    lambda role, empty, key, held: {"role": role, "tool_call_id": "c"} | empty | {key: held},
    st.sampled_from(["system", "developer", "user", "assistant", "tool", "function"]),
    st.sampled_from([{}, {"content": None}, {"content": ""}, {"parts": None}, {"text": ""}]),
    _KEYS | st.sampled_from(["tool_calls", "function_call", "refusal", "additional_kwargs"]),
    _WRAPPED,
)


def check_counted_or_refused(content):
    found = size_or_refusal(content)
    if isinstance(found, str):
        assert found.startswith("f: line 1: ")
    else:
        assert found >= len(TEXT) or read(content)[0].chains[0].lost_messages


@given(_MESSAGES, st.sampled_from([[], [USER], [USER, ANSWER]]))
def test_no_text_in_a_message_is_dropped_in_silence(message, before):
    check_counted_or_refused([*before, message])


@given(
    st.sampled_from(["messages", "input"]),
    st.sampled_from(["system", "instructions", "system_prompt", "output", "response", "choices"]),
    _WRAPPED | _MESSAGES,
    st.booleans(),
)
def test_no_prompt_or_answer_beside_the_messages_is_dropped_in_silence(key, other, held, packed):
    check_counted_or_refused({key: [USER], other: json.dumps(held) if packed else held})
