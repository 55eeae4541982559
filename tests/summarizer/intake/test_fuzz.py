"""Any input gives a result or an InputError. EXAMPLES=50000 makes this a longer hunt."""

import gzip
import json
import lzma

import pytest
from hypothesis import assume, given, reject
from hypothesis import strategies as st

from summarizer.analysis.analysis import analyse
from summarizer.analysis.findings import find
from summarizer.chains.messages import MARKER, outline_of, utf8
from summarizer.deployment import envfile
from summarizer.errors import InputError
from summarizer.intake.parsing import parse_flow
from summarizer.intake.rows.prompts import CUT_MARK, parse_prompt
from summarizer.pentagi.settings import Preset
from summarizer.text.literals import literals_in
from tests.harness.data import as_lines, read, say, turn
from tests.summarizer.intake.test_formats import ANTHROPIC, LANGFUSE, OPENAI, as_csv
from tests.support.analysis import scenario_of
from tests.support.rows import chain_row, pentagi_prompt, summarizer_row, summary_turn

_PIECES = st.sampled_from(
    [
        *(f"<{tag}>\n" for tag in ("tasks", "/tasks", "messages", "/messages", "/message")),
        *(
            f"\n</{tag}>\n"
            for tag in ("task", "content", "tool_call", "tool_call_response", "start")
        ),
        *(f'<task id="{n}">\n' for n in range(2)),
        *(f'<message id="{n}" role="{role}">\n' for n in range(3) for role in ("ai", "tool")),
        *(
            f'<{tag} part="{n}">\n'
            for n in range(2)
            for tag in ("content", 'tool_call name="t"', 'tool_call_response name="t"')
        ),
        "text",
    ]
)
_SOUP = st.lists(_PIECES, max_size=12).map(lambda pieces: "".join(pieces).encode())
_ROWS = [
    summarizer_row(1, "s", [*turn("a"), say("ai", "b")], humans=["x", "y"], usage_in=90),
    summarizer_row(2, "t", summary_turn("s")),
    chain_row(
        3, [say("system", "s"), say("human", "h"), *summary_turn("t"), say("ai", MARKER + "s")]
    ),
]
_DOCUMENTS = [OPENAI, ANTHROPIC, LANGFUSE, _ROWS, _ROWS[2]["chain"]]
_FILES = [
    *(json.dumps(document).encode() for document in _DOCUMENTS),
    as_lines(_ROWS).replace(b"\\", b"\\\\"),
    as_csv([{k: row[k] for k in _ROWS[2]} for row in _ROWS]),
    gzip.compress(as_lines(_ROWS), mtime=0),
    lzma.compress(as_lines(_ROWS), preset=0),
    b'COPY public.msgchains (id, type, chain) FROM stdin;\n1\tcoder\t[{"role": "human"}]\n\\.\n',
]
_JUNK = st.sampled_from(
    [
        None,
        True,
        -1,
        1e99,
        "",
        "\ud800",
        "\0",
        "[",
        "tool",
        "ai",
        [],
        [None],
        [[]],
        [{}],
        {},
        {"type": []},
        {"role": "ai"},
    ]
)


@st.composite
def damaged(draw, samples, junk):
    data = draw(samples)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(junk) + data[at + draw(st.integers(0, 20)) :]
    return data


@st.composite
def misshapen(draw):
    document = json.loads(json.dumps(draw(st.sampled_from(_DOCUMENTS))))
    places, holders = [], [document]
    for holder in holders:
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            holders += [holder[key]] if isinstance(holder[key], dict | list) else []
    for holder, key in draw(st.lists(st.sampled_from(places), min_size=1, max_size=2)):
        holder[key] = draw(_JUNK)
    return json.dumps(document).encode()


_TEXTS = st.lists(_SOUP.map(bytes.decode), min_size=1, max_size=4)


def prompt_of(results):
    return pentagi_prompt([message for result in results for message in turn(result)]).encode()


def whole_turns(prompt):
    """An example that is not taken for a prompt does not count."""
    assume(found := parse_prompt(prompt, 29))
    for ai, *results in found.turns:
        assert ai["role"] == "ai"
        assert len(outline_of(ai).tools) == len(results)
    return found.turns


@given(damaged(_TEXTS.map(prompt_of), _PIECES.map(str.encode) | st.binary(max_size=4)))
def test_a_damaged_prompt_gives_whole_turns_or_nothing(prompt):
    whole_turns(prompt)


@given(_TEXTS, _TEXTS, st.integers(0, 400), st.integers(0, 400))
def test_a_prompt_that_is_cut_anywhere_gives_whole_turns(head, tail, before, after):
    prompt = prompt_of(["x" * (32000 - before), *head, "y" * 9000, *tail, "z" * (32600 - after)])
    assert CUT_MARK in prompt
    assert len(whole_turns(prompt)) >= 2


@pytest.mark.parametrize(
    "contents",
    [misshapen(), damaged(st.sampled_from(_FILES), st.binary(max_size=4))],
    ids=["misshapen", "damaged"],
)
@given(st.data())
def test_any_file_gives_flows_that_replay_or_a_clear_error(contents, data):
    """Refusals are checked too, but only the files that are read count as examples."""
    try:
        flows = read(data.draw(contents), "f")
    except InputError as error:
        flows, message = [], str(error)
        assert message.encode().startswith(b"f: ")
    assume(flows)
    for flow in flows:
        analysis = analyse([parse_flow(flow)], scenario_of(window=4000))
        assert analysis.calls <= analysis.misfits <= analysis.requests
        assert find(analysis) or not any(chain.history.calls for chain in flow.chains)


_ENV = b"A=\"x\"\nexport SUMMARIZER_USE_QA='true' # c\r\nSUMMARIZER_MAX_BP_BYTES=5\nB=2"


@given(
    damaged(
        st.just(_ENV),
        st.binary(max_size=2) | st.sampled_from([b'"', b"'", b"#", b"\n", b"=", b" "]),
    )
)
def test_any_env_file_is_patched_to_the_preset_or_gives_a_clear_error(content):
    preset = Preset.from_values({"SUMMARIZER_USE_QA": False, "SUMMARIZER_MAX_BP_BYTES": 9})
    try:
        patched = envfile.patch(content, preset).content
    except InputError as error:
        message = str(error)
        assert message.encode()
        reject()
    else:
        assert envfile.read(patched).preset == preset


@given(st.text(st.sampled_from("a1./:-\\ v\ud800é"), min_size=8))
def test_any_text_gives_literals_that_it_holds_and_that_can_be_shown(text):
    found = literals_in(utf8(f"{text} 10.0.0.7 {text}"))
    assert b"10.0.0.7" in found
    assert all(literal.decode("ascii") in text for literal in found - {b"10.0.0.7"})
