"""A dump's toolcalls and msglogs give back what the summarizer's prompts have lost."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from summarizer.chains.messages import (
    SUMMARY_TOOL,
    call_part,
    message,
    parts_of,
    result_message,
    text_part,
)
from summarizer.intake.copies.merging import merge
from tests.harness.data import INDEX, export_rows, history_of, original, read, say
from tests.support.rows import chain_row, summarizer_row, summary_turn

START = datetime(2026, 1, 1, tzinfo=UTC)
SUMMARY = {"id": 98, "name": SUMMARY_TOOL, "args": "{}", "result": "all"}
REQUEST = [say("system", "s"), say("human", "h")]


def call(number, size, name="terminal", arguments_size=0):
    text = random.Random(number).randbytes(size + arguments_size).hex()
    arguments = json.dumps({"input": text[:arguments_size], "message": f"Step {number}"})
    return {"id": number, "name": name, "args": arguments, "result": text[-size:]}


def turn_of(*calls, words=""):
    ids = [f"{made['id']:029}" for made in calls]
    pairs = list(zip(ids, calls, strict=True))
    parts = [call_part(call_id, made["name"], made["args"]) for call_id, made in pairs]
    results = [result_message(call_id, made["name"], made["result"]) for call_id, made in pairs]
    return [message("ai", [text_part(words)] * bool(words) + parts), *results]


def copied(table, rows):
    def cell(value):
        text = value if isinstance(value, str) else json.dumps(value)
        return (
            text.replace("\\", "\\\\")
            .replace("\n", "\\n")
            .replace("\t", "\\t")
            .replace("\r", "\\r")
        )

    lines = ["\t".join(map(cell, row.values())) for row in rows]
    header = f"COPY public.{table} ({', '.join(rows[0])}) FROM stdin;" if rows else ""
    return "\n".join([header, *lines, "\\.\n"]) if rows else ""


def rebuilt(turns, calls, logs=(), earlier=()):
    summarized = [part for turn in turns for part in turn]
    last = turn_of(call(99, 10))
    rows = [
        chain_row(1, [*REQUEST, *turn_of(SUMMARY), *last]),
        *earlier,
        summarizer_row(9, "all", summarized),
    ]
    known = {"flow_id": 1, "task_id": 1, "status": "finished"}
    toolcalls = [
        made
        | known
        | {"created_at": str(START + timedelta(seconds=made["id"]))}
        | {"updated_at": str(START + timedelta(seconds=made.get("until", made["id"])))}
        for made in calls
    ]
    toolcalls = [{key: row[key] for key in row if key != "until"} for row in toolcalls]
    dump = copied("msgchains", rows) + copied("msglogs", logs) + copied("toolcalls", toolcalls)
    (flow,) = read(dump.encode())
    return flow.chains[0]


def whole_size(turns):
    messages = [part for turn in turns for part in turn]
    return history_of([*REQUEST, *messages, *turn_of(call(99, 10))]).size


SHAPES = {
    "one large result": [[call(1, 100_000)]],
    "large arguments": [[call(1, 50, arguments_size=100_000)]],
    "calls made together": [[call(1, 40_000), call(2, 9000), call(3, 40_000)]],
    "two large results": [[call(1, 50_000)], [call(2, 50_000)], [call(3, 500)]],
    "many turns": [[call(number, 9000)] for number in range(1, 15)],
    "together at both ends": [
        [call(1, 20_000), call(2, 20_000)],
        [call(3, 9000)],
        [call(4, 40_000), call(5, 900)],
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_middle_of_a_cut_prompt_comes_back_exactly(shape):
    turns = [turn_of(*calls, words="Next.") for calls in SHAPES[shape]]
    calls = [made for together in SHAPES[shape] for made in together]
    cut, filled = rebuilt(turns, []), rebuilt(turns, calls)
    assert (cut.cut_prompts, filled.cut_prompts, filled.lost_messages) == (1, 0, 0)
    assert len(filled.history.turns) == len(turns) + 1
    assert 0 <= whole_size(turns) - filled.history.size <= len("Next.") * (len(turns) - 1)
    merged = merge(cut, filled).chain
    assert (merged.cut_prompts, merged.history.size) == (0, filled.history.size)


def test_the_calls_of_an_agent_that_it_ran_are_not_its_own():
    own = [call(1, 40_000), call(2, 900, "coder") | {"until": 5}, call(6, 40_000), call(7, 9)]
    turns = [turn_of(made) for made in own]
    chain = rebuilt(turns, [*own, call(3, 70), call(4, 70)])
    assert (chain.cut_prompts, chain.history.size) == (0, whole_size(turns))


def test_a_lost_turn_that_was_a_summary_is_known_for_one():
    calls = [call(1, 40_000), call(2, 20_000), call(3, 40_000), call(4, 9)]
    turns = [turn_of(made) for made in calls]
    earlier = [summarizer_row(2, "second", turns[1])]
    chain = rebuilt([turns[0], summary_turn("second"), *turns[2:]], calls, earlier=earlier)
    assert (chain.cut_prompts, chain.history.size) == (0, whole_size(turns))
    assert [(made.span.first, made.span.last) for made in chain.log.summaries] == [(1, 1), (0, 3)]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda calls: calls[:6] + calls[7:],
        lambda calls: [made | {"result": made["result"][::-1]} for made in calls],
        lambda calls: (
            [*calls, *(made | {"id": made["id"] + 20} for made in calls[:6]), call(27, 5)]
            + [made | {"id": made["id"] + 20} for made in calls[7:]]
        ),
    ],
    ids=["a call has no row", "other results", "two runs agree with both ends"],
)
def test_the_mark_stays_where_the_match_is_not_certain(spoil):
    calls = [made for (made,) in SHAPES["many turns"]]
    turns = [turn_of(made) for made in calls]
    chain = rebuilt(turns, spoil(calls))
    assert (chain.cut_prompts, chain.history.size) == (1, rebuilt(turns, []).history.size)


def test_the_mark_stays_where_the_model_wrote_much_beside_its_calls():
    calls = [made for (made,) in SHAPES["many turns"]]
    chain = rebuilt([turn_of(made, words="w" * 900) for made in calls], calls)
    assert (chain.cut_prompts, len(chain.history.turns)) == (1, 15)


def test_a_summarized_turn_gets_its_reasoning_back_unless_the_logs_disagree():
    said = [("Step 1", "First I look."), ("Step 2", "One thought."), ("Step 2", "Another.")]
    logs = [{"flow_id": 1, "message": text, "thinking": thinking} for text, thinking in said]
    turns = [turn_of(call(number, 50)) for number in (1, 2)]
    chain = rebuilt(turns, [], logs)
    first, second = (parts_of(chain.messages[place].stored())[0] for place in (2, 4))
    assert (first.stored["reasoning"], second.reasoning) == ({"content": "First I look."}, False)
    assert chain.history.size == whole_size(turns)


def test_a_history_that_pentagis_own_summarizer_cut_comes_back_whole():
    name, asked = "flow1-coder-task1", {}
    for part in (part for stored in original(name) for part in parts_of(stored)):
        if part.kind == "call":
            known = {"id": len(asked) + 1, "flow_id": 1, "task_id": 1, "status": "finished"}
            asked[part.id] = known | {"name": part.name, "args": part.text}
        elif part.kind == "result":
            asked[part.id]["result"] = part.text
    dump = copied("msgchains", export_rows(1)) + copied("toolcalls", [*asked.values()])
    (coder,) = (chain for chain in read(dump.encode())[0].chains if chain.agent == "coder")
    assert (coder.cut_prompts, coder.history.size) == (0, INDEX[name]["bytes"])
