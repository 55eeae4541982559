"""The workbench's charts."""

from dashboard.charts.billed import billed_chart
from dashboard.charts.common import Figure
from dashboard.charts.condensed import condensed_chart
from dashboard.charts.headroom import headroom_chart
from dashboard.charts.sections import sections_chart
from dashboard.pages.page import Page
from dashboard.presenters.models import beside, headroom_rows


def workbench_figures(page: Page) -> dict[str, Figure]:
    analysis, selection = page.analysis, page.selection
    if not analysis.series:
        return {}
    rows = headroom_rows(analysis, beside(page.query, page.scenario))
    figures = {"headroom": headroom_chart(rows)}
    if selection.result and selection.result.calls:
        figures["sections"] = sections_chart(selection.result, page.watch, selection.zoom)
        figures["condensed"] = condensed_chart(selection.result, selection.zoom)
        if billed := billed_chart(selection.result, selection.zoom):
            figures["billed"] = billed
    return figures
