"""Langfuse's files, and how generations are joined."""

import csv
import hashlib
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from summarizer import RESTORE_SETTINGS, InputError, Settings, condense
from summarizer.chains.messages import parts_of
from summarizer.record.run_log import Span
from tests.harness.data import DATA, as_lines, read, shape, shapes
from tests.harness.tracing import Tracer, batches, calling, step, summary, system, user, words
from tests.support.traces import TRACED, joined, recorded_batches, recorded_events, recorded_flow

CASES = DATA / "cases"
HEAD = [system(), user("Scan.")]


def chains_of(*tracers):
    (flow,) = joined(batches([event for tracer in tracers for event in tracer.events]))
    return flow.chains


def texts(chain):
    return ["".join(p.text for p in parts_of(message.stored())) for message in chain.messages]


def observations():
    """The recording as Langfuse's API lists it: whole, newest first, and timed to the second."""
    merged = {}
    for event in recorded_events():
        kind = event["type"].partition("-")[0].upper()
        if kind not in ("TRACE", "EMBEDDING"):
            merged.setdefault(event["body"]["id"], {"type": kind}).update(event["body"])
    return [*merged.values()][::-1]


def as_blob(observation):
    """As the export to blob storage has it."""
    usage = observation.get("usage", {})
    return {
        **{key: observation.get(key) for key in ("id", "type", "name", "level", "metadata")},
        **{key: json.dumps(observation.get(key)) for key in ("input", "output")},
        "trace_id": observation["traceId"],
        "parent_observation_id": observation.get("parentObservationId"),
        "start_time": observation["startTime"].replace("T", " ").replace("Z", ".000"),
        "provided_model_name": observation.get("model"),
        "model_parameters": json.dumps(observation.get("modelParameters")),
        "usage_details": {side: usage.get(side) for side in ("input", "output")},
        "cost_details": {side: usage.get(f"{side}Cost") for side in ("input", "output")},
    }


def test_the_recorded_batches_give_what_the_table_gives():
    (traced,) = read((TRACED / "ingestion.jsonl.xz").read_bytes())
    (table,) = read((TRACED / "msgchains.csv.gz").read_bytes())

    def facts(chain):
        billed = sum(bill.usage.input for bill in chain.log.bills)
        summaries = [(summary.span, summary.size, summary.cut) for summary in chain.log.summaries]
        return chain.agent, chain.task_id, shape(chain), billed, summaries

    def exchanges(flow):
        return [(e.kind, e.prompt, e.usage.input, e.condensed_a_chain) for e in flow.log.exchanges]

    assert [*map(facts, traced.chains)] == [*map(facts, table.chains)]
    assert exchanges(traced) == exchanges(table)
    assert (traced.name, traced.model) == (table.name, table.model)
    assert (traced.measured.summary_bytes, traced.measured.id_bytes) == (2461, 29)


def test_each_call_has_its_own_bill_and_the_real_schemas():
    with (TRACED / "requests.csv").open() as file:
        requests = [
            (r["agent"], int(r["tool_bytes"]), int(r["tokens"])) for r in csv.DictReader(file)
        ]
    chains = recorded_flow().chains
    billed = [(c.agent, c.tool_bytes, bill.usage.input) for c in chains for bill in c.log.bills]
    assert sorted(billed) == sorted(request for request in requests if request[1])
    assert {chain.log.max_tokens for chain in chains} == {4096}


@pytest.mark.parametrize(
    "export",
    [
        lambda listed: [{"data": listed, "meta": {"page": 1}}],
        lambda listed: [*map(as_blob, listed)],
        lambda listed: random.Random(1).sample(listed, len(listed)),
    ],
    ids=["a page of the API", "blob storage", "shuffled"],
)
def test_exports_give_what_the_batches_give(export):
    (flow,) = joined(export(observations()))

    def facts(flow):
        return {c.key: (texts(c), c.log, c.task_id, c.lost_messages) for c in flow.chains}

    assert facts(flow) == facts(recorded_flow())


def test_generations_alone_give_the_same_turns():
    (flow,) = joined(
        [observation for observation in observations() if observation["type"] == "GENERATION"]
    )
    assert sorted(shape(c)[:2] for c in flow.chains) == sorted(
        shape(c)[:2] for c in recorded_flow().chains
    )


@pytest.mark.parametrize(("lost", "chains"), [(11, 1), (70, 1), (12, 0), (86, 0)])
def test_a_chain_that_was_lost_whole_is_counted(lost, chains):
    (flow,) = joined(recorded_batches()[:lost] + recorded_batches()[lost + 1 :])
    assert (flow.log.lost_chains, len(flow.chains)) == (chains, 12 - chains)


def test_a_lost_batch_leaves_each_chain_whole_or_marked():
    whole = {chain.key: len(chain.history.turns) for chain in recorded_flow().chains}
    for lost in (0, 4, 7, 23, 39, 47, 65):
        (flow,) = joined(recorded_batches()[:lost] + recorded_batches()[lost + 1 :])
        for chain in flow.chains:
            calls = len(chain.history.calls)
            assert calls == whole[chain.key] or chain.lost_messages or calls < shape(chain)[0]


