"""Uploads, from the first byte sent to the answer, and refusals past the limits."""

import gzip
from collections.abc import Iterator

from summarizer import limits
from summarizer.limits import MB
from tests.bench.flows import export_of
from tests.bench.timing import Measurement, fresh_server, peak_mb, seconds


def _upload(content: bytes, status: int) -> tuple[float, float]:
    with fresh_server() as server:

        def send() -> None:
            answer = server.post("/upload/", files={"files": ("export", content)})
            assert answer.status_code == status
            assert status == 302 or "over the limit" in answer.text

        return seconds(send), peak_mb(server)


def _past_the_limits() -> dict[str, bytes]:
    return {
        "1 GB of gzipped blank lines": gzip.compress(b"\n" * 64 * MB) * 16,
        "a gzipped message of 1 GB": gzip.compress(b'[{"role":"ai","text":"')
        + gzip.compress(b"x" * 64 * MB) * 16,
        "a million levels of nesting": b"[" * 10**6,
        "twice the turns allowed": b'{"role":"human","text":"a"}\n'
        + b'{"role":"ai","text":"a"}\n' * 2 * limits.TURNS.most,
    }


def measure() -> Iterator[Measurement]:
    (small, _), (large, memory) = (_upload(export_of(size * MB), 302) for size in (10, 100))
    yield Measurement(
        "Importing a 100 MB export", "10 s, 600 MB", f"{large:.1f} s, {memory:.0f} MB"
    )
    yield Measurement("That time, against a tenth of the rows", "12 ×", f"{large / small:.1f} ×")
    for what, content in _past_the_limits().items():
        duration, memory = _upload(content, 422)
        yield Measurement(f"Refusing {what}", "–", f"{duration:.1f} s, {memory:.0f} MB")
