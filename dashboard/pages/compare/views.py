"""The views of Compare and of its CSV."""

import csv
import io

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard.charts.common import Figure
from dashboard.charts.overlays import Overlay, sent_chart, verbatim_chart
from dashboard.pages.compare.comparison import Comparison
from dashboard.parts.change_list import ChangeList
from dashboard.state.checked_values import on_checked_values
from dashboard.state.page import Page
from dashboard.web.responses import HtmxRequest, download
from summarizer.errors import InputError

_ON_THE_PAGE = ("also", "standard", "chain", "call", "column", "baseline")


@require_safe
def show_comparison(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id, many=True)
    comparison = Comparison(page)
    context = page.context("compare") | {
        "comparison": comparison,
        "change_list": ChangeList(page, "compare"),
        "picker": page.picker,
        "state": comparison.links.query(),
        "kept_fields": _kept_fields(page),
    }
    if not (request.htmx and (page.query.errors or comparison.error)):
        context |= {"figures": _figures(comparison), "url": comparison.links.to("compare")}
    return render(request, "compare.html#update" if request.htmx else "compare.html", context)


def _kept_fields(page: Page) -> list[tuple[str, str]]:
    """List the values that the form has no field for. A bad one stays, so that it is mended."""
    edited = (*_ON_THE_PAGE, *page.picker.field_names)
    faulty = [(name, page.query.given.get(name, "")) for name in page.query.errors]
    return page.links.hidden_fields(*edited) + [field for field in faulty if field[0] not in edited]


@require_safe
@on_checked_values("Nothing was exported.", tab="compare")
def export_csv(request: HtmxRequest, page: Page) -> HttpResponse:
    comparison = Comparison(page)
    if comparison.error:
        raise InputError(comparison.error)
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in comparison.as_table())
    return download(text.getvalue(), "comparison.csv", "text/csv")


def _inert(cell: object) -> object:
    """Defuse a text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def _figures(comparison: Comparison) -> dict[str, Figure]:
    selected = comparison.page.selection.result
    if not selected or not selected.calls:
        return {}
    at = comparison.page.analysis.chains.index(selected)
    *series, reference = (Overlay(c.name, c.analysis.chains[at]) for c in comparison.all_columns)
    return {"sent": sent_chart(series, reference), "verbatim": verbatim_chart(series)}
