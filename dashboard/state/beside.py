"""The models and windows that a page sets beside its own."""

from collections.abc import Mapping

from dashboard.state.query import PageQuery
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.totals import Totals
from summarizer.deployment.models import window_label
from summarizer.deployment.scenario import Scenario

_STANDARD = (16384, 32768, 65536, 131072)


def beside(query: PageQuery, scenario: Scenario) -> dict[str, Scenario]:
    """The scenario on other models and windows, by their names."""
    others = {key: scenario.on_model(key) for key in query.also}
    for window in _STANDARD if query.standard else ():
        others[window_label(window, False)] = scenario.on_window(window)
    return others


def headroom_rows(analysis: Analysis, others: Mapping[str, Scenario]) -> dict[str, Totals]:
    """The deployment's models with a window, and then the others that differ from them."""
    rows: dict[str, Totals] = dict(analysis.by_model)
    served = {window_label(m.window, bool(m.guard_window)) for m in analysis.models if m.window}
    for name, scenario in others.items():
        if name not in rows and served != {name}:
            rows[name] = analysis.under(scenario)
    return {name: its for name, its in rows.items() if its.least_headroom is not None}
