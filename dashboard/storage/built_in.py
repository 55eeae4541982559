"""The built-in flows, stored so that pages can open them."""

from django.db import transaction

from dashboard.models import Flow
from dashboard.storage import database
from dashboard.storage.importing import update_flow
from summarizer.flows.recordings import FlowRecording
from summarizer.intake.builtin import builtin_flow


def stored_built_in() -> Flow:
    """Return the stored built-in flows. A copy that was edited, or is outdated, is replaced."""
    recording = builtin_flow()
    with database.one_at_a_time(), transaction.atomic():
        for flow in Flow.objects.filter(source=Flow.Source.BUILT_IN):
            if _holds(flow, recording) and not update_flow(flow, recording).is_changed:
                return flow
            flow.delete()
        flow = Flow.objects.create(name=recording.name, source=Flow.Source.BUILT_IN)
        return update_flow(flow, recording).flow


def _holds(flow: Flow, recording: FlowRecording) -> bool:
    chains = {(chain.key, chain.agent) for chain in recording.chains}
    is_same = (flow.name, flow.log) == (recording.name, recording.log)
    return is_same and {*flow.chains.values_list("key", "agent")} == chains
