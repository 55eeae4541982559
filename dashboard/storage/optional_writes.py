"""Writes that only save work later, and so may be given up when the database is busy."""

import logging
from collections.abc import Callable

from django.db import DatabaseError, transaction

from dashboard.faults import BUSY, DELETED, fault_of, log_failure
from dashboard.storage.database import waiting_at_most

logger = logging.getLogger(__name__)

BRIEF_WAIT_MS = 100


def try_writing(write: Callable[[], object], wait_ms: int = BRIEF_WAIT_MS) -> bool:
    """Make a write that could as well be made later, and return whether it was made.

    It fails no page and hardly makes one wait. A failure is logged, unless the database was only
    busy or the flow has been deleted.
    """
    try:
        with waiting_at_most(wait_ms), transaction.atomic():
            write()
    except DatabaseError as error:
        if fault_of(error) not in (BUSY, DELETED):
            log_failure(logger, "A result could not be stored", error)
        return False
    return True
