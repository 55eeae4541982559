"""What each common window buys, under its best settings."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from summarizer.advice.chain_scores import Replays
from summarizer.advice.explanation import past_a_trained_length
from summarizer.advice.recommend import under_best_settings
from summarizer.advice.recommendation import WindowRow
from summarizer.analysis.analysis import Analysis, analyse
from summarizer.analysis.longer_run import analyse_longer
from summarizer.analysis.verdict import verdict_of
from summarizer.deployment.changes import Change
from summarizer.deployment.models import is_hosted
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import ParsedFlow
from summarizer.limits import KB, NUMBER
from summarizer.pentagi.settings import VARIABLES

COMMON = tuple(size * KB for size in (16, 32, 48, 64, 128, 256))
_NO_LIMITS = [
    Change(variable.name, str(NUMBER.most))
    for variable in VARIABLES
    if not variable.setting.is_switch
]


def window_table(
    flows: Sequence[ParsedFlow],
    scenario: Scenario,
    progress: Callable[[float], None] = lambda _share: None,
    replays: Replays | None = None,
    also: int | None = None,
) -> list[WindowRow]:
    """Search each common window, and `also`. `progress` may raise to stop."""
    now, replays = analyse(flows, scenario), replays or Replays()
    if not now.series:
        return []
    windows, rows = sorted({*COMMON, *filter(None, [also])}), []
    for window in windows:
        picked = best_on_window(now, window, replays)
        rows.append(row_of(picked, window, now))
        progress(len(rows) / len(windows))
    ample = _window_for_everything(picked)
    enough = next((row for row in rows[:-1] if row.state == "fits" and row.window >= ample), None)
    return [replace(row, is_enough=row is enough) for row in rows]


def best_on_window(now: Analysis, window: int, replays: Replays) -> Analysis:
    return under_best_settings(now.under(now.scenario.on_window(window)), replays)


def row_of(picked: Analysis, window: int, now: Analysis) -> WindowRow:
    is_own = not any(map(is_hosted, now.models))
    flag, caveat = _how_to_serve(picked, window) if is_own else ("", "")
    return WindowRow(
        window,
        verdict_of(picked).state,
        picked.verbatim,
        picked.look_backs_kept,
        picked.summaries,
        picked.total_cost,
        flag,
        caveat=caveat,
    )


def _how_to_serve(analysis: Analysis, window: int) -> tuple[str, str]:
    """Return the server's flag for a window, and why that is not enough, if it is not."""
    server, caveat = analysis.worst.requests.serving.server, past_a_trained_length(analysis, window)
    is_possible = server.stretching or not caveat
    return server.flag.format(window) if is_possible else "", caveat


def _window_for_everything(analysis: Analysis) -> int:
    """Return the window in which a longer run needs no summary that a setting could spare it."""
    unlimited = analysis.under(analysis.scenario.with_changes(_NO_LIMITS))
    return max(result.calls.window_needed for result in analyse_longer(unlimited).chains)
