"""Appending to a streamed chain, and following a flow in PostgreSQL."""

from collections.abc import Iterator
from statistics import median

from bench.browser import open_page
from bench.timing import Measurement, fresh_server, seconds
from harness.data import DATABASE, json_lines, say, turn
from harness.postgres import Postgres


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
    yield _following()
