import io
import json

import pytest

from summarizer.errors import InputError
from summarizer.intake.files import read_files
from summarizer.pentagi import releases
from summarizer.pentagi.catalogue import Prices
from summarizer.record.run_log import Provider, Slot
from tests.harness.data import simple_chain

BEFORE, START, DURING, END, AFTER = (f"2026-01-0{day} 10:00:00+00" for day in range(1, 6))
CHAIN = {"chain": json.dumps(simple_chain("a")), "created_at": START, "updated_at": END}
RUN = {"model_provider_name": "lab", "model_provider_type": "custom", "created_at": START}
FLOW = {"id": 1, "title": "Hosts", "status": "failed", "user_id": 1, **RUN}


def row(row_id=1, kind="coder", flow_id=1, task_id=1):
    return {"id": row_id, "type": kind, "flow_id": flow_id, "task_id": task_id, **CHAIN}


def provider(max_tokens, **cells):
    config = json.dumps({"coder": {"max_tokens": max_tokens}})
    known = {"name": "lab", "type": "custom", "user_id": 1, "created_at": BEFORE}
    return known | {"config": config} | cells


def dumped(schema="public", **tables):
    lines = []
    for name, rows in ({"msgchains": [row()], "flows": [FLOW]} | tables).items():
        columns = sorted({column for row in rows for column in row})
        lines.append(f"COPY {schema}.{name} ({', '.join(columns)}) FROM stdin;")
        lines += ["\t".join(str(row.get(column, r"\N")) for column in columns) for row in rows]
        lines.append("\\.\n")
    return "\n".join(lines)


def read(text, tell=print):
    return read_files([("dump", io.BytesIO(text.encode()))], tell)


def test_only_the_models_max_tokens_and_prices_of_a_provider_are_kept():
    coder = {"model": "m", "max_tokens": 9, "price": {"input": 1}, "extra_body": {"key": "k"}}
    config = json.dumps({"coder": coder, "simple": {"max_tokens": "x"}, "api_key": "k"})
    (flow,) = read(dumped(providers=[provider(0, config=config)]))
    assert (flow.name, flow.log.title, flow.log.status) == ("Hosts", "Hosts", "failed")
    slot = Slot("coder", "m", 9, Prices(1, 0))
    assert flow.log.provider == Provider("custom", True, False, (slot,))


@pytest.mark.parametrize(
    ("rows", "max_tokens", "changed"),
    [
        ([provider(1, user_id=2), provider(2)], 2, False),
        ([provider(1, user_id=2)], None, False),
        ([provider(1, deleted_at=BEFORE), provider(2)], 2, False),
        ([provider(1, deleted_at=AFTER, updated_at=AFTER), provider(2, created_at=AFTER)], 1, True),
        ([provider(1, updated_at=DURING)], 1, True),
        ([provider(1, config="{")], None, False),
    ],
)
def test_the_provider_is_the_row_that_the_flow_ran_on(rows, max_tokens, changed):
    found = read(dumped(providers=rows))[0].log.provider
    slot = found.slot_for("coder")
    assert (slot and slot.max_tokens, found.changed) == (max_tokens, changed)
    assert found.made_in_pages


def test_an_assistant_and_its_agents_may_be_on_another_provider():
    assistant = RUN | {"flow_id": 1, "msgchain_id": 2, "model_provider_name": "custom"}
    rows = [row(), row(2, "assistant", task_id=""), row(3, "searcher", task_id="")]
    (flow,) = read(dumped(msgchains=rows, assistants=[assistant]))
    assert [chain.log.provider for chain in flow.chains] == [None, *[Provider("custom")] * 2]


def test_the_version_is_the_latest_that_is_still_applied():
    steps = [(20250331200137, "t"), (20260426, "t"), (20260722, "t"), (20260722, "f")]
    rows = [{"id": n, "version_id": v, "is_applied": on} for n, (v, on) in enumerate(steps)]
    assert read(dumped(goose_db_version=rows))[0].log.schema_version == 20260426


def test_what_was_deleted_is_left_out_and_counted():
    told, gone = [], FLOW | {"id": 2, "deleted_at": END}
    text = dumped(
        msgchains=[row(), row(2, "assistant"), row(3, flow_id=2)],
        flows=[FLOW, gone],
        assistants=[{"flow_id": 1, "msgchain_id": 2, "deleted_at": END}],
    )
    assert [chain.agent for flow in read(text, told.append) for chain in flow.chains] == ["coder"]
    assert told == ["dump: left out 1 flow and 1 assistant that PentAGI has deleted."]
    with pytest.raises(InputError, match="1 flow that PentAGI has deleted"):
        read(dumped(flows=[gone | {"id": 1}]))


def test_each_tenant_has_its_own_tables():
    red = dumped("red", flows=[FLOW | {"title": "Red"}])
    text = dumped(flows=[{"id": 1}]) + red + dumped("old", flows=[FLOW | {"deleted_at": END}])
    assert [flow.name for flow in read(text)] == ["Flow 1 of public", "Red"]


def test_a_failed_tool_call_alone_tells_what_ended_a_chain():
    result = "failed to execute handler: failed to get coder result: prompt is too long"
    call = {"flow_id": 1, "task_id": 1, "name": "coder", "result": result, "updated_at": END}
    calls = [call | {"status": status} for status in ("failed", "finished")]
    failure = read(dumped(toolcalls=calls))[0].chains[0].log.failure
    assert (failure.kind, failure.count) == ("refused", 1)


@pytest.mark.parametrize(
    ("versions", "release"),
    [
        ([20260511, 20260716, 20260914, 20261002], "v2.1"),
        ([20260325, 20260601, 20260719], "v2.0"),
        ([20260716, *range(20260717, 20260723), 20261002], "v2.2"),
    ],
)
def test_the_migrations_of_a_fork_do_not_change_the_release(versions, release):
    rows = [{"id": n, "version_id": v, "is_applied": "t"} for n, v in enumerate(versions)]
    (flow,) = read(dumped(goose_db_version=rows))
    assert releases.with_schema(flow.log.schema_version).key == release


@pytest.mark.parametrize(
    ("cells", "ended"),
    [
        ({}, True),
        ({"created_at": DURING}, False),
        ({"task_id": 2}, False),
        ({"type": "input"}, None),
    ],
)
def test_a_report_ends_the_primary_agent_of_its_task_unless_that_went_on(cells, ended):
    message = "The task stopped on an error: failed to call agent chain: prompt is too long"
    report = {"flow_id": 1, "task_id": 1, "type": "report", "message": message, "created_at": END}
    (flow,) = read(dumped(msgchains=[row(kind="primary_agent")], msglogs=[report | cells]))
    assert [failed.ended for failed in flow.log.failures] == ([] if ended is None else [ended])
    assert bool(flow.chains[0].log.failure) == bool(ended)
