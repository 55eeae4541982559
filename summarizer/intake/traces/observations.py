"""Reads one Langfuse observation, from an ingestion event or an export, and keeps what we use."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import structs

from summarizer import limits, units
from summarizer.chains.messages import Json
from summarizer.errors import InputError
from summarizer.intake.chat.deep_json import parse_deep_json
from summarizer.intake.rows.row import SINGLE_EXCHANGES
from summarizer.intake.traces.blocks import RequestReader
from summarizer.pentagi.catalogue import AGENTS, BARRIER_AGENTS, BARRIER_TOOLS, slot_of
from summarizer.record.error_reading import is_cut, read_failure
from summarizer.record.observations import FOREIGN, HELPER, UNKNOWN_TIME, Observation
from summarizer.record.run_log import Failure, ModelName, Usage

REFLECTING = "reflector"
SUMMARIZING = "chain summarizer"
OWN_TRACE = "run"  # a flow's, and not one of its assistants'
RECAP = "get task primary agent chain summary"  # summarizes a chain for the refiner to read
PLANNING = "planning"  # a run that must call a model, and that no other agent's call shows
_PLANNERS = ("subtasks generator", "subtasks refiner", "reporter agent")
_EXCHANGES = {slot_of(kind): kind for kind in SINGLE_EXCHANGES}
_ID = re.compile(r"[!-~]{1,150}")
_LARGEST_ID = 2**63 - 1


def read_event(event: Any, reader: RequestReader) -> list[Observation]:
    """Read one event of an ingestion batch."""
    match event:
        case {"type": str(kind), "body": dict(body)}:
            return list(read_observation(kind.partition("-")[0], body, reader, event))
    return []


def read_observation(
    kind: str, body: Json, reader: RequestReader, event: Json | None = None
) -> Iterator[Observation]:
    """Yield the observation in a body, and what that body tells of its trace."""
    body = {name.replace("_", "").lower(): held for name, held in body.items()}
    kind = str(body.get("type") if kind == "observation" else kind).lower()
    metadata = _object(body.get("metadata"))
    found = Observation(
        _id(body.get("id")),
        "scope",
        _id(body.get("id" if kind == "trace" else "traceid")),
        _id(body.get("parentobservationid")),
        _start(body, event or {}),
        task_id=_task_id(metadata),
        assistant_id=_whole(metadata.get("assistant_id"), _LARGEST_ID),
    )
    flow_id = _whole(metadata.get("flow_id"), _LARGEST_ID)
    if found.trace and flow_id is not None:
        yield Observation(
            trace_key(found.trace),
            "trace",
            found.trace,
            at=found.at,
            name=OWN_TRACE if kind == "trace" and found.assistant_id is None else "",
            flow_id=flow_id,
            assistant_id=found.assistant_id,
        )
    name = _name(body.get("name"))
    if kind == "generation":
        yield _generation(found, body, metadata, reader)
    elif kind in ("tool", "span") and found.id and name in BARRIER_TOOLS:
        result = _unquoted(body.get("output"))
        ended = isinstance(result, str) and body.get("level") != "ERROR"
        said = units.encodable(str(result)) if ended else ""
        yield structs.replace(found, kind="barrier", name=name, ended=ended, result=said)
    elif kind in ("agent", "evaluator", "span") and found.id:
        is_inner = name in (REFLECTING, SUMMARIZING, RECAP)
        name = name if is_inner else PLANNING * (name in _PLANNERS)
        if name or kind == "agent" or found.task_id is not None:
            succeeded = bool(body.get("endtime")) and body.get("level") not in ("ERROR", "WARNING")
            yield structs.replace(found, name=name, ended=succeeded and not is_inner)


def lane_of(seen: Observation) -> str:
    """Return the agent whose chain the observation adds to, or a blank if it adds to none."""
    if seen.kind == "barrier":
        # The user's answer overwrites the result of `ask`, and the next request has it.
        return BARRIER_AGENTS[seen.name] if seen.ended and seen.name != "ask" else ""
    return seen.caller if seen.request and seen.caller in (*AGENTS, FOREIGN) else ""


def trace_key(trace: str) -> str:
    return f"trace {trace}"


def _generation(
    found: Observation, body: Json, metadata: Json, reader: RequestReader
) -> Observation:
    request, answer = _unpacked(body.get("input")), _unquoted(body.get("output"))
    tools = _unpacked(metadata.get("tools"))
    tools = [tool for tool in tools if isinstance(tool, str)] if isinstance(tools, list) else []
    model = _name(body.get("model") or body.get("providedmodelname"))
    failed = body.get("level") == "ERROR"
    found = structs.replace(
        found,
        kind="generation",
        ended=failed or answer is not None,
        failed=failed and answer is None,
        failure=read_failure(str(body.get("statusmessage") or "")) if failed else None,
        model=ModelName(_name(metadata.get("provider")), model),
        max_tokens=_whole(_object(body.get("modelparameters")).get("max_tokens")) or None,
        usage=_usage(body),
    )
    slot = _name(metadata.get("agent"))
    if request is not None:
        results_size = _whole(metadata.get("total_tool_calls_size"))
        found = reader.with_request(found, request, bool(slot), results_size)
        caller = _caller(slot, tools, found.system is not None)
        found = structs.replace(
            reader.measured(found) if caller in SINGLE_EXCHANGES else found,
            # An update that repeats the request alone must not disown it.
            caller=caller if slot or found.trace or not found.ended else "",
            must_call=caller != "assistant" and not BARRIER_TOOLS.isdisjoint(tools),
        )
    if answer is None:
        return found
    found = reader.with_answer(found, answer)
    # To the server, an answer that ends before it has said anything is no error.
    is_lost = is_cut(_name(metadata.get("stop_reason"))) and not (
        found.calls or found.answered.size
    )
    return structs.replace(found, failure=Failure("cut")) if is_lost else found


def _caller(slot: str, tools: list[str], has_system: bool) -> str:
    """Tell who made a call. One slot serves several callers, which differ in their tools."""
    for agent in filter(None, map(BARRIER_AGENTS.get, tools)):
        if slot_of(agent) == slot:
            return agent
    if slot == slot_of("summarizer") and (tools or not has_system):
        return HELPER
    return slot if slot in AGENTS else _EXCHANGES.get(slot, FOREIGN)


def _usage(body: Json) -> Usage:
    """Read the billed tokens and cost, for which the API and each export have other names."""
    usage, costs = _object(body.get("usage")), _object(body.get("costdetails"))
    details = _object(body.get("usagedetails"))

    def tokens(side: str, old_name: str) -> int:
        named = (usage.get(side), details.get(side), body.get(f"{side}usage"), body.get(old_name))
        return next(filter(None, map(_whole, named)), 0)

    def dollars(side: str) -> float:
        named = (usage.get(f"{side}Cost"), costs.get(side), body.get(f"calculated{side}cost"))
        amounts = (amount for amount in named if isinstance(amount, int | float))
        return next((float(amount) for amount in amounts if 0 < amount < limits.NUMBER.most), 0)

    return Usage(
        tokens("input", "prompttokens"),
        tokens("output", "completiontokens"),
        input_dollars=dollars("input"),
        output_dollars=dollars("output"),
    )


def _task_id(metadata: Json) -> int | None:
    """Find the task's id. The planning agents have it only in their prompt's context."""
    task = _object(_object(metadata.get("user_context")).get("Task"))
    return _whole(metadata.get("task_id", task.get("id")), _LARGEST_ID)


def _start(body: Json, event: Json) -> datetime:
    """Return the start, as finely as it is known. The event's own stamp adds the fraction."""
    start = _moment(body.get("starttime") or body.get("timestamp"))
    stamp = _moment(event.get("timestamp"))
    is_finer = start == UNKNOWN_TIME or timedelta(0) < stamp - start < timedelta(seconds=2)
    return stamp if is_finer else start


def _moment(value: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return UNKNOWN_TIME
    if not 1970 < moment.year < 9999:
        return UNKNOWN_TIME
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


def _unpacked(value: Any) -> Any:
    """Parse JSON that an export holds as text, at times twice over. Other text stays as it is."""
    try:
        while isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
            value = parse_deep_json(value)
    except limits.LimitError:
        raise
    except InputError:
        pass
    return value


def _unquoted(value: Any) -> Any:
    return _unpacked(value) if isinstance(value, str) and value.startswith('"') else value


def _object(value: Any) -> Json:
    value = _unpacked(value)
    return value if isinstance(value, dict) else {}


def _id(value: Any) -> str:
    return value if isinstance(value, str) and _ID.fullmatch(value) else ""


def _name(value: Any) -> str:
    return units.one_line(value) if isinstance(value, str) else ""


def _whole(value: Any, most: int = limits.NUMBER.most) -> int | None:
    is_whole = isinstance(value, int | str) and re.fullmatch("[0-9]{1,19}", str(value))
    return int(value) if is_whole and int(value) <= most else None
