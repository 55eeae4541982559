"""Other people's transcripts, which are not in the repository. See docs/architecture.md."""

import json
import os
from pathlib import Path

import pytest

from tests.harness.cases import check_case
from tests.harness.data import read

FOLDER = Path(os.environ["CHAINTUNE_REAL_TRANSCRIPTS"])
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_transcript_replays_to_its_numbers(case):
    (flow,) = read((FOLDER / case["chain"]).read_bytes())
    check_case(case, flow.chains[0].history)
