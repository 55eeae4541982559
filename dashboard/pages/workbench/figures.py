"""The workbench's charts."""

from dashboard.charts.billed import billed_chart
from dashboard.charts.common import Figure, base_line, calls_to_draw
from dashboard.charts.condensed import condensed_chart
from dashboard.charts.headroom import headroom_chart
from dashboard.charts.sections import sections_chart
from dashboard.parts.other_models import headroom_rows
from dashboard.state.page import Page


def workbench_figures(page: Page) -> dict[str, Figure]:
    analysis, selection = page.analysis, page.selection
    if not analysis.series:
        return {}
    base = page.base_analysis
    is_changed = base is not analysis
    figures = {"headroom": headroom_chart(headroom_rows(page), base if is_changed else None)}
    result, zoom = selection.result, selection.zoom
    if result and result.calls:
        calls = calls_to_draw(result, zoom)
        on_the_base = next(one for one in base.chains if one.chain.id == result.chain.id)
        faint = base_line(on_the_base, result, calls)
        figures["sections"] = sections_chart(result, calls, page.watch, bool(zoom), faint)
        figures["condensed"] = condensed_chart(result, calls, faint)
        if billed := billed_chart(result, zoom):
            figures["billed"] = billed
    return figures
