"""Finds the flow of a trace. A token may change, and a reinstalled PentAGI counts from 1 again."""

from collections.abc import Iterable

from django.utils import timezone

from dashboard.models import ApiToken, Flow, TracedFlow, TracedObservation
from dashboard.models.flows import SILENT_AFTER
from dashboard.storage import runs
from dashboard.storage.messages import in_batches
from dashboard.storage.traced_texts import read_folded
from summarizer.chains.messages import digest_of
from summarizer.chains.observations import UNKNOWN_TIME, Observation
from summarizer.intake.traces.observations import OWN_TRACE, trace_key


def take_over(token: ApiToken, traces: Iterable[str]) -> bool:
    """Of traces that this token has not sent before. True if another one has."""
    others = Flow.objects.filter(pk__in=TracedFlow.objects.exclude(token=token).values("pk"))
    if not (flow := runs.with_trace(others.only("pk"), traces)):
        return False
    moving = TracedObservation.objects.filter(traced=flow.pk)
    for keys in in_batches([*moving.values_list("key", flat=True)]):
        TracedObservation.objects.filter(token=token, key__in=keys).delete()
    moving.update(token=token)
    TracedFlow.objects.filter(pk=flow.pk).update(token=token)
    return True


def flow_of(token: ApiToken, trace: Observation) -> int:
    """Made if need be."""
    flow = _streamed(token, trace) or _imported(trace)
    if flow is None:
        number = trace.flow_id
        name = f"Trace {trace.trace[:8]}" if number is None else f"Flow {number}"
        flow = Flow(name=f"{name} of {token}", source=Flow.Source.STREAM, pentagi_id=number)
    if not flow.stream_key:
        # The spaces keep these keys from the API's.
        flow.stream_key = f"trace {digest_of(trace.trace.encode())} of {trace.flow_id}"
        flow.rows_log, flow.packed_log = flow.packed_log if flow.pk else None, b"{}"
    flow.traces = flow.with_traces([trace.trace])
    flow.save()
    TracedFlow.objects.update_or_create({"token": token}, flow=flow)
    return flow.pk


def _streamed(token: ApiToken, trace: Observation) -> Flow | None:
    """A run has one trace of its own, and one for each assistant."""
    alike = Flow.objects.select_for_update().filter(pentagi_id=trace.flow_id)
    if same := runs.with_trace(alike.filter(stream_key__contains=" "), [trace.trace]):
        return same
    newest = alike.filter(pk__in=token.traced.values("pk")).order_by("-pk").first()
    if newest is None or trace.flow_id is None:
        return None
    # Where a trace's first event is lost, only the time tells whether it is an assistant's.
    is_late = trace.assistant_id is None and timezone.now() - newest.updated > SILENT_AFTER
    return None if (trace.name == OWN_TRACE or is_late) and _has_own_trace(newest) else newest


def _has_own_trace(flow: Flow) -> bool:
    keys = [*map(trace_key, flow.traces.split())]
    rows = TracedObservation.objects.filter(traced=flow.pk, key__in=keys).values_list("packed")
    return any(read_folded(packed).rest.assistant_id is None for (packed,) in rows)


def _imported(trace: Observation) -> Flow | None:
    flows = Flow.objects.filter(stream_key=None).exclude(chains__key__contains=", chain ")
    started = None if trace.at == UNKNOWN_TIME else trace.at
    found = runs.with_trace(flows, [trace.trace])
    found = found or runs.begun_with(flows.filter(traces=""), trace.flow_id, started)
    return found and Flow.objects.select_for_update().get(pk=found.pk)
