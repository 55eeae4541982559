"""The recommender: how long it takes, and whether its pick holds on chains it has not seen."""

import time
from collections.abc import Iterable, Iterator
from statistics import median

from tests.bench.flows import recorded_flows
from tests.bench.timing import Measurement, fresh_server, seconds
from tests.harness.server import Server
from tests.harness.unseen import trial_on_unseen_chains

_POLL_SECONDS = 0.05
_FLOWS = 40
_UNSEEN_CHAINS = 200


def _search(server: Server, path: str, window: int, flows: Iterable[int]) -> None:
    fields = {"window": window, "flow": [*flows]}
    job = server.post(f"{path}recommend/", data=fields).headers["Location"]
    while "HX-Refresh" not in server.http.get(job, headers={"HX-Request": "true"}).headers:
        time.sleep(_POLL_SECONDS)
    assert 'id="explanation"' in server.http.get(job).text


def measure() -> Iterator[Measurement]:
    with fresh_server() as server:
        path = server.sample()
        for window in (32768, 131072):
            duration = median(seconds(_search, server, path, window, [1]) for _ in range(3))
            yield Measurement(
                f"A search on the sample flow at {window}", "1.2 s", f"{duration:.1f} s"
            )
    with fresh_server() as server:
        server.upload(recorded_flows(_FLOWS))
        duration = seconds(_search, server, "/flows/1/", 32768, range(1, _FLOWS + 1))
        yield Measurement(f"A search on {_FLOWS} flows (128 MB)", "a third", f"{duration:.1f} s")


def measure_unseen() -> Iterator[Measurement]:
    for window in (32768, 49152, 65536, 98304, 131072):
        trial = trial_on_unseen_chains(window, _UNSEEN_CHAINS)
        yield Measurement(
            f"Unseen chains at {window}: calls that do not fit; verbatim",
            f"{trial.default_misfits:.1%} + 2%" + ("; 1.4 ×" if window == 131072 else ""),
            f"{trial.misfits:.1%} ({trial.share_worse:.0%} of chains over the target); "
            f"{trial.verbatim_gain:.2f} ×",
        )
