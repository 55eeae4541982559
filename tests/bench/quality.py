"""How right the estimates, the warnings and the recommendations are."""

from collections.abc import Iterator, Sequence
from statistics import median

from summarizer.tokens.calibration import Calibration
from tests.bench.timing import Measurement, p95
from tests.harness import forecasts, ranking
from tests.harness.recorded import RECORDINGS, call_errors, parsed
from tests.harness.unseen import trial_on_unseen_chains

_TARGET = "5%, 10%, 0.9 ×"


def tokens() -> Iterator[Measurement]:
    what = "Tokens at the median, the 95th percentile and the lowest"
    for name in RECORDINGS:
        errors = call_errors(name, parsed(name).calibration)
        yield Measurement(f"{what}: `{name}`", _TARGET, _figures(errors))
    errors = call_errors("tight", parsed("defaults").calibration)
    yield Measurement(f"{what}: `tight`, fitted to `defaults`", _TARGET, _figures(errors))
    errors = [error for name in RECORDINGS for error in call_errors(name, Calibration())]
    yield Measurement(f"{what}: all four, with no fit", "–", _figures(errors))


def forecast() -> Iterator[Measurement]:
    unseen_seeds = range(200, 290)  # the warning was tuned on earlier ones
    sets = {
        "recorded": forecasts.recorded_flows(),
        "synthetic": forecasts.synthetic_flows(unseen_seeds),
    }
    for name, flows in sets.items():
        found = forecasts.trial(flows, ("32K", "40K", "48K", "64K", "128K"))
        yield Measurement(f"Deaths warned of, {name}", "80%", f"{found.warned} of {found.deaths}")
        false_alarms = f"{found.false_alarms} of {found.lived}"
        yield Measurement(f"False alarms, {name}", "under 5%", false_alarms)
        yield Measurement(f"Flows that stayed under 85%, {name}", "", str(found.roomy))
        warnings = f"{found.warnings} of {found.lived}"
        yield Measurement(f"All warnings to flows that lived, {name}", "", warnings)


def look_backs() -> Iterator[Measurement]:
    for name, flows in {
        "recorded": ranking.recordings(),
        "synthetic": ranking.synthetic(8),
    }.items():
        found = ranking.trial(flows, ("32K", "48K", "64K", "128K"))
        yield Measurement(
            f"Look-backs kept on unseen flows, {name}",
            f"{found.kept_by_bytes / found.total:.1%}, by bytes",
            f"{found.kept / found.total:.1%}",
        )
        what = f"Their calls that do not fit, {name}"
        yield Measurement(what, f"{found.misfits_by_bytes}, by bytes", str(found.misfits))


def unseen() -> Iterator[Measurement]:
    for window in (32768, 49152, 65536, 131072):
        trial = trial_on_unseen_chains(window, 200)
        what = f"Calls of unseen chains that do not fit {window}"
        yield Measurement(what, f"{trial.default_misfits:.1%} + 2%", f"{trial.misfits:.1%}")


def _figures(errors: Sequence[float]) -> str:
    sizes = [abs(error) for error in errors]
    return f"{median(sizes):.1%}, {p95(sizes):.1%}, {1 + min(errors):.2f} ×"
