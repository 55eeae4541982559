"""The threads that `serve` runs jobs in. Unlike child processes, they cannot outlive it."""

import logging
import threading
import time
import uuid
from collections.abc import Callable

from django.db import close_old_connections
from django_tasks_db.management.commands.db_worker import Worker

from dashboard.jobs import lifecycle
from dashboard.models import Job

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.4
_BEAT_SECONDS = 2


def start_workers() -> None:
    for work in [lifecycle.beat, *(_worker(queue).run for queue in Job.Kind.values)]:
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
    while True:
        try:
            close_old_connections()
            work()
        except Exception:
            logger.exception("A background worker failed, and will start again")
        time.sleep(_BEAT_SECONDS)
