"""Background work that must outlive its own failures."""

import logging
import threading
from collections.abc import Callable

from django.db import close_old_connections

from dashboard.faults import log_failure

logger = logging.getLogger(__name__)


def keep_going(work: Callable[[], object], is_due: threading.Event, seconds: float) -> None:
    """Do the work every so many seconds, and at once if it is due or says that there is more."""
    while True:
        is_due.clear()
        if not attempt(work):
            is_due.wait(seconds)


def attempt(work: Callable[[], object]) -> object:
    """Return the work's result. If it fails, log that and return None."""
    try:
        close_old_connections()
        return work()
    except Exception as error:
        log_failure(logger, "Background work failed, and will be tried again", error)
    return None
