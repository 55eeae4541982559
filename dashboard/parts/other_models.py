"""The models and windows that a page sets beside its own."""

from dataclasses import replace

from dashboard.state.page import Page
from summarizer import units
from summarizer.analysis.totals import Totals
from summarizer.deployment.deployment import Deployment
from summarizer.deployment.models import is_hosted
from summarizer.deployment.scenario import Scenario
from summarizer.pentagi.catalogue import SLOTS

_STANDARD = (16384, 32768, 65536, 131072)


def other_models(page: Page, scenario: Scenario) -> dict[str, Scenario]:
    """Put a scenario on each model that was added, and on the usual windows, and name each.

    Other windows are offered only for models that the operator serves: a hosted one has its own.
    """
    others = {key: scenario.on_model(key) for key in page.query.also}
    models = {slot.model for slot in page.analysis.scenario.deployment.slots.values()}
    if page.query.standard and not any(map(is_hosted, models)):
        for window in _STANDARD:
            others[f"If served with {units.window(window)}"] = scenario.on_window(window)
    return others


def headroom_rows(page: Page) -> dict[str, Totals]:
    """List the models of the page, then those of the installation, and then the others."""
    analysis = page.analysis
    judged = analysis.scenario.deployment
    rows: dict[str, Totals] = dict(analysis.by_model)
    installed = page.installation.deployment
    if installed and _served(installed) != _served(judged):
        with_these_settings = replace(page.installed, changes=()).with_settings(judged.settings)
        by_model = analysis.under(with_these_settings).by_model
        rows |= {f"Your installation: {name}": totals for name, totals in by_model.items()}
    for name, scenario in other_models(page, analysis.scenario).items():
        if name not in rows and _served(scenario.deployment) != _served(judged):
            rows[name] = analysis.under(scenario)
    return {name: totals for name, totals in rows.items() if totals.least_headroom is not None}


def _served(deployment: Deployment) -> list[object]:
    models = map(deployment.model_of, SLOTS)
    return [(model.label, model.window, model.guard_window) for model in models]
