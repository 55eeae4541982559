"""Deletes a flow from the database, from its log and from this process's memory."""

import gc

from django.db import transaction

from dashboard.models import Watch
from dashboard.storage import database, loading, runs
from dashboard.storage.traces import traced_flows

_MOST_DELETED = 1000


def delete_flow(flow_id: int, *, is_final: bool = True) -> bool:
    """Delete a flow, and return whether its text is off the disk already.

    If it is not, `serve` erases it as soon as it can. Unless the deletion is final, a run that
    streams again comes back.
    """
    with transaction.atomic():
        if flow := database.locked(flow_id):
            if is_final and flow.stream_key and flow.traces:
                traces = [*Watch.get().deleted_traces, *flow.traces.split()]
                Watch.change(deleted_traces=traces[-_MOST_DELETED:])
            runs.set_dismissed(flow, True)
            flow.delete()
    loading.forget(flow_id)
    traced_flows.forget(lambda key: key == flow_id)
    if is_final:
        gc.collect()  # a cycle may still hold its text
    return database.scrub()