@pytest.mark.parametrize("name", ["langfuse-trace.json", "langfuse-generations.jsonl"])
def test_three_calls_of_one_chain_are_one_chain(name):
    (flow,) = read((CASES / name).read_bytes())
    assert [(chain.agent, *shape(chain)) for chain in flow.chains] == [("coder", 3, 1, 722)]


def test_an_answer_that_is_text_counts():
    assert shapes(read((CASES / "langfuse-text-output.json").read_bytes())) == [(1, 1, 52)]


@pytest.mark.parametrize("slot", ["pentester", "simple", "adviser"])
def test_a_single_generation_is_a_chain_as_it_stands(slot):
    request = [*HEAD, words("Hm."), user("Call a tool.")]
    metadata = {"agent": slot, "tools": ["hack_result"]}
    one = {"type": "GENERATION", "metadata": metadata, "input": request, "output": words("No.")}
    (flow,) = read(one, "call.json")
    assert [(chain.key, len(chain.messages)) for chain in flow.chains] == [("call", 5)]


def test_another_programs_generations_are_all_read():
    calls = [
        ([system("a"), system("b"), user("one")], "1"),
        ([system("a"), system("b"), user("one"), words("1"), user("two")], {"score": 2}),
        ([system("c"), user("one"), words("1"), user("two")], [words("3")]),
        ("a bare prompt", "[4"),
    ]
    lines = [{"type": "GENERATION", "traceId": "t", "input": i, "output": o} for i, o in calls]
    assert [*map(texts, read(as_lines(lines))[0].chains)] == [
        ["ab", "one", "1", "two", '{"score":2}'],
        ["c", "one", "1", "two", "3"],
        ["a bare prompt", "[4"],
    ]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (None, "generation g7: it has no “input”"),
        ([user("a"), {"role": "boss", "content": "b"}], "g7: in “input”: message 2: the role"),
        ([user("a"), step("c")[1]], "follows no call"),
    ],
)
def test_a_generation_that_cannot_be_read_is_refused_with_its_place(given, cause):
    with pytest.raises(InputError, match=cause):
        read({"observations": [{"id": "g7", "type": "GENERATION", "input": given}]})


@pytest.mark.parametrize("slot", ["pentester", "assistant"])
def test_a_refused_request_is_the_next_call_and_the_advice_is_left_out(slot):
    tracer = Tracer()
    run, sent = tracer.agent(task_id=1), [*HEAD, *step("c1", "x" * 999)]
    tracer.call(HEAD, sent[2], run, slot)
    for parent, advice in [(run, []), (tracer.agent("reflector", run), [user("Try again.")])]:
        for _ in range(3):
            tracer.call(sent + advice, None, parent, slot, error="400")
    (chain,) = chains_of(tracer)
    assert (len(chain.messages), chain.history.has_next_call, chain.lost_messages) == (4, True, 0)


def test_a_first_request_that_was_refused_is_replaced_at_the_restore():
    tracer = Tracer()
    tracer.call(HEAD, None, tracer.agent(task_id=1), error="400")
    assert chains_of(tracer)[0].history.has_next_call
    tracer.call([system("New."), user("Scan less.")], calling("c"), tracer.agent(task_id=1))
    assert [texts(chain)[:2] for chain in chains_of(tracer)] == [["New.", "Scan less."]]


def test_each_task_and_each_assistant_has_its_chain_and_a_copy_inherits():
    tracer = Tracer()
    for task in (1, 2):
        tracer.call(HEAD, calling("c"), tracer.agent(task_id=task))
    first, second = Tracer("a1", assistant_id=1), Tracer("a2", assistant_id=2)
    first.call(HEAD, words("Done."), slot="assistant")
    second.call([*HEAD, *summary("s"), user("More.")], words("Yes."), slot="assistant")
    restarted = Tracer("a3", assistant_id=1)
    restarted.call([*HEAD, words("Done."), user("And?")], words("No."), slot="assistant")
    found = [
        (c.task_id, len(c.history.calls), c.inherited)
        for c in chains_of(tracer, first, second, restarted)
    ]
    assert found == [(1, 1, 0), (2, 1, 0), (None, 2, 0), (None, 1, 1)]


def test_an_answer_is_stored_as_pentagi_mends_it():
    tracer = Tracer()
    thinking = {"thinking": [{"type": "thinking", "content": "Hm."}]}
    tracer.call(HEAD, [words("Look.") | thinking, calling("c1", arguments="{oops")])
    mended = calling("c1", arguments="{}") | {"content": "Look."} | thinking
    tracer.call([*HEAD, mended, step("c1", [{"type": "text", "text": "a"}])[1]])
    (chain,) = chains_of(tracer)
    assert texts(chain)[2:] == ["Look.{}", '[{"type":"text","text":"a"}]']
    assert chain.history.turns[0].carried == 5


