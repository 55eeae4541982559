"""Starts the threads that do all of `serve`'s work in the background."""

import threading
from collections.abc import Callable
from functools import partial

from dashboard.connectors import alerting
from dashboard.jobs import lifecycle, watching
from dashboard.jobs.chores import keep_going
from dashboard.jobs.search_process import SearchProcess
from dashboard.monitoring import blind_spots
from dashboard.storage.database import scrub_if_due
from dashboard.storage.retention import purge

_BEAT_SECONDS = 2
_CHORES = (
    (lifecycle.beat, _BEAT_SECONDS),
    (scrub_if_due, _BEAT_SECONDS),
    (purge, 600),
    (watching.forget_quiet_flows, 60),
    (watching.follow_databases, 1),
    (watching.judge_flows, 0.5),
    (blind_spots.review, 1),
    (alerting.send_due, 0.5),
)


def start_workers() -> None:
    """Start a thread for each chore and for each queue of jobs.

    Each queue has a worker of its own, so a small search waits neither for a large one nor for
    an hour's run against a model.
    """
    for work, seconds in _CHORES:
        _start(work, threading.Event(), seconds)
    # Work for a model server only waits for answers, so a thread will do.
    for queue in (lifecycle.MODEL_RUNS, lifecycle.SERVER_WORK):
        _start(partial(lifecycle.run_next, queue), queue.has_work)
    for queue in (lifecycle.SMALL_SEARCHES, lifecycle.LARGE_SEARCHES):
        _start(partial(_search_next, queue, SearchProcess()), queue.has_work)


def _start(
    work: Callable[[], object], is_due: threading.Event, seconds: float = _BEAT_SECONDS
) -> None:
    threading.Thread(target=keep_going, args=[work, is_due, seconds], daemon=True).start()


def _search_next(queue: lifecycle.Queue, process: SearchProcess) -> bool:
    if lifecycle.run_next(queue, process.run):
        return True
    process.stop_if_idle()
    return False
