"""Short ways to replay chains."""

from functools import cache

from summarizer.analysis.analysis import analyse
from summarizer.deployment.query import parse_scenario
from summarizer.flows.parsed import ParsedFlow
from summarizer.flows.parsing import parse_flow
from summarizer.intake.files import read_files
from summarizer.pentagi.settings import BY_NAME
from tests.harness.data import DATA

# A token to a byte, and nothing else in the window.
BARE = {"summary_bytes": 100, "bytes_per_token": 1, "reserve_tokens": 0, "tool_bytes": 0}


def scenario_of(installation=None, **values):
    """As a URL gives it. Write max_tokens.all as max_tokens__all, and leave out SUMMARIZER_."""
    named = {
        f"SUMMARIZER_{name}" if f"SUMMARIZER_{name}" in BY_NAME else name.replace("__", "."): value
        for name, value in values.items()
    }
    scenario, errors = parse_scenario({k: str(v) for k, v in named.items()}, installation)
    assert errors == {}
    return scenario


def as_flow(*chains):
    return [ParsedFlow("flow", chains)]


def replayed(*chains, **values):
    return analyse(as_flow(*chains), scenario_of(**values))


@cache
def flows_in(path):
    with (DATA / path).open("rb") as source:
        return [parse_flow(flow) for flow in read_files([(path, source)])]


def recorded(name):
    return flows_in(f"recorded/{name}/msgchains.csv.gz")
