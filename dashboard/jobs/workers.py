"""The threads that `serve` runs jobs in. Unlike child processes, they cannot outlive it."""

import logging
import threading
import uuid
from collections.abc import Callable

from django.db import close_old_connections
from django_tasks_db.management.commands.db_worker import Worker

from dashboard.faults import fault_of
from dashboard.jobs import lifecycle
from dashboard.storage.database import scrub_if_due
from dashboard.storage.retention import purge_when_due

logger = logging.getLogger(__name__)

_BEAT_SECONDS = 2


def start_workers() -> None:
    chores = [(each, threading.Event()) for each in (lifecycle.beat, scrub_if_due, purge_when_due)]
    queues = [(_worker(queue).run, queued) for queue, queued in lifecycle.QUEUED.items()]
    for arguments in [*chores, *queues]:
        threading.Thread(target=_keep_going, args=arguments, daemon=True).start()


def _worker(queue: str) -> Worker:
    return Worker(
        queue_names=[queue],
        excluded_queue_names=[],
        interval=0.1,
        batch=True,  # returns once its queue is empty
        backend_name="default",
        startup_delay=False,
        max_tasks=None,
        worker_id=uuid.uuid4().hex,
    )


def _keep_going(work: Callable[[], None], is_due: threading.Event) -> None:
    """At every beat, and at once when it is due."""
    last_fault = None
    while True:
        is_due.clear()
        try:
            close_old_connections()
            work()
            last_fault = None
        except Exception as error:
            fault = fault_of(error)
            if not fault:
                logger.exception("A background worker failed, and will start again")
            elif fault != last_fault:  # the log may be on the disk that is full
                logger.warning("%s, so background work waits: %r", fault.title, error)
            last_fault = fault
        is_due.wait(_BEAT_SECONDS)
