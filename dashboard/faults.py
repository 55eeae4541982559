"""Failures that are no bug, told apart from those that are, wherever they are raised."""

import errno
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from cachetools import TTLCache
from django.core.exceptions import ObjectDoesNotExist
from django.db import DatabaseError

from dashboard.encryption import LostKeyError

# Work in the background is tried again every second, and the log may be on a disk that is full.
_logged_lately: TTLCache[tuple[str, str], bool] = TTLCache(maxsize=1000, ttl=600)
_log_lock = threading.Lock()


class Fault(NamedTuple):
    status: int
    title: str
    advice: str

    def __str__(self) -> str:
        return f"{self.title}. {self.advice}".strip()


FULL_DISK = Fault(
    507,
    "The server's disk is full",
    "This could not be saved, and what was stored before is safe. Free some space and try again.",
)
DAMAGED = Fault(503, "The database is damaged", "Stop the server, and restore it from a backup.")
BUSY = Fault(503, "The database is busy", "Try again in a moment.")
DELETED = Fault(404, "It is no longer there", "It was deleted while this request was on its way.")
LOST_KEY = Fault(409, "A saved secret cannot be read", str(LostKeyError()))

# By SQLite's name for an error, PostgreSQL's SQLSTATE, or the system's number.
_BY_CODE: dict[object, Fault] = {
    **dict.fromkeys(("SQLITE_FULL", "53100", errno.ENOSPC, errno.EDQUOT, errno.EFBIG), FULL_DISK),
    # SQLite tells a quota, and a disk that fills at the last moment, only as a failed write.
    **dict.fromkeys(
        ("SQLITE_IOERR_WRITE", "SQLITE_IOERR_FSYNC", "SQLITE_IOERR_SHMSIZE"), FULL_DISK
    ),
    **dict.fromkeys(("SQLITE_CORRUPT", "SQLITE_NOTADB", "XX001"), DAMAGED),
    **dict.fromkeys(("SQLITE_CONSTRAINT_FOREIGNKEY", "23503"), DELETED),
    "SQLITE_BUSY": BUSY,
}


class DeletedError(Exception):
    """A row that this work had already found is gone, because someone has deleted it since."""


@contextmanager
def may_be_deleted() -> Iterator[None]:
    """Mark a read of a row that was just seen. A missing row anywhere else is a bug."""
    try:
        yield
    except ObjectDoesNotExist as error:
        raise DeletedError from error


def fault_of(error: BaseException | None) -> Fault | None:
    """Return the known fault behind an error, if there is one.

    The first failure often hides behind a second, from rolling back or from cleaning up.
    """
    for cause in _with_causes(error):
        for name in ("sqlite_errorname", "sqlstate", "errno"):
            if fault := _BY_CODE.get(getattr(cause, name, None)):
                return fault
    if isinstance(error, LostKeyError):
        return LOST_KEY
    # Django has no class of its own for saving some fields of a row that has gone.
    saved_nothing = isinstance(error, DatabaseError) and "did not affect any rows" in str(error)
    return DELETED if saved_nothing or isinstance(error, DeletedError) else None


def log_failure(logger: logging.Logger, what: str, error: Exception) -> None:
    """Log a failure in the background, unless the same one was logged in the last ten minutes."""
    with _log_lock:
        if (what, repr(error)) in _logged_lately:
            return
        _logged_lately[what, repr(error)] = True
    if fault := fault_of(error):
        logger.warning("%s. %s: %r", what, fault.title, error)
    else:
        logger.error("%s.", what, exc_info=error)


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
