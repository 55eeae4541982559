"""Langfuse batches: how many a second, and how pages do meanwhile."""

import json
import lzma
import re
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from tests.bench.timing import Measurement, fresh_server, ms, p95, seconds
from tests.harness.data import DATA
from tests.harness.tracing import Tracer, batches, step, summary, system, user

INGESTION = "/api/public/ingestion"
_FLOWS = 20


def _another_task(number: int, is_same_run: bool = True) -> list[bytes]:
    """The recorded batches as a later stretch, with ids and texts of its own."""
    with lzma.open(DATA / "recorded/traced/ingestion.jsonl.xz") as file:
        text = file.read()
    # A trace of its own would make each stretch another run.
    kept = {*re.findall(rb'traceId": ?"([0-9a-f]+)', text)} if is_same_run else [b"-"]
    ours = rb'((?:"id"|traceId"|ObservationId"): ?")(?=[0-9a-f]{16})(?!%s)' % b"|".join(kept)
    text = re.sub(ours, rb"\g<1>%d-" % number, text)
    text = re.sub(rb'("(?:task_id|assistant_id)": ?)1\b', rb"\g<1>%d" % (number + 1), text)
    text = text.replace(b"Ref ", b"%03d " % number)
    return re.sub(rb'"2026(?=-\d\d-\d\dT)', b'"%d' % (2026 + number), text).splitlines()


def _late_in(what: str, stretches: Iterable[list[bytes]]) -> Iterator[Measurement]:
    """Batches are sent one after another. After each of the last few, the flow's page is opened."""
    with fresh_server() as server:
        token = server.token()

        def send(body: bytes) -> None:
            server.http.post(INGESTION, content=body, headers=token).raise_for_status()

        *earlier, last = stretches
        rates = [len(bodies) / sum(seconds(send, body) for body in bodies) for bodies in earlier]
        pages = []
        for body in last[:12]:
            send(body)
            pages.append(seconds(server.http.get, "/flows/1/"))
    rate = f"{median(rates[-5:]):.0f} batches a second"
    yield Measurement(f"Streaming, late in a long {what}", "100 a second", rate)
    yield Measurement(f"That {what}'s page, after each batch", "", ms(median(pages)))


def one_long_chain(calls: int) -> Iterator[list[bytes]]:
    """The batches of one agent's run, a hundred calls at a time."""
    tracer = Tracer()
    run, head = tracer.agent(task_id=1), [system("x" * 20_000), user("Scan.")]
    tail: list[object] = []
    for number in range(calls):
        turn = step(f"call-{number}", f"{number} " + "x" * 3000)
        tracer.call(head + tail, turn[0], run)
        tail += turn
        if len(tail) > 32:
            tracer.summarize(text := f"{number} " + "y" * 3000)
            tail = summary(text) + tail[-24:]
        if number % 100 == 99:
            yield [json.dumps(batch).encode() for batch in batches(tracer.events, 3)]
            tracer.events.clear()


def _pages_while_streaming() -> str:
    """Each flow sends a batch a second, which is more than a real one does."""
    with fresh_server() as server, ThreadPoolExecutor(_FLOWS) as pool:
        page, token = server.sample(), server.token()

        def stream(number: int) -> None:
            time.sleep(number / _FLOWS)
            for body in _another_task(number, is_same_run=False)[:30]:
                body = re.sub(rb'("flow_id": ?)1\b', rb"\g<1>%d" % (number + 1), body)
                server.http.post(INGESTION, content=body, headers=token)
                time.sleep(1)

        streams, times = [pool.submit(stream, number) for number in range(_FLOWS)], []
        time.sleep(5)
        while not all(stream.done() for stream in streams):
            times += [seconds(server.http.get, path) for path in ("/", page, "/flows/2/")]
            time.sleep(0.2)
        return ms(p95(times))


def measure() -> Iterator[Measurement]:
    yield from _late_in("flow", map(_another_task, range(35)))
    yield from _late_in("chain", one_long_chain(3000))
    yield Measurement(f"A page while {_FLOWS} flows stream", "300 ms", _pages_while_streaming())
