"""The threads that `serve` runs jobs in. Unlike child processes, they cannot outlive it."""

import logging
import threading
import time
import uuid
from collections.abc import Callable

from django.db import close_old_connections
from django_tasks_db.management.commands.db_worker import Worker

from dashboard.faults import fault_of
from dashboard.jobs import lifecycle
from dashboard.models import Job
from dashboard.storage.database import scrub_if_due
from dashboard.storage.retention import purge_when_due

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.4
_BEAT_SECONDS = 2


def start_workers() -> None:
    queues = [_worker(queue).run for queue in Job.Kind.values]
    for work in [lifecycle.beat, scrub_if_due, purge_when_due, *queues]:
        threading.Thread(target=_keep_going, args=[work], daemon=True).start()


def _worker(queue: str) -> Worker:
    return Worker(
        queue_names=[queue],
        excluded_queue_names=[],
        interval=_POLL_SECONDS,
        batch=False,
        backend_name="default",
        startup_delay=False,
        max_tasks=None,
        worker_id=uuid.uuid4().hex,
    )


def _keep_going(work: Callable[[], None]) -> None:
    last_fault = None
    while True:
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
        time.sleep(_BEAT_SECONDS)
