"""What a `serve` process holds for a growing chain and a very large message, as Linux tells it."""

import re
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from summarizer.limits import MB
from tests.bench.timing import Measurement, fresh_server, peak_mb
from tests.harness.data import as_lines, simple_chain, turn
from tests.harness.server import Server

_SIZE = 20 * MB
_IMPORTS = 8
_APPENDS, _TURNS_AT_ONCE = 400, 5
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


def _watching() -> Measurement:
    """A page that asks for a new replay after each append."""
    with fresh_server() as server:
        token, path = server.token(), "/api/flows/f/chains/c/messages?position="
        url = server.http.post(f"{path}0", json=simple_chain(), headers=token).json()["url"]
        for number in range(_APPENDS):
            turns = [each for _ in range(_TURNS_AT_ONCE) for each in turn(f"{number} open\n" * 220)]
            position = 2 + number * len(turns)
            server.http.post(f"{path}{position}", json=turns, headers=token).raise_for_status()
            server.http.get(url, params={"window": 32768}, headers={"HX-Request": "true"})
        measured = f"{peak_mb(server):.0f} MB"
    return Measurement("Memory while watching a 4 MB chain grow", "150 MB", measured)


def measure() -> Iterator[Measurement]:
    yield _watching()
    content = _scan()
    with fresh_server() as server:
        idle = _resting_mb(server)
        for _ in range(_IMPORTS):
            url = server.upload(content)
            server.http.get(url).raise_for_status()
            assert server.post(f"{url}delete/").status_code == 302
        yield Measurement(
            "Memory at rest after eight imports and deletes of a 20 MB message",
            "idle + 100 MB",
            f"{_resting_mb(server):.0f} MB, idle {idle:.0f} MB",
        )
    with fresh_server() as server:
        url = server.upload(content)
        server.kill()  # so that the peak is not the import's
        server.start().http.get(f"{url}recall/").raise_for_status()
        yield Measurement("Facts in one 20 MB message", "250 MB", f"{peak_mb(server):.0f} MB")
