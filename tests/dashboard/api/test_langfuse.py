"""PentAGI's Langfuse events, posted."""

import json
import random
import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from dashboard.models import ApiToken, Flow, Message, TracedObservation, TracedText
from dashboard.storage.traces.traced_flows import catch_up
from tests.harness.tracing import Tracer, batches, calling, step, summary, system, user
from tests.support.pages import figures
from tests.support.sending import INGESTION, long_run, pentagi_with, send
from tests.support.streamed import expected, stored
from tests.support.traces import joined


def test_the_project_is_listed_for_any_public_key_and_a_right_token(sender, client):
    listed = sender.get("/api/public/projects").json()
    assert listed == {"data": [{"id": "chaintune", "name": "Chaintune", "metadata": {}}]}
    garbled = Client(headers={"Authorization": "Basic é%"})
    for stranger in (client, pentagi_with("ct_wrong"), garbled):
        assert stranger.get("/api/public/projects").status_code == 401
        assert stranger.post(INGESTION, {"batch": []}, "application/json").status_code == 401


def test_an_end_whose_start_is_lost_finds_its_flow(sender):
    first, second = long_run(3), long_run(3, Tracer("t2", flow_id=2))
    send(sender, batches(first[:-2] + second[:-2]))
    send(sender, batches([first[-1], second[-1]]))
    assert [flow.chains.get().turns for flow in Flow.objects.all()] == [3, 3]


def test_an_end_that_went_to_the_wrong_flow_moves_when_its_start_comes(sender):
    first, second = long_run(3), long_run(2, Tracer("t2", flow_id=2))
    send(sender, [{"batch": first}, {"batch": second[-1:]}, {"batch": second[:-1]}])
    for flow, events in zip(Flow.objects.order_by("pk"), (first, second), strict=True):
        assert stored(flow) == expected(*joined(batches(events)))


def test_flows_at_once_and_two_installations_with_a_flow_1_stay_apart(sender):
    other = pentagi_with(ApiToken.issue("office"))
    runs = [long_run(3), long_run(4, Tracer("t2", flow_id=2)), long_run(5, Tracer("t3"))]
    send(sender, batches([e for pair in zip(*runs[:2], strict=False) for e in pair] + runs[1], 3))
    send(other, batches(runs[2]))
    assert {flow.name: flow.chains.get().turns for flow in Flow.objects.all()} == {
        "Flow 1 of lab": 3,
        "Flow 2 of lab": 4,
        "Flow 1 of office": 5,
    }


def test_a_trace_shows_before_its_flow_is_known_and_then_joins_it(sender):
    opening, *rest = long_run(3)
    send(sender, batches(rest))
    assert Flow.objects.get().name == "Trace t1 of lab"
    send(sender, batches([opening]))
    assert (Flow.objects.get().name, Message.objects.count()) == ("Flow 1 of lab", 7)


def test_a_message_is_stored_once_and_what_is_not_used_never(sender):
    tracer = Tracer(user_email="unused")
    tracer.start("embedding", input="unused")
    tracer.start("tool", name="terminal", input="unused", output="unused")
    tracer.call([user("unused")], {"role": "assistant", "content": "unused"}, slot="simple")
    tracer.call([system("unused"), user("unused")], calling("c", "x", "unused"), slot="adviser")
    send(sender, batches(long_run(60, tracer, "needle"), 3))
    columns = [(Message, "body"), (TracedText, "body"), (TracedObservation, "packed")]
    held = b"".join(
        bytes(value or b"")
        for model, column in [*columns, (TracedObservation, "texts")]
        for value in model.objects.values_list(column, flat=True)
    )
    assert (held.count(b"needle"), held.count(b"unused")) == (59, 0)


def test_a_batch_takes_the_same_queries_in_a_long_flow(sender):
    def queries(events):
        with CaptureQueriesContext(connection) as made:
            sender.post(INGESTION, json.dumps({"batch": events}), "application/json")
        return [re.search("[A-Z]+", query["sql"])[0] for query in made]

    events = long_run(90, kept=2)
    summaries = [
        at for at, event in enumerate(events) if "up to" in str(event["body"].get("output"))
    ]
    early, late = summaries[2], summaries[-2]
    send(sender, batches(events[:early]))
    at_first = queries(events[early : early + 5])
    send(sender, batches(events[early + 5 : late]))
    assert queries(events[late : late + 5]) == at_first


@pytest.mark.parametrize(
    "event",
    [
        None,
        "text",
        {"id": 5, "type": "score-create", "body": {}},
        {"id": "x", "type": "generation-create", "body": []},
        {"id": "x", "type": "generation-update", "body": {"id": "\0", "usage": {"input": 1e99}}},
        {"type": "trace-create", "body": {"id": "t", "metadata": {"flow_id": 10**30}}},
        {
            "type": "generation-create",
            "timestamp": "0001-01-01T00:00:00+10:00",
            "body": {"id": "g", "metadata": {"agent": "coder"}, "input": [{"role": "\ud800"}]},
        },
    ],
)
def test_an_event_that_cannot_be_used_fails_no_batch(sender, event):
    events = long_run(2)
    answer = sender.post(INGESTION, json.dumps({"batch": [event, *events]}), "application/json")
    assert answer.status_code == 207
    assert answer.json()["successes"][-1] == {"id": events[-1]["id"], "status": 201}
    assert catch_up(Flow.objects.get()).chains.get().turns == 2


