"""A search on 40 flows of each of two shapes: for one window, and for all the options."""

import io
import tarfile
import time
from collections.abc import Iterator

from summarizer.advice.options import advise
from summarizer.advice.recommend import recommend
from summarizer.flows.parsed import ParsedFlow
from summarizer.intake.files import read_files
from summarizer.intake.parsing import parse_flow
from tests.bench.flows import recorded_flows
from tests.bench.timing import Measurement
from tests.harness.data import DATA
from tests.support.analysis import scenario_of

_FLOWS = 40


def _recorded() -> list[ParsedFlow]:
    return [*map(parse_flow, read_files([("flows.jsonl", io.BytesIO(recorded_flows(_FLOWS)))]))]


def _never_green() -> list[ParsedFlow]:
    """Read 40 long chains, of which some come close to the window under any settings."""
    with tarfile.open(DATA / "cases/slow-search.tar.xz") as archive:
        files = [(file.name, archive.extractfile(file)) for file in archive if file.isfile()]
        return [*map(parse_flow, read_files(files))]


def measure() -> Iterator[Measurement]:
    shapes = {
        f"{_FLOWS} recorded flows": (_recorded, scenario_of(window="32K")),
        f"{_FLOWS} long chains": (_never_green, scenario_of(window="48K", reserve_tokens=4096)),
    }
    searches = {
        "A search": (lambda *given: recommend(*given, alone=True), "2 s"),
        "All the options": (advise, "5 s"),
    }
    for shape, (read, scenario) in shapes.items():
        for what, (search, target) in searches.items():
            flows = read()  # anew, so that no replay comes from a cache
            start = time.process_time()
            search(flows, scenario)
            yield Measurement(f"{what} on {shape}", target, f"{time.process_time() - start:.1f} s")
