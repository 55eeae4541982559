"""A recommendation on many flows, from the request to the finished search."""

import time
from collections.abc import Iterator

from tests.bench.flows import recorded_flows
from tests.bench.timing import Measurement, fresh_server, seconds, until_idle
from tests.harness.server import Server

_POLL_SECONDS = 0.05
_FLOWS = 40


def _search(server: Server) -> None:
    query = {"window": 32768, "flow": f"1-{_FLOWS}"}
    server.post("/flows/1/recommend/", params=query, data=query | {"flow": [*range(1, _FLOWS + 1)]})
    while "HX-Refresh" not in server.http.get("/jobs/1/", headers={"HX-Request": "true"}).headers:
        time.sleep(_POLL_SECONDS)


def measure() -> Iterator[Measurement]:
    with fresh_server() as server:
        server.upload(recorded_flows(_FLOWS))
        until_idle(server)
        server.http.get("/flows/1/recommend/", params={"window": 32768, "flow": f"1-{_FLOWS}"})
        duration = seconds(_search, server)
        assert 'id="explanation"' in server.http.get("/jobs/1/").text
        what = f"A recommendation on {_FLOWS} flows, with its window table"
        yield Measurement(what, "7 s", f"{duration:.1f} s")
