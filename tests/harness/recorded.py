"""The recordings of a running PentAGI, and the truth about each of their requests."""

import csv
from functools import cache

from summarizer.inference.calibrating import schemas_of
from summarizer.inference.samples import Rerun
from summarizer.inference.settings_used.recorded_summaries import Guess
from summarizer.intake.parsing import parse_flow
from summarizer.pentagi.settings import DEFAULT_PRESET, Preset
from summarizer.tokens.estimator import GENERAL, by_ratio
from tests.harness.data import DATA, read

RECORDINGS = ("defaults", "tight", "refused", "traced")
MODEL = "Qwen/Qwen3-32B"
DIED = DATA / "recorded/died/pentagi.sql.gz"


def rows_path(name):
    return DATA / f"recorded/{name}/msgchains.csv.gz"


@cache
def recording(name):
    (flow,) = read(rows_path(name).read_bytes(), "msgchains.csv.gz")
    return flow


@cache
def parsed(name):
    return parse_flow(recording(name))


def true_preset(name):
    if name != "tight":
        return DEFAULT_PRESET
    lines = (DATA / "recorded/tight/settings.env").read_text().split()
    return Preset.from_values({key: int(value) for key, value in (n.split("=") for n in lines)})


def requests(name):
    return list(csv.DictReader((DATA / f"recorded/{name}/requests.csv").read_text().splitlines()))


def call_errors(name, calibration):
    """The estimate over the truth, less 1, for each of the agents' calls."""
    fit = calibration.models.get(MODEL)
    errors, sent = [], requests(name)
    for chain in parsed(name).chains:
        rerun = Rerun(chain, Guess(true_preset(name).of(chain.role)))
        schemas = schemas_of(chain, calibration.tool_bytes)
        tokens = rerun.tokens(fit.estimator if fit else GENERAL, schemas)
        sizes = rerun.tokens(by_ratio(1), 0)
        its = [(int(r["bytes"]), int(r["tokens"])) for r in sent if r["agent"] == chain.agent]
        for size, estimate in zip(sizes, tokens, strict=True):
            # The list also has calls that were refused or not stored, so size tells which it is.
            _, truth = min(its, key=lambda request, size=size: abs(request[0] - size))
            errors.append(estimate / truth - 1)
    return errors
