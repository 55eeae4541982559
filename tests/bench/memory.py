"""What a `serve` process holds at rest, as Linux tells it."""

import re
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from summarizer.limits import MB
from tests.bench.timing import Measurement, fresh_server
from tests.harness.data import as_lines, simple_chain
from tests.harness.server import Server

_SIZE = 20 * MB
_IMPORTS = 8
_SETTLING_SECONDS = 3


def _scan() -> bytes:
    """A synthetic chain with one long result, in which every line has an address of its own."""
    lines, size = [], 0
    for number in count():
        address = ".".join(map(str, (10, *number.to_bytes(3))))
        lines.append(f"open {number % 65535 + 1}/tcp on {address}")
        size += len(lines[-1]) + 1
        if size >= _SIZE:
            break
    content: bytes = as_lines(simple_chain("\n".join(lines), "done"))
    return content


def _resting_mb(server: Server) -> float:
    assert server.process
    time.sleep(_SETTLING_SECONDS)
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
    assert found
    return int(found[1]) / 1024


def measure() -> Iterator[Measurement]:
    content = _scan()
    with fresh_server() as server:
        yield Measurement("Memory at rest", "130 MB", f"{_resting_mb(server):.0f} MB")
        for _ in range(_IMPORTS):
            url = server.upload(content)
            server.http.get(url).raise_for_status()
            assert server.post(f"{url}delete/").status_code == 302
        what = "The same, after eight imports and deletes of a 20 MB message"
        yield Measurement(what, "130 MB", f"{_resting_mb(server):.0f} MB")
