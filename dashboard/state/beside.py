"""The models and windows that a page sets beside its own."""

from collections.abc import Mapping
from dataclasses import replace

from dashboard.state.query import PageQuery
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.totals import Totals
from summarizer.deployment.lineup import window_label
from summarizer.deployment.scenario import Scenario

_STANDARD = (16384, 32768, 65536, 131072)


def beside(query: PageQuery, scenario: Scenario) -> dict[str, Scenario]:
    """The scenario on other models and windows, by their names."""
    lineups = {key: scenario.lineup.on_model(key) for key in query.also}
    for window in _STANDARD if query.standard else ():
        lineups[window_label(window, False)] = scenario.lineup.on_window(window, False)
    return {name: replace(scenario, lineup=lineup) for name, lineup in lineups.items()}


def headroom_rows(analysis: Analysis, others: Mapping[str, Scenario]) -> dict[str, Totals]:
    """The deployment's models with a window, and then the others that differ from them."""
    rows: dict[str, Totals] = dict(analysis.by_model)
    served = {(model.window, model.guard_window) for model in analysis.models}
    for name, scenario in others.items():
        window, guard = scenario.lineup.window, scenario.lineup.guard
        is_repeat = scenario.lineup.overrules and served == {(window, window if guard else None)}
        if name not in rows and not is_repeat:
            rows[name] = analysis.under(scenario)
    return {name: its for name, its in rows.items() if its.least_headroom is not None}
