"""Whether one long flow, or one user's heavy request, holds up everyone else."""

import json
import random
import re
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, count
from statistics import median

import httpx

from tests.bench.flows import recorded_flows
from tests.bench.live import INGESTION, one_long_chain
from tests.bench.timing import Measurement, fresh_server, ms, seconds, until_idle
from tests.harness.server import Server, eventually
from tests.harness.tracing import Tracer, step, system, user

_HTMX = {"HX-Request": "true"}
_LONG_FLOW = 15_000  # calls
_FLOWS = 40
_USERS = 10
_USING_SECONDS = 40


def _small_batches() -> Iterator[bytes]:
    """Batches of another flow, each with one short run of an agent."""
    tracer = Tracer("other", flow_id=9999)
    for number in count():
        request = [system(), user(f"Task {number}.")]
        tracer.call(request, step(f"other-{number}")[0], tracer.agent(task_id=number + 1))
        yield json.dumps({"batch": tracer.events}).encode()
        tracer.events.clear()


def _send(server: Server, token: dict[str, str], body: bytes) -> None:
    server.http.post(INGESTION, content=body, headers=token).raise_for_status()


def _slowest_write_beside_a_long_flow() -> str:
    """The long flow streams as fast as it can, and then goes on at ten batches a second."""
    stretches = [*one_long_chain(_LONG_FLOW + 300)]
    earlier, later = stretches[:-3], stretches[-3:]
    with fresh_server() as server, ThreadPoolExecutor(1) as pool:
        token = server.token()
        for bodies in earlier:
            for body in bodies:
                _send(server, token, body)

        def stream_on() -> None:
            for body in chain.from_iterable(later):
                _send(server, token, body)
                time.sleep(0.1)

        streaming, times = pool.submit(stream_on), []
        for body in _small_batches():
            times.append(seconds(_send, server, token, body))
            time.sleep(0.05)
            if streaming.done():
                streaming.result()
                break
    return ms(max(times))


def _search(server: Server, query: dict[str, object], flow: int = 1) -> str:
    """Start a search, and return the address of its job."""
    path = f"/flows/{flow}/recommend/"
    headers = _HTMX | {"X-CSRFToken": server.http.cookies["chaintune_csrf"]}
    answer = server.http.post(path, params=query | {"windows": 1}, headers=headers)
    found = re.search(r"/jobs/\d+/", answer.text)
    assert found, answer.text
    return found[0]


def _wait_for(server: Server, job: str) -> None:
    eventually(lambda: "HX-Refresh" in server.http.get(job, headers=_HTMX).headers, 600)


def _batch_after_abandoned_tables(server: Server) -> str:
    """A user asks twelve times for a large search and its window table, and never waits."""
    token, query = server.token(), {"window": 32768, "flow": f"1-{_FLOWS}"}
    for _ in range(12):
        job = _search(server, query)
        with suppress(httpx.TimeoutException):
            server.http.get(job, timeout=0.2)
    bodies = _small_batches()
    slowest = max(seconds(_send, server, token, next(bodies)) for _ in range(20))
    _wait_for(server, job)
    return ms(slowest)


def _among_users(server: Server) -> Iterator[Measurement]:
    """Each user acts about once a second. One act in four is a search, which they wait for."""
    is_over = threading.Event()
    searches: list[float] = []

    def use(number: int) -> list[float]:
        chance, times = random.Random(number), []
        while not is_over.wait(chance.uniform(0.5, 1.5)):
            query = {"window": 32768, "SUMMARIZER_LAST_SEC_BYTES": chance.randrange(20_000, 90_000)}
            if chance.random() < 0.25:
                job = _search(server, query, number)
                searches.append(seconds(_wait_for, server, job))
                server.http.get(job).raise_for_status()
            else:
                path = f"/flows/{number}/"
                times.append(seconds(server.http.get, path, params=query, headers=_HTMX))
        return times

    threading.Timer(_USING_SECONDS, is_over.set).start()
    with ThreadPoolExecutor(_USERS) as pool:
        times = [*chain.from_iterable(pool.map(use, range(1, _USERS + 1)))]
    what = "A change of settings with ten users, a quarter of them on Recommend (median)"
    yield Measurement(what, "200 ms", ms(median(times)))
    yield Measurement("Their wait for a search (median)", "", f"{median(searches):.1f} s")


def measure() -> Iterator[Measurement]:
    what = f"Another flow's slowest write, while one of {_LONG_FLOW:,} calls streams"
    yield Measurement(what, "200 ms", _slowest_write_beside_a_long_flow())
    with fresh_server() as server:
        server.upload(recorded_flows(_FLOWS))
        until_idle(server)
        what = "The slowest batch, after twelve abandoned window tables"
        yield Measurement(what, "200 ms", _batch_after_abandoned_tables(server))
        until_idle(server)
        yield from _among_users(server)
