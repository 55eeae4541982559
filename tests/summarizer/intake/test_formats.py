import csv
import gzip
import io
import json
import lzma

import pytest

from summarizer import streams
from summarizer.errors import InputError
from summarizer.intake.files import read_files
from tests.harness.data import (
    DATA,
    DATABASE,
    as_lines,
    export_rows,
    export_shapes,
    read,
    say,
    shapes,
    simple_chain,
    unzipped,
)

FLOW_2 = [(44, 11, 200194)]


def as_csv(rows, header=str, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **dialect)
    writer.writerow(map(header, rows[0]))
    writer.writerows((row | {"chain": json.dumps(row["chain"])}).values() for row in rows)
    return text.getvalue().encode()


def with_chain(rows, spell):
    return [row | {"chain": spell(row["chain"])} for row in rows]


EXPORTS = {
    "pretty array": lambda rows: json.dumps(rows, indent=2).encode(),
    "chain as a string": lambda rows: as_lines(with_chain(rows, json.dumps)),
    "doubled backslashes": lambda rows: as_lines(rows).replace(b"\\", b"\\\\"),
    "wrapped by a GUI": lambda rows: json.dumps({"select * from msgchains": rows}).encode(),
    "newest first": lambda rows: as_lines(reversed(rows)),
    "blank lines and CRLF": lambda rows: b"\r\n" + as_lines(rows).replace(b"\n", b"\r\n\r\n"),
    "byte-order mark": lambda rows: b"\xef\xbb\xbf" + as_lines(rows),
    "UTF-16, gzipped": lambda rows: gzip.compress(as_lines(rows).decode().encode("utf-16")),
    "xz": lambda rows: lzma.compress(as_lines(rows), preset=0),
    "semicolons": lambda rows: b"sep=;\r\n" + as_csv(rows, delimiter=";"),
    "tabs and capitals": lambda rows: as_csv(rows, str.upper, delimiter="\t"),
    "roles in capitals": lambda rows: as_lines(
        with_chain(rows, lambda chain: [m | {"role": f"{m['role'].upper()} "} for m in chain])
    ),
    "all quoted": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "NULL spelled out": lambda rows: as_csv([row | {"task_id": "NULL"} for row in rows]),
    "CSV with doubled backslashes": lambda rows: as_csv(rows).replace(b"\\", b"\\\\"),
}


@pytest.mark.parametrize("spell", EXPORTS.values(), ids=EXPORTS)
def test_every_spelling_of_an_export_gives_the_same_history(spell):
    assert shapes(read(spell(export_rows(2)))) == FLOW_2


@pytest.mark.parametrize("space", [" ", "-", ""])
def test_column_names_written_as_words_still_tell_flows_apart(space):
    flows = read(as_csv(export_rows(), lambda name: name.title().replace("_", space)))
    clean = read(as_csv(export_rows()))
    assert len(clean) > 1
    assert [(flow.name, shapes([flow])) for flow in flows] == [
        (flow.name, shapes([flow])) for flow in clean
    ]


@pytest.mark.parametrize("name", ["msgchains.json.gz", "msgchains.csv.gz"])
def test_psqls_exports_agree(name):
    assert shapes(read((DATABASE / name).read_bytes())) == export_shapes()


@pytest.mark.parametrize(
    "statement",
    [
        "COPY (SELECT row_to_json(m) FROM msgchains m) TO STDOUT",
        "COPY (SELECT row_to_json(m) FROM msgchains m) TO STDOUT CSV",
        "COPY (SELECT row_to_json(m) FROM msgchains m) TO STDOUT CSV HEADER",
        "COPY (SELECT json_agg(m) FROM msgchains m) TO STDOUT",
        "COPY msgchains TO STDOUT",
        "COPY msgchains TO STDOUT CSV",
        "COPY msgchains TO STDOUT CSV HEADER DELIMITER ';'",
    ],
)
def test_what_copy_really_writes(pentagi, statement):
    assert shapes(read(pentagi.copy(statement))) == export_shapes()


@pytest.mark.parametrize("doubled", [False, True])
def test_values_and_escapes_may_straddle_chunks(monkeypatch, doubled):
    content = json.dumps(export_rows(2)).encode()
    monkeypatch.setattr(streams, "chunks_of", lambda text: iter(lambda: text.read(997), ""))
    monkeypatch.setattr("summarizer.intake.recognising.chunks_of", streams.chunks_of)
    assert shapes(read(content.replace(b"\\", b"\\\\") if doubled else content)) == FLOW_2


def test_a_very_large_cell():
    row = {"id": 1, "type": "coder", "flow_id": 1, "chain": [say("human", "x" * 3_000_000)]}
    assert shapes(read(as_csv([row]))) == [(0, 1, 3_000_000)]


def test_a_windows_path_is_not_taken_for_doubled_backslashes():
    assert shapes(read([say("human", "C:\\new\\users\\")])) == [(0, 1, 13)]


def test_an_export_split_over_files_is_one_export():
    rows = export_rows(2)
    files = [("a", io.BytesIO(as_lines(rows[:1]))), ("b", io.BytesIO(as_lines(rows[1:])))]
    assert shapes(read_files(files)) == FLOW_2


def test_an_export_with_no_header_keeps_its_bill():
    content = unzipped(DATA / "recorded/refused/msgchains.csv.gz")
    (flow,), (bare,) = read(content), read(content.partition(b"\n")[2])
    assert flow.chains[0].log.bills[0].usage.input_dollars > 0
    assert [chain.log for chain in bare.chains] == [chain.log for chain in flow.chains]


