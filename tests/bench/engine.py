from collections.abc import Iterator

from summarizer.engine.replay import replay
from tests.bench.timing import Measurement, seconds
from tests.harness.cases import plan_of
from tests.harness.data import conformance_cases, conformance_chain, history_of


def measure() -> Iterator[Measurement]:
    cases = conformance_cases()
    paths = {case["chain"] for case in cases}
    histories = {path: history_of(conformance_chain(path)) for path in paths}
    work = [(histories[case["chain"]], plan_of(case)) for case in cases]

    def replay_all() -> None:
        for history, plan in work:
            replay(history, plan)

    calls = sum(len(history.calls) for history, _ in work)
    best = min(seconds(replay_all) for _ in range(7))
    yield Measurement("The engine, for each model call", "10 µs", f"{best / calls * 1e6:.1f} µs")
