"""Short ways to replay chains."""

from dataclasses import replace
from functools import cache

from summarizer.analysis.analysis import analyse
from summarizer.deployment.applying import apply
from summarizer.deployment.deployment import BLANK
from summarizer.deployment.query import read_values
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import ParsedFlow
from summarizer.intake.files import read_files
from summarizer.intake.parsing import parse_flow
from summarizer.pentagi.settings import BY_NAME
from tests.harness.data import DATA

# A token to a byte, and nothing else in the window.
BARE = {"summary_bytes": 100, "bytes_per_token": 1, "reserve_tokens": 0, "tool_bytes": 0}


def named(values):
    """Write max_tokens.all as max_tokens__all, and leave out SUMMARIZER_."""
    return {
        f"SUMMARIZER_{name}" if f"SUMMARIZER_{name}" in BY_NAME else name.replace("__", "."): str(v)
        for name, v in values.items()
    }


def scenario_of(installation=BLANK, **values):
    """Each flow as it ran, with these changes, as a URL gives them."""
    changes, assumptions, errors = read_values(named(values), installation.own_models)
    assert errors == {}
    return Scenario(changes=tuple(changes), typed=assumptions, stated=installation)


def installation_of(*served, **values):
    start = replace(BLANK, spare_models={model.label: model for model in served})
    return apply(start, scenario_of(start, **values).changes).as_installation()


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
