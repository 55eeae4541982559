"""The workbench's charts."""

from dashboard.charts.billed import billed_chart
from dashboard.charts.common import Figure, calls_to_draw
from dashboard.charts.condensed import condensed_chart
from dashboard.charts.headroom import headroom_chart
from dashboard.charts.sections import sections_chart
from dashboard.state.beside import beside, headroom_rows
from dashboard.state.page import Page


def workbench_figures(page: Page) -> dict[str, Figure]:
    analysis, selection = page.analysis, page.selection
    if not analysis.series:
        return {}
    rows = headroom_rows(analysis, beside(page.query, page.scenario))
    figures = {"headroom": headroom_chart(rows)}
    result, zoom = selection.result, selection.zoom
    if result and result.calls:
        calls = calls_to_draw(result, zoom)
        figures["sections"] = sections_chart(result, calls, page.watch, bool(zoom))
        figures["condensed"] = condensed_chart(result, calls)
        if billed := billed_chart(result, zoom):
            figures["billed"] = billed
    return figures
