import time
from collections.abc import Iterator, Sequence
from statistics import median

from summarizer.flows.calibrating import calibrate
from summarizer.tokens.calibration import Calibration
from tests.bench.timing import Measurement, ms, p95
from tests.harness.recorded import RECORDINGS, call_errors, parsed

_TARGET = "5%, 10%, 0.9 ×"


def measure() -> Iterator[Measurement]:
    what = "Tokens at the median, the 95th percentile and the lowest"
    for name in RECORDINGS:
        errors = call_errors(name, parsed(name).calibration)
        yield Measurement(f"{what}: `{name}`", _TARGET, _figures(errors))
    errors = call_errors("tight", parsed("defaults").calibration)
    yield Measurement(f"{what}: `tight`, fitted to `defaults`", _TARGET, _figures(errors))
    errors = [error for name in RECORDINGS for error in call_errors(name, Calibration())]
    yield Measurement(f"{what}: all four, with no fit", "–", _figures(errors))
    for name in ("defaults", "tight"):
        start = time.process_time()
        calibrate(parsed(name))
        yield Measurement(f"Calibrating `{name}`", "–", ms(time.process_time() - start))


def _figures(errors: Sequence[float]) -> str:
    sizes = [abs(error) for error in errors]
    return f"{median(sizes):.1%}, {p95(sizes):.1%}, {1 + min(errors):.2f} ×"