def jumble(rng):
    """Events of the right shapes, that no PentAGI would send together."""
    said = [[user("a")], [user("b")], step("c"), step("d", {}), step("e", tool="hack_result")]
    said += [summary("s"), [calling("c")], [{"role": "assistant", "content": "x"}]]
    tracer = Tracer()
    for _ in range(25):
        run = rng.choice([None, tracer.agent(rng.choice(["a", "reflector"]), task_id=1)])
        request = [system(rng.choice("ab"))][: rng.randrange(4)]
        request += [message for turn in rng.choices(said, k=rng.randrange(5)) for message in turn]
        slot = rng.choice(["pentester", "pentester", "assistant", "refiner", "simple", "adviser"])
        tracer.call(request, rng.choice([None, rng.choice(said)[0]]), run, slot)
        if rng.random() < 0.3:
            tracer.barrier(rng.choice(["hack_result", "subtask_patch"]), run)
            tracer.emit("agent-create", id=run, endTime="2026-01-02T00:00:00Z")
    for event in rng.sample(tracer.events, 6):
        event["body"]["id"] = rng.choice(tracer.events)["body"]["id"]
    return [event for event in tracer.events if rng.random() < 0.9]


@pytest.mark.parametrize("seed", range(4))
def test_no_jumble_of_events_fails_a_batch_or_tears_a_chain(sender, seed):
    send(sender, batches(jumble(random.Random(seed)), 4))
    assert any(stored(flow)[0] for flow in Flow.objects.all())


def test_a_result_that_is_nested_without_end_is_kept(sender):
    body = json.dumps({"batch": long_run(2, result="DEEP")})
    sender.post(INGESTION, body.replace('"DEEP 0"', "[" * 5000 + "]" * 5000), "application/json")
    assert catch_up(Flow.objects.get()).chains.get().size > 10_000


@pytest.mark.parametrize("field", ["input", "metadata"])
def test_so_is_an_event_that_holds_such_json_as_text(sender, field):
    events = long_run(2, result="DEEP")
    for body in (event["body"] for event in events if event["type"].startswith("generation")):
        body["metadata"]["note"] = "DEEP 0"
        body[field] = json.dumps(body[field]).replace('"DEEP 0"', "[" * 5000 + "]" * 5000)
    send(sender, batches(events))
    chain = Flow.objects.get().chains.get()
    assert (chain.turns, chain.size > 10_000) == (2, field == "input")


def test_an_event_that_cannot_be_read_is_not_acknowledged(sender):
    *_, last = events = long_run(2)
    last["body"]["output"] = {"role": "assistant", "tool_calls": "none"}
    answer = sender.post(INGESTION, json.dumps({"batch": events}), "application/json").json()
    assert [success["id"] for success in answer["successes"]] == [
        event["id"] for event in events[:-1]
    ]
    (error,) = answer["errors"]
    assert (error["id"], error["status"]) == (last["id"], 400)
    assert "“tool_calls” must be a list" in error["message"]


def test_nuls_and_lone_surrogates_are_stored(sender):
    events = long_run(2, result="\0\ud800")
    send(sender, batches(events))
    assert stored(Flow.objects.get()) == expected(*joined(batches(events)))


@pytest.mark.parametrize("body", ["", "[]", '{"batch": 1}', '{"batch": ['])
def test_a_body_that_is_no_batch_is_refused(sender, body):
    assert sender.post(INGESTION, body, "application/json").status_code == 400


def test_a_flow_that_is_deleted_while_it_streams_leaves_nothing_and_stays_away(sender, client):
    events = long_run(20, kept=2, result="needle")
    send(sender, batches(events[:30]))
    client.post(f"{Flow.objects.get().get_absolute_url()}delete/")
    assert not TracedObservation.objects.exists() | TracedText.objects.exists()
    other = long_run(2, Tracer("t2", flow_id=2))
    send(sender, batches(other + events[30:], 3))
    assert stored(Flow.objects.get()) == expected(*joined(batches(other)))
    assert not any(b"needle" in bytes(row.texts or b"") for row in TracedObservation.objects.all())


def test_a_token_from_the_shell_streams_and_a_kill_loses_nothing(server):
    made = server.run("token", "lab")
    (secret,) = made.stdout.splitlines()
    for number, body in enumerate(batches(long_run(6), 3)):
        assert server.http.post(INGESTION, json=body, auth=("pk", secret)).status_code == 207
        if number == 2:
            server.kill()
            server.start()
    listed = server.http.get("/api/flows", headers={"Authorization": f"Bearer {secret}"}).json()
    assert [flow["chains"] for flow in listed["flows"]] == [[{"agent": "pentester", "turns": 6}]]


def test_an_answer_that_was_not_stored_leaves_the_bills_chart(sender, client):
    tracer, messages = Tracer(), [system(), user("Scan.")]
    run = tracer.agent(task_id=1)
    for turn in (step("a"), step("b")):
        tracer.call(messages, {"role": "assistant", "content": "No tool call."}, run)
        tracer.call(messages, turn[0], run)
        messages += turn
    send(sender, batches(tracer.events))
    chart = figures(client.get(Flow.objects.get().get_absolute_url()))["billed"]
    assert chart["data"][1]["y"] == [200, 400]
