"""Appending to a streamed chain, taking Langfuse batches, and following a flow in PostgreSQL."""

import json
import lzma
import re
from collections.abc import Iterable, Iterator
from statistics import median

from tests.bench.browser import open_page
from tests.bench.timing import Measurement, fresh_server, seconds
from tests.harness.data import DATA, DATABASE, json_lines, say, turn
from tests.harness.postgres import Postgres
from tests.harness.server import Server
from tests.harness.tracing import Tracer, batches, step, summary, system, user


def _appends() -> Measurement:
    with fresh_server() as server:
        token, length = server.token(), 0

        def append(messages: list[object]) -> None:
            nonlocal length
            path = f"/api/flows/f/chains/c/messages?position={length}"
            server.http.post(path, json=messages, headers=token).raise_for_status()
            length += len(messages)

        def usual() -> float:
            return median(seconds(append, turn("x" * 3000)) for _ in range(100)) * 1000

        append([say("human", "Begin.")])
        short = usual()
        append(turn("x" * 100) * 50_000)
        measured = f"{short:.1f} ms, {usual():.1f} ms"
    return Measurement("An append to a new chain, and to one of 50,000 turns", "the same", measured)


def _another_task(number: int) -> list[bytes]:
    """The recorded batches as a later stretch of the same flow, with ids and texts of its own."""
    with lzma.open(DATA / "recorded/traced/ingestion.jsonl.xz") as file:
        text = file.read()
    text = re.sub(
        rb'((?:"id"|traceId"|ObservationId"): ?")(?=[0-9a-f]{16})', rb"\g<1>%d-" % number, text
    )
    text = re.sub(rb'("(?:task_id|assistant_id)": ?)1\b', rb"\g<1>%d" % (number + 1), text)
    text = text.replace(b"Ref ", b"%03d " % number)
    return re.sub(rb'"2026(?=-\d\d-\d\dT)', b'"%d' % (2026 + number), text).splitlines()


def _rates(server: Server, stretches: Iterable[list[bytes]]) -> str:
    """Batches a second at the flow's start and at its end, sent one after another."""
    token = server.token()

    def send(body: bytes) -> None:
        server.http.post("/api/public/ingestion", content=body, headers=token).raise_for_status()

    rates = [len(bodies) / sum(seconds(send, body) for body in bodies) for bodies in stretches]
    return f"{median(rates[:5]):.0f} a second, {median(rates[-5:]):.0f} a second"


def _one_long_chain() -> Iterator[list[bytes]]:
    tracer = Tracer()
    run, head = tracer.agent(task_id=1), [system("x" * 20_000), user("Scan.")]
    tail: list[object] = []
    for number in range(3000):
        turn = step(f"call-{number}", f"{number} " + "x" * 3000)
        tracer.call(head + tail, turn[0], run)
        tail += turn
        if len(tail) > 32:
            tracer.summarize(text := f"{number} " + "y" * 3000)
            tail = summary(text) + tail[-24:]
        if number % 100 == 99:
            yield [json.dumps(each).encode() for each in batches(tracer.events, 3)]
            tracer.events.clear()


def _batches() -> Iterator[Measurement]:
    with fresh_server() as server:
        rates = _rates(server, map(_another_task, range(35)))
    yield Measurement("Langfuse batches, at a flow's start and after 3,000", "50 a second", rates)
    with fresh_server() as server:
        rates = _rates(server, _one_long_chain())
    yield Measurement("The same, at a chain's start and after 3,000 turns", "the same", rates)


def _following() -> Measurement:
    writes = json_lines(DATABASE / "live-writes.jsonl.gz")
    with Postgres() as cluster, fresh_server() as server, open_page() as page:
        pentagi = cluster.pentagi()
        pentagi.execute("DELETE FROM msgchains")
        pentagi.write(writes[0])
        listing = server.post("/connections/", data={"url": pentagi.url}).headers["Location"]
        followed = server.post(f"{listing}flows/{writes[0]['flow_id']}/", data={"follow": ""})
        page.goto(server.url + followed.headers["Location"])
        delays = []
        for start in range(1, len(writes), 10):
            shown = page.get_attribute("#data", "data-revision")
            for row in writes[start : start + 10]:
                pentagi.write(row)
            newer = f"#data:not([data-revision='{shown}'])"
            delays.append(seconds(page.wait_for_selector, newer, state="attached"))
    return Measurement(
        "From a write in PentAGI to the page, at worst", "3 s", f"{max(delays):.1f} s"
    )


def measure() -> Iterator[Measurement]:
    yield _appends()
    yield from _batches()
    yield _following()
