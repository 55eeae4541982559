"""How much room streamed flows take, and deleting those that are older than the operator wants."""

from datetime import timedelta
from typing import NamedTuple

from django.db import connection
from django.db.models import QuerySet, Sum
from django.utils import timezone

from dashboard.models import Chain, Flow, TracedObservation, Watch
from dashboard.storage import deleting

_LONGEST_WAIT = timedelta(days=1)  # for the event that says which flow an observation is of
_DATABASE_SIZE = {
    "postgresql": "SELECT pg_database_size(current_database())",
    "sqlite": "SELECT (page_count - freelist_count) * page_size "
    "FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
}


class Space(NamedTuple):
    flows: int
    text: int  # of their histories, in bytes
    database: int  # all that it holds


def space_used() -> Space:
    chains = Chain.objects.filter(flow__source=Flow.Source.STREAM)
    with connection.cursor() as cursor:
        cursor.execute(_DATABASE_SIZE[connection.vendor])
        (size,) = cursor.fetchone()
    return Space(_streamed().count(), chains.aggregate(size=Sum("size"))["size"] or 0, size)


def older_than(days: int) -> QuerySet[Flow]:
    return _streamed().filter(updated__lt=timezone.now() - timedelta(days=days))


def purge() -> int:
    """Delete the streamed flows that are too old, and return their number."""
    waiting = TracedObservation.objects.filter(traced=None)
    overdue = waiting.filter(received__lt=timezone.now() - _LONGEST_WAIT)
    if overdue.exists():
        overdue.delete()
    if not (days := Watch.get().days):
        return 0
    old = list(older_than(days).values_list("pk", flat=True))
    for flow_id in old:  # one at a time, so that a batch need not wait for them all
        deleting.delete_flow(flow_id, is_final=False)
    return len(old)


def _streamed() -> QuerySet[Flow]:
    """Select the flows that only streamed.

    One that was also imported is the operator's to delete.
    """
    return Flow.objects.filter(source=Flow.Source.STREAM, rows_log=None)
