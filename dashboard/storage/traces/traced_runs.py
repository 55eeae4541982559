"""Finds the flow of a trace. A token may change, and a reinstalled PentAGI counts from 1 again."""

import uuid
from collections.abc import Iterable, Sequence

from django.db.models import Max, Q
from django.utils import timezone

from dashboard.faults import may_be_deleted
from dashboard.models import ApiToken, Flow, TracedFlow, TracedObservation
from dashboard.models.flows import SILENT_AFTER
from dashboard.storage import runs
from dashboard.storage.messages import in_batches
from dashboard.storage.traces import traced_texts
from dashboard.storage.traces.traced_texts import read_folded
from summarizer.chains.messages import digest_of
from summarizer.intake.traces.observations import OWN_TRACE, trace_key
from summarizer.record.observations import UNKNOWN_TIME, Observation


def take_over(token: ApiToken, traces: Iterable[str]) -> bool:
    """Give this token the flow of any of these traces that another sent. Tell if there was one."""
    others = Flow.objects.filter(pk__in=TracedFlow.objects.exclude(token=token).values("pk"))
    if not (flow := runs.with_trace(others.only("pk"), traces)):
        return False
    _hand_to(token.pk, flow.pk)
    return True


def _hand_to(token_id: int | None, flow_id: int) -> None:
    moving = TracedObservation.objects.filter(traced=flow_id)
    if token_id:
        others = TracedObservation.objects.filter(token=token_id).exclude(traced=flow_id)
        for keys in in_batches([*moving.values_list("key", flat=True)]):
            others.filter(key__in=keys).delete()
    moving.update(token=token_id)
    TracedFlow.objects.filter(pk=flow_id).update(token=token_id)


def unite(flows: Sequence[Flow]) -> None:
    """Make streamed flows one, the first, once a run's rows show that they are parts of it.

    The caller holds a transaction. The next reader joins the flow.
    """
    first, *later = flows
    for part in later:
        if not (traced := TracedFlow.objects.filter(pk=part.pk).first()):
            continue
        _hand_to(traced.token_id, first.pk)
        digests = {*traced.texts.values_list("digest", flat=True)}
        texts = traced_texts.fetch(part.pk, digests, {})
        traced_texts.add_new(first.pk, texts.keys(), texts)
        traced.observations.update(traced=first.pk)
        first.traces = first.with_traces(part.traces.split())
        part.alerts.exclude(key__in=first.alerts.values("key")).update(flow=first)
        part.delete()
        # With a new `last_join`, no process goes on from what it had joined before.
        last = TracedObservation.objects.filter(traced=first.pk).aggregate(pk=Max("pk"))["pk"]
        whole = TracedFlow.objects.filter(pk=first.pk)
        whole.update(last_join=uuid.uuid4(), joined_until=last or 0)
        Flow.objects.filter(pk=first.pk).update(traces=first.traces, is_behind=True)


def flow_of(token: ApiToken, trace: Observation) -> int:
    """Return the id of a trace's flow, which is made if need be."""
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
    """Find the streamed flow of a trace. A run has one trace, and one more for each assistant."""
    alike = Flow.objects.select_for_update().filter(pentagi_id=trace.flow_id)
    if same := runs.with_trace(alike.filter(stream_key__contains=" "), [trace.trace]):
        return same
    newest = alike.filter(pk__in=token.traced.values("pk")).order_by("-pk").first()
    if trace.flow_id is None:
        return None
    if newest is None:
        return _left_by_an_earlier_token(token, trace)
    # Where a trace's first event is lost, only the time tells whether it is an assistant's.
    is_late = trace.assistant_id is None and timezone.now() - newest.updated > SILENT_AFTER
    return None if (trace.name == OWN_TRACE or is_late) and _has_own_trace(newest) else newest


def _left_by_an_earlier_token(token: ApiToken, trace: Observation) -> Flow | None:
    """Find the flow of an assistant that was started after its PentAGI got a new token.

    That is a flow of the same number that streamed a moment ago, under a token that has been
    revoked or has been silent since PentAGI started with this one. If there is none, or several,
    the run's rows will tell.
    """
    if trace.assistant_id is None:
        return None
    now = timezone.now()
    is_replaced = Q(token=None) | Q(token__last_event__lt=token.connected or now)
    candidates = TracedFlow.objects.filter(
        is_replaced, flow__pentagi_id=trace.flow_id, flow__updated__gt=now - SILENT_AFTER
    )
    ids = [*candidates.values_list("pk", flat=True)[:2]]
    if len(ids) != 1:
        return None
    _hand_to(token.pk, ids[0])
    return Flow.objects.select_for_update().filter(pk=ids[0]).first()


def _has_own_trace(flow: Flow) -> bool:
    keys = [*map(trace_key, flow.traces.split())]
    rows = TracedObservation.objects.filter(traced=flow.pk, key__in=keys).values_list("packed")
    return any(read_folded(packed).rest.assistant_id is None for (packed,) in rows)


def _imported(trace: Observation) -> Flow | None:
    flows = Flow.objects.filter(stream_key=None).exclude(chains__key__contains=", chain ")
    started = None if trace.at == UNKNOWN_TIME else trace.at
    found = runs.with_trace(flows, [trace.trace])
    found = found or runs.begun_with(flows.filter(traces=""), trace.flow_id, started)
    with may_be_deleted():
        return found and Flow.objects.select_for_update().get(pk=found.pk)
