"""A job from queued to its end. Every change of state is one conditional UPDATE."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from django_tasks import task

from dashboard.faults import fault_of
from dashboard.models import Job
from summarizer import units
from summarizer.errors import InputError, SummaryError

logger = logging.getLogger(__name__)

SILENCE = timedelta(seconds=8)  # with no heartbeat for this long, the job's process is gone
_REPORT_SECONDS = 0.25
_ACTIVE = (Job.State.QUEUED, Job.State.RUNNING)
# By name, since these modules need this one.
_WORK = {"search": "dashboard.jobs.search.run", "model": "dashboard.jobs.model_run.run"}

# Spares a job the wait for its worker's next look at the queue.
QUEUED = {kind: threading.Event() for kind in Job.Kind.values}

_running_here: set[tuple[int, int]] = set()


class StoppedError(Exception):
    """The job was cancelled, deleted or handed to another worker."""


class Progress:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.reported = 0.0

    def __call__(self, share: float) -> None:
        if time.monotonic() - self.reported > _REPORT_SECONDS:
            self.report(share)

    def report(self, share: float) -> None:
        self.reported, self.job.progress = time.monotonic(), share
        if not _still_ours(self.job.pk, self.job.attempt).update(progress=share):
            raise StoppedError

    def check(self) -> None:
        if not _still_ours(self.job.pk, self.job.attempt).exists():
            raise StoppedError

    def sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(left, _REPORT_SECONDS))
            self.check()


@transaction.atomic
def start(**fields: Any) -> Job:
    job = Job.objects.create(**fields)
    _enqueue(job)
    return job


def cancel(job: Job) -> None:
    Job.objects.filter(pk=job.pk, state__in=_ACTIVE).update(state=Job.State.CANCELLED, api_key="")


def beat() -> None:
    """Vouch for this process's jobs, and requeue those that nobody vouches for."""
    for job_id, attempt in _running_here.copy():
        _still_ours(job_id, attempt).update(heartbeat=timezone.now())
    silent = Job.objects.filter(state__in=_ACTIVE, heartbeat__lt=timezone.now() - SILENCE)
    busy = Job.objects.filter(state=Job.State.RUNNING).values_list("kind", flat=True)
    for job in silent:
        if job.state == Job.State.QUEUED and job.kind in busy:
            continue
        with transaction.atomic():
            if silent.filter(pk=job.pk).update(state=Job.State.QUEUED, heartbeat=timezone.now()):
                _enqueue(job)


def _enqueue(job: Job) -> None:
    run_job.using(queue_name=str(job.kind)).enqueue(job.pk)
    transaction.on_commit(QUEUED[job.kind].set)


def _still_ours(job_id: int, attempt: int) -> QuerySet[Job]:
    return Job.objects.filter(pk=job_id, attempt=attempt, state=Job.State.RUNNING)


@task(queue_name="search")
def run_job(job_id: int) -> None:
    with transaction.atomic():
        waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
        claim = {"attempt": F("attempt") + 1, "heartbeat": timezone.now()}
        if not waiting.update(state=Job.State.RUNNING, **claim):
            return
        job = Job.objects.get(pk=job_id)
    work: Callable[[Job, Progress], Any] = import_string(_WORK[job.kind])
    _running_here.add((job.pk, job.attempt))
    try:
        end = {"state": Job.State.DONE, "result": work(job, Progress(job)), "progress": 1}
    except StoppedError:
        return
    except (InputError, SummaryError) as error:
        end = {"state": Job.State.FAILED, "error": units.sentence(error)}
    except Exception as error:
        fault = fault_of(error)
        # With its flow deleted under it, a job can fail in any way.
        if not fault and _still_ours(job.pk, job.attempt).exists():
            logger.exception("Job %s failed", job.pk)
        said = fault or "Something broke. The server's log says what."
        end = {"state": Job.State.FAILED, "error": str(said)}
    finally:
        _running_here.discard((job.pk, job.attempt))
    _still_ours(job.pk, job.attempt).update(api_key="", **end)
