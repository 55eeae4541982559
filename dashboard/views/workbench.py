from dataclasses import replace
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard.charts.condensed import condensed_chart
from dashboard.charts.headroom import headroom_chart
from dashboard.charts.sections import sections_chart
from dashboard.models import Job
from dashboard.state import State, whole_number
from dashboard.views.controls import controls
from dashboard.views.shared import Request, flow_context
from summarizer import limits
from summarizer.analysis import verdict
from summarizer.analysis.findings import find
from summarizer.analysis.measures import evaluate
from summarizer.catalogue import AGENTS

_RUNS_LISTED = 3


@require_safe
def show_workbench(request: Request, flow_id: int) -> HttpResponse:
    state = State.of(request, flow_id)
    context = flow_context(state, "workbench") | controls(state)
    # A bad value gets its message, and the last good charts stay.
    if not (request.htmx and state.form.errors):
        context |= _results(state) | {"figures": _figures(state)}
    return render(
        request, "workbench/update.html" if request.htmx else "workbench/page.html", context
    )


def _results(state: State) -> dict[str, Any]:
    result, selected = state.result, state.selected
    runs = Job.objects.filter(chain=selected.chain.id if selected else 0).order_by("-pk")
    return {
        "result": result,
        "selected": selected,
        "verdict": verdict.verdict(result),
        "lower_bound": verdict.lower_bound(result),
        "findings": find(result),
        "asks_window": state.flow.model and not state.scenario.lineup.model.window,
        "chain_link": state.link(chain=None, call=None).partition("?")[2],
        "env_limit": limits.ENV_FILE,
        "agents": AGENTS,
        "runs": runs.defer("result")[:_RUNS_LISTED],
    }


def _figures(state: State) -> dict[str, Any]:
    selected, scenario = state.selected, state.scenario
    if not state.result.calls:
        return {}
    models = [
        state.result
        if lineup == scenario.lineup
        else evaluate(state.chains, replace(scenario, lineup=lineup))
        for lineup in state.side_by_side
    ]
    figures = {"headroom": headroom_chart(models)}
    if selected and selected.calls:
        start, _, stop = state.query.get("zoom", "").partition("-")
        zoom = range((whole_number(start) or 1) - 1, whole_number(stop) or 0)
        figures["sections"] = sections_chart(selected, state.watch, zoom)
        figures["condensed"] = condensed_chart(selected, zoom)
    return figures
