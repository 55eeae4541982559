"""The last release, installed apart, to measure beside this checkout."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from tests.bench.timing import Measurement
from tests.harness.server import ROOT

LAST_RELEASE = "8cd3ebda71577f21def320c10e6bdb80cf526b8d"


@contextmanager
def installed() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        source, programs = Path(folder, "source"), Path(folder, "venv", "bin")
        for command in (
            ["git", "clone", "--quiet", "--no-checkout", ROOT, source],
            ["git", "-C", source, "checkout", "--quiet", LAST_RELEASE],
            [sys.executable, "-m", "venv", programs.parent],
            [programs / "pip", "install", "--quiet", "-c", source / "constraints.txt", source],
        ):
            subprocess.run([*map(str, command)], check=True, capture_output=True)
        yield programs / "chaintune"


def measured_with(program: Path, measure: Callable[[], Iterable[Measurement]]) -> dict[str, str]:
    with patch.dict(os.environ, CHAINTUNE_PROGRAM=str(program)):
        return {figure.what: figure.measured for figure in measure()}
