"""The home page with 2,000 flows."""

import subprocess
import time
from collections.abc import Iterator
from statistics import median

import httpx

from tests.bench.timing import Measurement, fresh_server, ms, seconds
from tests.harness.data import as_lines, simple_chain
from tests.harness.server import Server

FLOWS = 2000
_UNDER = "/?window=32K"
_BY_PEAK = f"{_UNDER}&sort=-peak"
_AGENTS = ("primary_agent", "pentester", "coder", "searcher", "assistant")
_AT_ONCE = 500


def _export(numbers: range) -> bytes:
    """Flows of five chains and 50 calls. Their results are short, to keep the import quick."""
    content: bytes = as_lines(
        {
            "id": number * len(_AGENTS) + row,
            "flow_id": number + 1,
            "type": agent,
            "model": "lab",
            "created_at": f"2026-01-{number % 28 + 1:02}T12:00:00Z",
            "chain": simple_chain(*["open " * (20 + number % 200)] * 10),
        }
        for number in numbers
        for row, agent in enumerate(_AGENTS, 1)
    )
    return content


def _until_judged(server: Server, path: str) -> None:
    """As the page asks."""
    while 'id="waiting"' in server.http.get(f"{path}&wait=1", headers={"HX-Request": "true"}).text:
        pass


def _usual(server: Server, path: str) -> str:
    return ms(median(seconds(server.http.get, path) for _ in range(21)))


def _first_after_restart(server: Server) -> float:
    """`Server.start` would ask for a page itself, and so warm the process."""
    server.kill()
    command = [*server.program, "serve", "--port", str(server.port)]
    server.process = subprocess.Popen(
        command, env=server.environment, stdout=subprocess.PIPE, text=True
    )
    assert server.process.stdout
    server.process.stdout.readline()
    with httpx.Client(base_url=server.url, trust_env=False, timeout=120) as http:
        start = time.perf_counter()
        page = http.get(_UNDER).text
        taken = time.perf_counter() - start
    assert f"of {FLOWS:,}" in page
    assert 'id="waiting"' not in page
    return taken


def measure() -> Iterator[Measurement]:
    with fresh_server() as server:
        for start in range(0, FLOWS, _AT_ONCE):
            server.upload(_export(range(start, start + _AT_ONCE)), "export.jsonl")
        first = seconds(server.http.get, _UNDER)
        rest = seconds(_until_judged, server, _UNDER)
        yield Measurement(
            f"The list of {FLOWS:,} flows on a new deployment: the page, then its verdicts",
            "200 ms",
            f"{ms(first)}, {ms(rest)}",
        )
        yield Measurement("The same page again, with verdicts", "200 ms", _usual(server, _UNDER))
        every = seconds(_until_judged, server, _BY_PEAK)
        yield Measurement(
            "Sorted by peak: replaying every flow once, then the page",
            "200 ms",
            f"{every:.0f} s, {_usual(server, _BY_PEAK)}",
        )
        restarted = median(_first_after_restart(server) for _ in range(5))
        yield Measurement("The first page after a restart, with verdicts", "200 ms", ms(restarted))
