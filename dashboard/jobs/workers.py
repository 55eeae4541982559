"""The threads that `serve` runs jobs in. Unlike child processes, they cannot outlive it."""

import threading
import uuid

from django_tasks_db.management.commands.db_worker import Worker

from dashboard.connectors.alerting import send_due
from dashboard.jobs import lifecycle, watching
from dashboard.jobs.chores import keep_going
from dashboard.storage.database import scrub_if_due
from dashboard.storage.retention import purge

_BEAT_SECONDS = 2
_CHORES = (
    (lifecycle.beat, _BEAT_SECONDS),
    (scrub_if_due, _BEAT_SECONDS),
    (purge, 600),
    (watching.follow_databases, 1),
    (watching.judge_flows, 0.5),
    (send_due, 0.5),
)


def start_workers() -> None:
    chores = [(work, threading.Event(), seconds) for work, seconds in _CHORES]
    queues = [(_worker(name).run, due, _BEAT_SECONDS) for name, due in lifecycle.QUEUED.items()]
    for arguments in [*chores, *queues]:
        threading.Thread(target=keep_going, args=arguments, daemon=True).start()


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