def test_what_pentagi_sent_to_langfuse_gives_the_chains_of_its_rows():
    def agents_and_turns(name):
        (flow,) = read((DATA / "recorded/traced" / name).read_bytes())
        return sorted((chain.agent, len(chain.history.turns)) for chain in flow.chains)

    assert agents_and_turns("ingestion.jsonl.xz") == agents_and_turns("msgchains.csv.gz")


def test_generations_of_one_chain_are_one_chain_beside_other_files():
    generations = (DATA / "cases/langfuse-generations.jsonl").read_bytes()
    files = [("g.jsonl", io.BytesIO(generations)), ("b", io.BytesIO(as_lines(simple_chain("a"))))]
    (flow,) = read_files(files)
    assert flow.name == "g and 1 more"
    assert [(chain.agent, len(chain.history.calls)) for chain in flow.chains] == [
        ("coder", 3),
        (None, 1),
    ]


OPENAI = [
    {"role": "system", "content": "sys"},
    {"role": "user", "content": [{"type": "text", "text": "héllo"}]},
    {
        "role": "assistant",
        "content": "ok",
        "tool_calls": [
            {"id": "t1", "type": "function", "function": {"name": "ls", "arguments": '{"a":1}'}}
        ],
    },
    {"role": "tool", "tool_call_id": "t1", "content": '{"b":[2]}'},
    {"role": "assistant", "content": "done"},
]
ANTHROPIC = {
    "system": [{"type": "text", "text": "sys"}],
    "messages": [
        {"role": "user", "content": "héllo"},
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "never counted", "signature": "c2ln"},
                {"type": "text", "text": "ok"},
                {"type": "tool_use", "id": "t1", "name": "ls", "input": {"a": 1}},
            ],
        },
        {
            "role": "user",
            "content": [
                {
                    "type": "tool_result",
                    "tool_use_id": "t1",
                    "content": [
                        {"type": "text", "text": '{"b":'},
                        {"type": "text", "text": "[2]}"},
                    ],
                }
            ],
        },
        {"role": "assistant", "content": [{"type": "text", "text": "done"}]},
    ],
}
LANGFUSE = {
    "name": "openai-generation-ex",
    "input": {"tools": [{"n": 1}], "messages": [*OPENAI[:3], OPENAI[3] | {"content": {"b": [2]}}]},
    "output": OPENAI[4],
    "metadata": {"agent": "coder"},
}
CHATS = {
    "bare": OPENAI,
    "under a key": {"model": "m", "messages": OPENAI},
    "under any key": {"reward": 1, "conversation": OPENAI},
    "a message a line": as_lines(OPENAI),
    "roles in capitals": [message | {"role": message["role"].upper()} for message in OPENAI],
    "anthropic": ANTHROPIC,
    "langfuse": LANGFUSE,
    "langfuse with a bare list": LANGFUSE | {"input": OPENAI[:4]},
    "langfuse as text": {key: json.dumps(value) for key, value in LANGFUSE.items()},
}


@pytest.mark.parametrize("content", CHATS.values(), ids=CHATS)
def test_chat_formats_give_the_same_sizes(content):
    history = read(content)[0].chains[0].history
    call, result = len('t1functionls{"a":1}'), len('t1ls{"b":[2]}')
    assert [turn.size for turn in history.turns] == [2 + call + result, 4]
    assert [section.header.size for section in history.sections] == [3 + 6]


def test_thinking_is_reasoning_that_a_summary_can_carry():
    assert read(ANTHROPIC)[0].chains[0].history.turns[0].carried == len("ok")


def test_a_generation_names_its_agent_and_measures_its_schemas():
    (chain,) = read(LANGFUSE)[0].chains
    assert (chain.agent, chain.tool_bytes) == ("coder", len('[{"n":1}]'))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", "there are no messages"),
        (b"[]", "there are no messages"),
        (b"hello", "line 1: this is neither JSON nor a CSV"),
        (
            b'[\n{"role": "human", "text": "a"},\n{"role" "ai"}, {}, {}, {}]',
            "line 3: this is not valid JSON",
        ),
        (b'[{"role": "human", "text": "a', "line 1: the JSON ends too early"),
        ('[{"role": "human", "text": "é"}]'.encode("cp1252"), "not UTF-8"),
        (gzip.compress(b"[" * 9, mtime=0)[:-9], "gzip data is damaged"),
        (lzma.compress(b"[" * 9)[:-9], "xz data is damaged"),
        ([{"id": "s", "traceId": "t", "type": "SPAN"}], "there are no messages"),
        ([say("ai", "a")], "message 1: a chain must start with a system or human"),
        ([say("human", "a"), say("system", "b")], "message 2: a system message can only be"),
        ([say("human", "a"), say("robot", "b")], "message 2: the role “robot”"),
        ([say("human", "a"), 7], "message 2: this is not a message"),
        ([say("human", 7)], "message 1: “text” must be text"),
        ([{"role": "human", "parts": [{"type": "smell"}]}], "unknown type “smell”"),
        ({"a": simple_chain(), "b": simple_chain()}, "both “a” and “b” hold messages"),
        ({"name": "package"}, "has no list of messages"),
        (b"id,type,chain\n1,coder\n", "line 2: the row has 2 cells"),
        (b"id,type,chain\nx,coder,[]\n", "“id” must be a whole number"),
        (b"id,type,chain\n1,coder,[{\n", "line 2: in “chain”"),
        (b"id,type,chain\n1,adviser,[]\n", "no row holds an agent's chain"),
        (b" row_to_json \n-------------\n {}\n", "psql -At"),
    ],
)
def test_a_bad_file_gets_its_name_the_place_and_the_cause(content, expected):
    with pytest.raises(InputError, match=r"^bad\.json: ") as refusal:
        read(content, "bad.json")
    assert expected in str(refusal.value)
