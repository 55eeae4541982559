"""Uploads, from the first byte sent to the answer, and refusals past the limits."""

import gzip
import io
import random
import time
from collections.abc import Iterator
from functools import partial

from summarizer import limits
from summarizer.limits import GB, MB
from tests.bench.flows import export_of
from tests.bench.timing import Measurement, fresh_server, peak_mb, processor_seconds, seconds
from tests.harness.recorded import DIED

_ROW = b'{"id":%d,"type":"refiner","flow_id":1,"chain":[{"role":"human","text":"a"}]}\n'
_CHAIN = b",".join([b'{"role":"human","text":"a"}', *[b'{"role":"ai","text":"a"}'] * 9999])


def _upload(content: bytes | io.BytesIO) -> tuple[float, float]:
    with fresh_server() as server:
        return seconds(server.upload, content), peak_mb(server)


def _past_the_limits() -> dict[str, bytes]:
    return {
        "1 GB of gzipped blank lines": gzip.compress(b"\n" * 64 * MB) * 16,
        "a gzipped message of 1 GB": gzip.compress(b'[{"role":"ai","text":"')
        + gzip.compress(b"x" * 64 * MB) * 16,
        "gzipped rows with too many chains": gzip.compress(
            b"".join(_ROW % number for number in range(1, 300_000))
        ),
        "gzipped chains with too many messages": gzip.compress(b"[%s]\n" % _CHAIN * 200),
        "a million empty rows": gzip.compress(b'{"type":"coder","chain":[]}\n' * 1_000_001),
        "a million levels of nesting": b"[" * 10**6,
        "twice the turns allowed": b'{"role":"human","text":"a"}\n'
        + b'{"role":"ai","text":"a"}\n' * 2 * limits.TURNS.most,
    }


def _large_backup() -> bytes:
    """Return one recorded flow, gzipped, after 2 GB of synthetic embeddings and logs."""
    numbers = random.Random(0)
    vectors = (",".join(f"{numbers.gauss(0, 0.03):.8f}" for _ in range(1536)) for _ in range(900))
    lines = (f"port {numbers.randrange(9999)} is open\\n" * 300 for _ in range(3000))
    backup = [gzip.compress(b"-- PostgreSQL database dump\n")]
    for table, cells in (("langchain_pg_embedding", vectors), ("termlogs", lines)):
        rows = "".join(f"1\t{cell}\n" for cell in cells).encode()
        backup.append(gzip.compress(f"COPY public.{table} (id, text) FROM stdin;\n".encode()))
        backup += [gzip.compress(rows, 1)] * (GB // len(rows) + 1)
        backup.append(gzip.compress(b"\\.\n"))
    return b"".join([*backup, DIED.read_bytes()])


def _seconds_to_unzip(content: bytes) -> float:
    began = time.perf_counter()
    with gzip.GzipFile(fileobj=io.BytesIO(content)) as unzipped:
        while unzipped.read(MB):
            pass
    return time.perf_counter() - began


def _measure_backup() -> Iterator[Measurement]:
    backup = _large_backup()
    taken, memory = _upload(io.BytesIO(backup))  # httpx is slow to send one large piece
    unzipping = _seconds_to_unzip(backup)
    yield Measurement(
        "Importing a gzipped backup of 2 GB", "200 MB", f"{taken:.1f} s, {memory:.0f} MB"
    )
    yield Measurement("That time, against unzipping alone", "2 ×", f"{taken / unzipping:.1f} ×")


def measure() -> Iterator[Measurement]:
    (small, _), (large, memory) = (_upload(export_of(size * MB)) for size in (10, 100))
    yield Measurement("Importing a 100 MB export", "6 s", f"{large:.1f} s, {memory:.0f} MB")
    yield Measurement("That time, against a tenth of the rows", "11 ×", f"{large / small:.1f} ×")
    yield from _measure_backup()


def _batches_past_the_limits() -> dict[str, bytes]:
    return {
        "a batch of 40 million events": gzip.compress(b'{"batch":[' + b"0," * 40 * 10**6 + b"0]}"),
        "a batch of 100 MB of brackets": gzip.compress(b'{"batch":' + b"[" * 100 * MB),
        "a batch of 20 million strings": gzip.compress(b'{"batch":[' + b'"a",' * 20 * 10**6),
    }


def measure_refusals() -> Iterator[Measurement]:
    with fresh_server() as server:
        token = server.token()
        senders = {
            what: partial(server.post, "/upload/", files={"files": ("export", content)})
            for what, content in _past_the_limits().items()
        } | {
            what: partial(server.http.post, "/api/public/ingestion", content=content, headers=token)
            for what, content in _batches_past_the_limits().items()
        }
        for what, send in senders.items():
            before = processor_seconds(server)
            assert "over the limit" in send().text, what
            used = processor_seconds(server) - before
            yield Measurement(f"Refusing {what}", "2 s", f"{used:.1f} s")
