"""What `serve` does with no page open: it follows databases, and judges flows as they arrive."""

import math
import threading
import time
from itertools import count

from django.db import close_old_connections, connections
from django.utils import timezone

from dashboard.connectors import following
from dashboard.jobs.chores import attempt
from dashboard.models import Connection, Flow
from dashboard.models.flows import SILENT_AFTER
from dashboard.monitoring.judging import Judge
from dashboard.storage.traces import traced_flows

_READ_SECONDS = 0.5
_QUIET_FLOWS_EVERY = 60  # reads
_LONGEST_REST = 10  # seconds
_YIELDING = 15  # times the wait for other threads, which leaves nearly all to the stream and pages

_followers: dict[int, threading.Thread] = {}


def follow_databases() -> None:
    """Start a thread for each database that has none, so that one that hangs holds up no other."""
    for pk in Connection.objects.values_list("pk", flat=True):
        if pk not in _followers or not _followers[pk].is_alive():
            _followers[pk] = threading.Thread(target=attempt, args=[lambda pk=pk: _follow(pk)])
            _followers[pk].daemon = True
            _followers[pk].start()


def _follow(pk: int) -> None:
    try:
        for read in count():
            close_old_connections()
            if not (connection := Connection.objects.filter(pk=pk).first()):
                return
            following.follow(connection, all_flows=read % _QUIET_FLOWS_EVERY == 0)
            time.sleep(_READ_SECONDS)
    finally:
        connections.close_all()


def forget_quiet_flows() -> None:
    """Free the memory that joining holds for the flows that have stopped streaming."""
    recent = Flow.objects.filter(updated__gt=timezone.now() - SILENT_AFTER)
    streaming = {*recent.values_list("pk", flat=True)}
    traced_flows.forget(lambda flow_id: flow_id not in streaming)


def judge_flows(seconds: float = 2) -> bool:
    """Judge the flows that have changed, and return whether there is more to do.

    Live flows go first, since an alert may be due.
    """
    judge, deadline = Judge(), time.monotonic() + seconds
    due = [*judge.due().only("stream_key", "following", "connection").order_by("-updated")]
    started, worked = time.monotonic(), -time.thread_time()
    if live := [flow.pk for flow in due if flow.is_live]:
        judge.judge(live, math.inf)
        worked += time.thread_time()
        waited = max(0, time.monotonic() - started - worked)
        # A live flow is due again at once, so without a rest this would take a whole core.
        time.sleep(min(_LONGEST_REST, worked + _YIELDING * waited))
    others = [flow.pk for flow in due if not flow.is_live]
    judged = judge.judge(others, deadline - time.monotonic())
    return len(judged) < len(others) and not judge.cannot_keep
