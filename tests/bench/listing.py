"""The home page with 2,000 flows."""

from collections.abc import Iterator

from tests.bench.timing import Measurement, fresh_server, ms, seconds, until_idle
from tests.harness.data import as_lines, simple_chain
from tests.harness.server import Server

FLOWS = 2000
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


def measure() -> Iterator[Measurement]:
    with fresh_server() as server:
        server.post("/installation/answer/", data={"window": "32K"})
        for start in range(0, FLOWS, _AT_ONCE):
            server.upload(_export(range(start, start + _AT_ONCE)), "export.jsonl")
        until_idle(server)
        first = seconds(_until_judged, server, "/?window=32K&sort=-peak")
        yield Measurement(f"The first sort of {FLOWS:,} flows by their peak", "1 s", ms(first))
