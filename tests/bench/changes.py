"""How long a change of settings takes, from request to response."""

from collections.abc import Iterator
from statistics import median

from tests.bench.flows import long_chain, many_chains
from tests.bench.timing import Measurement, fresh_server, ms, seconds, until_idle
from tests.harness.data import DATA


def _changes(content: bytes) -> str:
    """Both roles get a value never seen before, so no replay comes from the cache."""
    with fresh_server() as server:
        path = server.upload(content)

        def change(number: int) -> None:
            size = 30_000 + 211 * number
            query = {f"{role}SUMMARIZER_LAST_SEC_BYTES": size for role in ("", "ASSISTANT_")}
            query["window"] = 32768
            answer = server.http.get(path, params=query, headers={"HX-Request": "true"})
            assert "data-figure" in answer.text

        change(-1)
        until_idle(server)
        return ms(median(seconds(change, number) for number in range(40)))


def measure() -> Iterator[Measurement]:
    flows = {
        "a recorded flow of 178 calls": (DATA / "recorded/defaults/msgchains.csv.gz").read_bytes(),
        "10,000 calls in one chain": long_chain(10_000),
        "10,000 calls in 200 chains": many_chains(200),
    }
    for what, content in flows.items():
        yield Measurement(f"A change on {what}", "100 ms", _changes(content))
