"""A job from queued to its end. Every change of state is one conditional UPDATE."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone
from django.utils.module_loading import import_string

from dashboard.faults import DELETED, fault_of, log_failure
from dashboard.models import Chain, Job
from summarizer import units
from summarizer.errors import InputError, SummaryError

logger = logging.getLogger(__name__)

SILENCE = timedelta(seconds=8)  # with no heartbeat for this long, the job's process is gone
_REPORT_SECONDS = 0.25
_ACTIVE = (Job.State.QUEUED, Job.State.RUNNING)
# By name, since these modules need this one.
_WORK = {
    "search": "dashboard.jobs.search.run",
    "model": "dashboard.jobs.model_run.run",
    "count": "dashboard.jobs.server_work.count",
    "trial": "dashboard.jobs.server_work.try_request",
}

_SMALL_SEARCH_TURNS = 1000  # a search on no more turns than this takes a few seconds

_running_here: set[tuple[int, int]] = set()


class Queue(NamedTuple):
    """The jobs that one worker takes."""

    jobs: Q
    has_work: threading.Event  # spares a job the wait for the worker's next look


MODEL_RUNS = Queue(Q(kind=Job.Kind.MODEL), threading.Event())
SERVER_WORK = Queue(Q(kind__in=Job.FOR_OWN_SERVER), threading.Event())
SMALL_SEARCHES = Queue(Q(kind=Job.Kind.SEARCH, is_large=False), threading.Event())
LARGE_SEARCHES = Queue(Q(kind=Job.Kind.SEARCH, is_large=True), threading.Event())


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
    job = Job(**fields)
    chains = Chain.objects.filter(flow__in=job.options.get("flows", [job.flow_id]))
    job.is_large = (chains.aggregate(turns=Sum("turns"))["turns"] or 0) > _SMALL_SEARCH_TURNS
    job.save()
    for queue in (MODEL_RUNS, SERVER_WORK, SMALL_SEARCHES, LARGE_SEARCHES):
        transaction.on_commit(queue.has_work.set)
    return job


def cancel(job: Job) -> None:
    Job.objects.filter(pk=job.pk, state__in=_ACTIVE).update(state=Job.State.CANCELLED, api_key="")


def beat() -> None:
    """Vouch for this server's jobs, and queue again those that no server vouches for."""
    for job_id, attempt in _running_here.copy():
        _still_ours(job_id, attempt).update(heartbeat=timezone.now())
    silent = Job.objects.filter(state=Job.State.RUNNING, heartbeat__lt=timezone.now() - SILENCE)
    if silent.exists():
        silent.update(state=Job.State.QUEUED)


def perform(job_id: int, attempt: int) -> None:
    """Do the work of a job that has been claimed, and store how it ended."""
    if not (job := _still_ours(job_id, attempt).first()):
        return
    work: Callable[[Job, Progress], Any] = import_string(_WORK[job.kind])
    try:
        result = work(job, Progress(job))
    except StoppedError:
        return
    except Exception as error:
        _fail(job_id, attempt, error)
    else:
        _still_ours(job_id, attempt).update(
            state=Job.State.DONE, result=result, progress=1, api_key=""
        )


def run_next(queue: Queue, performer: Callable[[int, int], None] = perform) -> bool:
    """Run the queue's oldest job, and return whether there was one."""
    waiting = Job.objects.filter(queue.jobs, state=Job.State.QUEUED).order_by("pk")
    job_id = waiting.values_list("pk", flat=True).first()
    if job_id is not None:
        run_job(job_id, performer)
    return job_id is not None


def run_job(job_id: int, performer: Callable[[int, int], None] = perform) -> None:
    """Claim a queued job and have it performed, unless another worker is quicker."""
    row = Job.objects.filter(pk=job_id)
    with transaction.atomic():
        claim = {"attempt": F("attempt") + 1, "heartbeat": timezone.now()}
        if not row.filter(state=Job.State.QUEUED).update(state=Job.State.RUNNING, **claim):
            return
        attempt = row.values_list("attempt", flat=True).get()
    _running_here.add((job_id, attempt))
    try:
        performer(job_id, attempt)
    except Exception as error:
        _fail(job_id, attempt, error)
    finally:
        _running_here.discard((job_id, attempt))


def _fail(job_id: int, attempt: int, error: Exception) -> None:
    job = _still_ours(job_id, attempt)
    if isinstance(error, InputError | SummaryError):
        said = units.sentence(error)
    else:
        fault = fault_of(error)
        said = str(fault or "Something broke. The server's log says what.")
        # With its flow deleted under it, a job can fail in any way.
        if fault != DELETED and job.exists():
            log_failure(logger, f"Job {job_id} failed", error)
    job.update(state=Job.State.FAILED, error=said, api_key="")


def _still_ours(job_id: int, attempt: int) -> QuerySet[Job]:
    return Job.objects.filter(pk=job_id, attempt=attempt, state=Job.State.RUNNING)
