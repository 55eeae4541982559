"""The built-in flows as one stored flow, so that the workbench can open them."""

from dataclasses import replace

from django.db import transaction

from dashboard.models import Flow
from dashboard.storage import database
from dashboard.storage.importing import update_flow
from summarizer.analysis.longer_run import parsed_builtin_flows
from summarizer.chains.recordings import FlowRecording
from summarizer.chains.run_log import FlowLog
from summarizer.intake.builtin import builtin_flows

NAME = "Built-in flows (synthetic)"


def stored_built_in() -> Flow:
    """One that was edited, or that another version stored, is replaced: its verdict may differ."""
    recording = _as_one()
    with database.one_at_a_time(), transaction.atomic():
        for flow in Flow.objects.filter(source=Flow.Source.BUILT_IN):
            if _holds(flow, recording) and not update_flow(flow, recording).is_changed:
                return flow
            flow.delete()
        flow = Flow.objects.create(name=NAME, source=Flow.Source.BUILT_IN)
        return update_flow(flow, recording).flow


def _holds(flow: Flow, recording: FlowRecording) -> bool:
    chains = {(chain.key, chain.agent) for chain in recording.chains}
    return (flow.name, flow.log, flow.measured) == (NAME, recording.log, recording.measured) and {
        *flow.chains.values_list("key", "agent")
    } == chains


def _as_one() -> FlowRecording:
    """Each chain has the name that a verdict on the three flows gives it."""
    flows = builtin_flows()
    chains = [
        replace(chain, key=f"{named.label} ({flow.name})", task_id=None)
        for flow, parsed in zip(flows, parsed_builtin_flows(), strict=True)
        for chain, named in zip(flow.chains, parsed.chains, strict=True)
    ]
    exchanges = tuple(each for flow in flows for each in flow.log.exchanges)
    return FlowRecording(NAME, chains, log=FlowLog(exchanges))
