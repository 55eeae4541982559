"""A child process that runs searches, so that they use another core and hold up no request.

The parent writes a job to the child's standard input, and reads a line back when it has ended.
The child exits as soon as that pipe closes, which it does however the parent ends.
"""

import gc
import logging
import os
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress

import django

from dashboard.cli import OBJECTS_BETWEEN_COLLECTIONS

_IDLE_SECONDS = 30  # an unused child then exits, and gives its memory back
_NICENESS = 10  # pages and streams go first


class ProcessLostError(Exception):
    """The child ended in the middle of a search, as when the system is out of memory."""


class SearchProcess:
    """The parent's handle on one child, which starts when it is first needed."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._last_used = 0.0

    def run(self, job_id: int, attempt: int) -> None:
        """Run a job that has been claimed, and wait for its end."""
        if self._child is None or self._child.poll() is not None:
            self._child = _start_child()
        child = self._child
        assert child.stdin
        assert child.stdout
        with suppress(BrokenPipeError):  # the read below then finds the child gone
            child.stdin.write(f"{job_id} {attempt}\n".encode())
        has_ended = child.stdout.readline()
        self._last_used = time.monotonic()
        if not has_ended:
            self.stop()
            raise ProcessLostError(f"The search's process ended with status {child.returncode}.")

    def stop_if_idle(self) -> None:
        if time.monotonic() - self._last_used > _IDLE_SECONDS:
            self.stop()

    def stop(self) -> None:
        if self._child:
            self._child.communicate()  # closes its input
            self._child = None


def _start_child() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        process_group=0,  # Ctrl-C is for the parent
    )


def _listen_to_parent(orders: "queue.Queue[str]") -> None:
    for line in sys.stdin:
        orders.put(line)
    os._exit(0)


def _serve_parent() -> None:
    orders = queue.Queue[str]()
    threading.Thread(target=_listen_to_parent, args=[orders], daemon=True).start()
    try:
        if hasattr(os, "nice"):
            os.nice(_NICENESS)
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        django.setup()
        # Late, since these need Django to be set up.
        from django.db import close_old_connections

        from dashboard.jobs import lifecycle

        while True:
            job_id, attempt = map(int, orders.get().split())
            close_old_connections()
            lifecycle.perform(job_id, attempt)
            print("ended", flush=True)
    except Exception:
        logging.getLogger(__name__).exception("A search's process failed")
        os._exit(1)  # an orderly exit would wait for the thread that reads from the parent


if __name__ == "__main__":
    _serve_parent()
