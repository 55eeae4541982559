"""Turns the observations of a Langfuse file into flows."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from msgspec import structs

from summarizer import limits
from summarizer.chains.messages import PackedMessage, outline_of
from summarizer.errors import InputError
from summarizer.flows.recordings import ChainRecording, FlowRecording, opening_of
from summarizer.intake.traces.langfuse import TraceCollector
from summarizer.intake.traces.observations import lane_of, trace_key
from summarizer.intake.traces.sorting import JoinedFlow
from summarizer.pentagi.catalogue import AGENTS
from summarizer.record.observations import FOREIGN, Observation


def traced_flows(collector: TraceCollector, name: str) -> list[FlowRecording]:
    """Make a flow for each one that PentAGI numbered, and one called `name` for the rest."""
    known = collector.observations
    observations = [
        structs.replace(seen, caller=FOREIGN) if seen.request and not seen.caller else seen
        for seen in known.values()
    ]
    calls = [seen for seen in observations if seen.kind == "generation"]
    if not any(call.request for call in calls):
        raise InputError("no generation has an “input”. Export them with their input and output.")
    as_they_are = len(calls) == 1 or not any(map(lane_of, calls))
    if as_they_are:
        observations = [_as_it_is(call) for call in calls]
    elif calls[0].at > calls[-1].at:
        observations.reverse()  # Langfuse lists the newest first, also within a second
    flows = []
    for flow_id, its in _by_flow(observations, known).items():
        joined = JoinedFlow(its, known, collector.reader.texts)
        if joined.chains:
            flow_name = name if flow_id is None else f"Flow {flow_id}"
            flows.append(_recording(joined, flow_name, flow_id, name, running=not as_they_are))
    limits.CHAINS.check(sum(len(flow.chains) for flow in flows))
    return flows


def unpack_message(body: bytes) -> PackedMessage:
    return PackedMessage(outline_of(json.loads(body)), body)


def _as_it_is(call: Observation) -> Observation:
    """Make a chain of a lone call, whoever made it. It is what the operator wants to see."""
    caller = call.caller if call.caller in AGENTS else FOREIGN
    return structs.replace(call, caller=caller, must_call=False, parent="")


def _by_flow(
    observations: Iterable[Observation], known: Mapping[str, Observation]
) -> dict[int | None, list[Observation]]:
    flows: dict[int | None, list[Observation]] = defaultdict(list)
    strays = []
    for seen in observations:
        if seen.trace:
            flows[known.get(trace_key(seen.trace), seen).flow_id].append(seen)
        elif seen.kind in ("generation", "barrier"):
            strays.append(seen)
    # Only the event that starts a generation names its trace, and that one may be missing.
    owners = defaultdict(set)
    for flow_id, its in flows.items():
        for seen in its:
            owners[seen.system].add(flow_id)
    everyone = set(flows)
    for seen in strays:
        found = owners.get(seen.system, everyone)
        flows[next(iter(found)) if len(found) == 1 else None].append(seen)
    return flows


def _recording(
    joined: JoinedFlow, name: str, flow_id: int | None, file_name: str, running: bool
) -> FlowRecording:
    message_at = cache(lambda digest: unpack_message(joined.texts[digest]))
    chains = []
    for chain in joined.chains:
        messages = [*map(message_at, chain.digests)]
        own_key = file_name if chain.number == 1 else f"{file_name} #{chain.number}"
        chains.append(
            ChainRecording(
                key=chain.key if running and chain.caller in AGENTS else own_key,
                messages=messages,
                agent=chain.caller if chain.caller in AGENTS else None,
                task_id=chain.task_id,
                running=running,
                started=chain.started and chain.started.replace(microsecond=0),
                opening=opening_of(messages),
                tool_bytes=chain.tool_bytes,
                tools=joined.texts[chain.tools] if chain.tools else b"",
                lost_messages=chain.lost_messages,
                inherited=chain.inherited,
                log=chain.log,
            )
        )
    model, log = joined.model, joined.log
    return FlowRecording(name, chains, flow_id, model.provider, model.name, joined.measured, log)
