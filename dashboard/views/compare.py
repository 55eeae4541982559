import csv
import io
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard.charts.overlays import Series, recall_chart, sent_chart, verbatim_chart
from dashboard.comparison import Comparison
from dashboard.state import State
from dashboard.views.shared import Request, download, flow_context
from summarizer.analysis import verdict

_ON_THE_PAGE = ("model", "window", "guard", "also", "standard", "chain", "call", "run")


@require_safe
def show_comparison(request: Request, flow_id: int) -> HttpResponse:
    state = State.of(request, flow_id)
    comparison = Comparison(state)
    context = flow_context(state, "compare") | {
        "comparison": comparison,
        "kept_fields": state.hidden_fields(*_ON_THE_PAGE),
    }
    if not (request.htmx and (state.form.errors or comparison.error)):
        context |= {
            "figures": _figures(comparison),
            "url": comparison.link("compare"),
            "csv_url": comparison.link("compare-csv"),
            "lower_bound": verdict.lower_bound(state.result),
            "assumptions": verdict.assumptions_used(state.result),
        }
    return render(request, "compare.html#update" if request.htmx else "compare.html", context)


@require_safe
def export_csv(request: Request, flow_id: int) -> HttpResponse:
    text = io.StringIO()
    rows = Comparison(State.of(request, flow_id)).as_table()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return download(text.getvalue(), "comparison.csv", "text/csv")


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def _figures(comparison: Comparison) -> dict[str, Any]:
    selected = comparison.state.selected
    if not selected or not selected.calls:
        return {}
    at = comparison.state.chains.index(selected.chain)
    *series, reference = (Series(c.name, c.result.chains[at]) for c in comparison.all_columns)
    return {
        "sent": sent_chart(series, reference),
        "verbatim": verbatim_chart(series),
        "recall": recall_chart([(c.name, c.recalls[at]) for c in comparison.columns], selected),
    }
