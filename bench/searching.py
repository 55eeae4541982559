"""The recommender: how long it takes, and whether its pick holds on chains it has not seen."""

from collections.abc import Iterator
from statistics import median

from bench.timing import Measurement, fresh_server, seconds
from harness.server import Server, eventually
from harness.unseen import trial_on_unseen_chains

_UNSEEN_CHAINS = 200


def _search(server: Server, path: str, window: int) -> None:
    fields = {"window": window, "flow": path.split("/")[2]}
    job = server.post(f"{path}recommend/", data=fields).headers["Location"]
    eventually(lambda: "HX-Refresh" in server.http.get(job, headers={"HX-Request": "true"}).headers)
    assert 'id="explanation"' in server.http.get(job).text


def measure() -> Iterator[Measurement]:
    with fresh_server() as server:
        path = server.sample()
        for window in (32768, 131072):
            duration = median(seconds(_search, server, path, window) for _ in range(3))
            yield Measurement(
                f"A search on the sample flow at {window}", "5 s", f"{duration:.1f} s"
            )
    for window in (32768, 49152, 65536, 98304, 131072):
        trial = trial_on_unseen_chains(window, _UNSEEN_CHAINS)
        yield Measurement(
            f"Unseen chains at {window}: calls that do not fit; verbatim",
            f"{trial.default_misfits:.1%} + 2%" + ("; 1.4 ×" if window == 131072 else ""),
            f"{trial.misfits:.1%} ({trial.share_worse:.0%} of chains over the target); "
            f"{trial.verbatim_gain:.2f} ×",
        )
