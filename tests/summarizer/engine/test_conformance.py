from functools import cache

import pytest

from tests.harness.cases import check_case
from tests.harness.data import conformance_cases, conformance_chain, history_of


@cache
def history(path):
    return history_of(conformance_chain(path))


def test_all_the_cases_are_there():
    assert len(conformance_cases()) == 1016


@pytest.mark.parametrize("case", conformance_cases(), ids=lambda case: case["id"])
def test_replay_gives_pentagis_numbers(case):
    check_case(case, history(case["chain"]))
