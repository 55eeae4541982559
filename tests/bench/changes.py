"""How long a change of settings takes, from request to response."""

from collections.abc import Iterator
from statistics import median

from tests.bench.flows import many_chains
from tests.bench.timing import Measurement, fresh_server, ms, p95, peak_mb, seconds
from tests.harness.server import Server

_TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def _changes(server: Server, path: str, count: int, **more: int) -> list[float]:
    """Both roles get a value never seen before, so no replay comes from the cache."""

    def change(number: int) -> None:
        size = 30_000 + 211 * number + len(more)
        query = {f"{role}SUMMARIZER_LAST_SEC_BYTES": size for role in ("", "ASSISTANT_")}
        query |= {"window": 32768, **more}
        answer = server.http.get(path, params=query, headers={"HX-Request": "true"})
        assert "data-figure" in answer.text

    change(-1)
    return [seconds(change, number) for number in range(count)]


def _on_many_chains(chains: int) -> tuple[list[float], float]:
    with fresh_server() as server:
        path = server.upload(many_chains(chains))
        server.kill()  # so that the import's memory does not count
        idle = peak_mb(server.start())
        return _changes(server, path, 40), peak_mb(server) - idle


def _first_comparison(chains: int) -> float:
    with fresh_server() as server:
        path = server.upload(many_chains(chains))
        server.kill()  # so that nothing is in memory
        server.start()
        return seconds(lambda: server.http.get(f"{path}compare/?window=32768").raise_for_status())


def measure_compare() -> Iterator[Measurement]:
    yield Measurement("The first Compare on 15,000 calls", "1,500 ms", ms(_first_comparison(300)))


def measure() -> Iterator[Measurement]:
    with fresh_server() as server:
        path = server.sample()
        yield Measurement(
            "A change on the sample flow", "100 ms", ms(p95(_changes(server, path, 200)))
        )
        server.post("/tokenizers/", data={"name": _TOKENIZER})
        counted = _changes(server, path, 200, tokenizer=1)
        yield Measurement("The same, with a tokenizer", "100 ms", ms(p95(counted)))
    (times, memory), (more_times, more_memory) = map(_on_many_chains, (100, 1000))
    yield Measurement("A change on 100 chains and 5,000 calls", "400 ms", ms(p95(times)))
    yield Measurement(
        "Ten times that: median time",
        "12 ×",
        f"{median(more_times) / median(times):.1f} × ({ms(median(more_times))})",
    )
    yield Measurement(
        "Ten times that: memory above idle",
        "12 ×",
        f"{more_memory / memory:.1f} × ({more_memory:.0f} MB)",
    )
