"""The replay against what a running PentAGI's model received."""

import csv
from collections import defaultdict

import pytest

from summarizer.analysis.analysis import analyse
from summarizer.pentagi.catalogue import AGENTS
from tests.harness.data import DATA
from tests.support.analysis import recorded, scenario_of


def received(name):
    by_agent = defaultdict(list)
    with (DATA / f"recorded/{name}/requests.csv").open() as source:
        for row in csv.DictReader(source):
            if row["agent"] in AGENTS and row["refused"] == "false":
                by_agent[row["agent"]].append((int(row["bytes"]), int(row["tokens"])))
    return by_agent


def side_by_side(name):
    replayed = defaultdict(list)
    for result in analyse(recorded(name), scenario_of()).chains:
        calls = zip(result.calls.sizes, result.calls.tokens[: result.answered], strict=False)
        replayed[result.chain.agent] += calls
    theirs = received(name)
    return [both for agent in theirs for both in zip(replayed[agent], theirs[agent], strict=True)]


def test_every_request_at_the_defaults_is_equal_to_the_byte():
    both = side_by_side("defaults")
    assert len(both) == 178
    assert [ours[0] for ours, _ in both] == [theirs[0] for _, theirs in both]


def test_summaries_of_varying_size_keep_their_recorded_size():
    both = side_by_side("refused")
    assert [ours[0] for ours, _ in both] == [theirs[0] for _, theirs in both]


@pytest.mark.parametrize("name", ["defaults", "refused"])
def test_the_verdicts_tokens_are_within_their_stated_error(name):
    error = analyse(recorded(name), scenario_of()).error
    assert all(
        ours[1] == pytest.approx(theirs[1], rel=error) for ours, theirs in side_by_side(name)
    )
    assert error < 0.1
