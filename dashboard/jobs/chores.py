"""Background work that must outlive its own failures."""

import logging
import threading
from collections.abc import Callable

from django.db import close_old_connections

from dashboard.faults import fault_of

logger = logging.getLogger(__name__)
_told: set[str] = set()  # the log may be on the disk that is full


def keep_going(work: Callable[[], object], is_due: threading.Event, seconds: float) -> None:
    """At every beat, and at once when it is due or says that there is more."""
    while True:
        is_due.clear()
        if not attempt(work):
            is_due.wait(seconds)


def attempt(work: Callable[[], object]) -> object:
    try:
        close_old_connections()
        return work()
    except Exception as error:
        if not (fault := fault_of(error)):
            logger.exception("A background worker failed, and will start again")
        elif fault.title not in _told:
            _told.add(fault.title)
            logger.warning("%s, so background work waits: %r", fault.title, error)
    return None
