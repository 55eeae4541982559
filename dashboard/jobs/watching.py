"""What `serve` does with no page open: it follows databases, and judges flows as they arrive."""

import threading
import time
from itertools import count

from django.db import close_old_connections, connections
from django.utils import timezone

from dashboard.connectors import following
from dashboard.jobs.chores import attempt
from dashboard.models import Connection, Flow
from dashboard.models.flows import SILENT_AFTER
from dashboard.storage import traced_flows
from dashboard.storage.judging import Judge

_READ_SECONDS = 0.5
_QUIET_FLOWS_EVERY = 60  # reads
_LONGEST_REST = 10  # seconds
_YIELDING = 15  # times the wait for other threads, which leaves nearly all to the stream and pages

_followers: dict[int, threading.Thread] = {}


def follow_databases() -> None:
    """Each in a thread of its own, so that one that hangs holds up no other."""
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
    """Live flows first, since an alert may be due. True if there is more to do."""
    judge, deadline = Judge(), time.monotonic() + seconds
    due = judge.due().only("stream_key", "following", "connection", "model", "installation")
    flows = sorted(due.order_by("-pk"), key=lambda flow: not flow.is_live)
    for flow in flows:
        started, worked = time.monotonic(), -time.thread_time()
        if started > deadline and not flow.is_live:
            return not judge.cannot_keep
        judge.judge([flow.pk], 0)
        if flow.is_live:
            worked += time.thread_time()
            waited = max(0, time.monotonic() - started - worked)
            time.sleep(min(_LONGEST_REST, worked + _YIELDING * waited))
    return False
