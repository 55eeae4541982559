import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import quantiles
from typing import NamedTuple

from tests.harness.server import Server


class Measurement(NamedTuple):
    what: str
    target: str
    measured: str


def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def p95(times: Sequence[float]) -> float:
    return quantiles(times, n=20, method="inclusive")[-1]


def ms(duration: float) -> str:
    return f"{duration * 1000:,.0f} ms"


@contextmanager
def fresh_server() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder) / "data") as server:
        yield server.start()


def peak_mb(server: Server) -> float:
    """The most memory that the process has held, as Linux tells it."""
    assert server.process
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
    assert found
    return int(found[1]) / 1024


def processor_seconds(server: Server) -> float:
    assert server.process
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def until_idle(server: Server) -> float:
    """The seconds that its work in the background takes."""
    start, used = time.perf_counter(), -1.0
    while (now := processor_seconds(server)) - used > 0.15:
        used = now
        time.sleep(1.5)
    return time.perf_counter() - start - 1.5
