"""What each common window buys, under its best settings."""

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct, structs

from summarizer.advice.chain_scores import Replays
from summarizer.advice.recommend import under_best_settings
from summarizer.analysis.analysis import analyse
from summarizer.analysis.cost import Cost
from summarizer.analysis.verdict import State, verdict_of
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import ParsedFlow
from summarizer.limits import KB

COMMON = tuple(each * KB for each in (16, 32, 48, 64, 128, 256))
_WORTH_IT = 1.05  # times the history of the window before


class WindowRow(Struct, frozen=True):
    window: int
    state: State
    verbatim: int
    look_backs: int | None  # kept
    summaries: int
    cost: Cost
    flag: str
    is_enough: bool = False  # no larger one buys anything


def window_table(
    flows: Sequence[ParsedFlow],
    scenario: Scenario,
    progress: Callable[[float], None] = lambda _share: None,
) -> list[WindowRow]:
    """Search each common window. `progress` is called after each, and may raise to stop."""
    rows = []
    for row in _rows(flows, scenario):
        rows.append(row)
        progress(len(rows) / len(COMMON))
    green = [row for row in rows if row.state == "fits"]
    most = max((row.verbatim for row in green), default=0)
    enough = next((row for row in green[:-1] if row.verbatim * _WORTH_IT >= most), None)
    return [structs.replace(row, is_enough=True) if row is enough else row for row in rows]


def _rows(flows: Sequence[ParsedFlow], scenario: Scenario) -> Iterator[WindowRow]:
    replays = Replays()
    for window in COMMON:
        if (now := analyse(flows, scenario.on_window(window))).series:
            picked = under_best_settings(now, replays)
            yield WindowRow(
                window,
                verdict_of(picked).state,
                picked.verbatim,
                picked.look_backs_kept,
                picked.summaries,
                picked.total_cost,
                picked.worst.requests.serving.server.flag.format(window),
            )