def test_an_indented_result_counts_at_the_size_that_was_sent():
    tracer, result = Tracer(), {"ports": [22, 443]}
    tracer.call(HEAD, calling("c1"))
    tracer.call([*HEAD, *step("c1", result)])
    sent = len(json.dumps(result, indent=4))
    tracer.events[-1]["body"]["metadata"]["total_tool_calls_size"] = len("terminal") + sent
    kept = texts(*chains_of(tracer))[-1]
    assert (json.loads(kept), len(kept)) == (result, sent)


def test_a_users_answer_takes_the_place_of_the_result_of_ask():
    tracer = Tracer()
    run = tracer.agent(task_id=1)
    tracer.call(HEAD, calling("c1", "ask"), run, "primary_agent")
    tracer.barrier("ask", run)
    tracer.call([*HEAD, *step("c1", "Yes, go on.", "ask")], None, run, "primary_agent")
    assert texts(*chains_of(tracer))[3:] == ["Yes, go on."]


def test_a_chain_of_which_only_the_barrier_came_is_there_and_marked():
    tracer = Tracer()
    for _ in range(2):
        tracer.call(HEAD, calling("c1"))
    tracer.barrier("subtask_patch", tracer.agent(task_id=1))
    refiner = chains_of(tracer)[-1]
    assert (refiner.agent, refiner.lost_messages) == ("refiner", 2)


def test_merged_sections_give_the_spans_of_their_summaries():
    tracer, request = Tracer(), [system()]
    for number in range(3):
        request += [user("Go on.")]
        tracer.call(request, words(f"Answer {number}."), slot="assistant")
        request += [words(f"Answer {number}.")]
    tracer.call(
        [system(), user("Both."), *summary("two"), *request[5:], user("End.")], slot="assistant"
    )
    (chain,) = chains_of(tracer)
    assert shape(chain)[:2] == (3, 4)
    assert [structs.astuple(summary)[:2] for summary in chain.log.summaries] == [
        (Span(0, 1, of_requests=True), 5),
        (Span(0, 1), 3),
    ]


def run_with(sizes, chosen, slot):
    """The events of an agent that is condensed as PentAGI does it, and its uncut history."""
    tracer, sent, history = Tracer(), [system()], [system()]

    def passed(messages, rules):
        shorter = condense(messages, rules, lambda text: hashlib.md5(text.encode()).hexdigest() * 9)
        return [message | {"content": joined_text(message["content"])} for message in shorter]

    def joined_text(content):
        return " ".join(c["text"] for c in content) if isinstance(content, list) else content or ""

    for section, results in enumerate(sizes):
        run, request = tracer.agent(task_id=1), user(f"Request {section % 2}.")
        sent, history = [*sent, request], [*history, request]
        sent = passed(sent, RESTORE_SETTINGS) if slot == "pentester" else sent
        for number, size in enumerate(results):
            turn = step(f"c{section}-{number}", "x" * size)
            tracer.call(sent, turn[0], run, slot)
            sent, history = passed(sent + turn, chosen), history + turn
        last = (
            step(f"c{section}", "noted", "hack_result") if slot == "pentester" else [words("Done.")]
        )
        tracer.call(sent, last[0], run, slot)
        if slot == "pentester":
            tracer.barrier("hack_result", run)
        sent, history = (
            (sent if slot == "pentester" else passed(sent, chosen)) + last,
            history + last,
        )
    return tracer, read(history)[0].chains[0]


@settings(max_examples=40)
@given(
    st.lists(
        st.lists(st.sampled_from([10, 900, 3000]), min_size=1, max_size=5), min_size=1, max_size=5
    ),
    st.builds(
        Settings,
        last_sec_bytes=st.sampled_from([2000, 9000]),
        max_bp_bytes=st.sampled_from([800, 4000]),
        max_qa_sections=st.integers(1, 4),
        keep_qa_sections=st.integers(1, 3),
        sum_human_in_qa=st.booleans(),
    ),
    st.sampled_from(["pentester", "assistant"]),
    st.integers(0, 100),
    st.integers(1, 8),
)
def test_any_run_comes_back_uncut_and_a_gap_is_healed_or_marked(sizes, chosen, slot, at, count):
    tracer, uncut = run_with(sizes, chosen, slot)
    (chain,) = chains_of(tracer)
    assert (texts(chain), chain.lost_messages) == (texts(uncut), 0)
    assert [bill.first for bill in chain.log.bills] == [*range(shape(uncut)[0])]

    at = 1 + at % len(tracer.events)
    del tracer.events[at : min(at + count, len(tracer.events) - 4)]
    calls = [len(chain.history.calls) for chain in chains_of(tracer)]
    marks = [
        chain.lost_messages or len(chain.history.calls) < shape(chain)[0]
        for chain in chains_of(tracer)
    ]
    assert calls == [shape(uncut)[0]] or any(marks)
