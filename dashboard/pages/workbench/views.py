from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard.models import Job, RememberedWindow
from dashboard.pages.workbench import chains
from dashboard.pages.workbench.controls import Controls
from dashboard.pages.workbench.figures import workbench_figures
from dashboard.state.header import flow_context
from dashboard.state.models import models_to_ask_for
from dashboard.state.page import Page
from dashboard.web.responses import HtmxRequest
from summarizer import limits
from summarizer.analysis import measures
from summarizer.analysis.report import Report
from summarizer.pentagi.catalogue import AGENTS
from summarizer.pentagi.model_names import name_of

_RUNS_LISTED = 3


@require_safe
def show_workbench(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    if request.GET.get("part") == "idle":
        return render(request, "workbench/controls.html#idle-notes", {"controls": Controls(page)})
    context = flow_context(page, "workbench") | {"controls": Controls(page)}
    # A bad value gets its message, and the last good charts stay.
    if not (request.htmx and page.query.errors):
        context |= _results(page)
    return render(
        request, "workbench/update.html" if request.htmx else "workbench/page.html", context
    )


def _results(page: Page) -> dict[str, object]:
    analysis, selected = page.analysis, page.selection.result
    report = Report(analysis)
    runs = Job.objects.filter(chain=selected.chain.id if selected else 0).order_by("-pk")
    return {
        "report": report,
        "analysis": analysis,
        "selected": selected,
        "stats": measures.HEADLINE,
        "columns": chains.COLUMNS.items(),
        "groups": chains.agent_groups(report, selected),
        "unknown_models": models_to_ask_for(analysis),
        "remembered": RememberedWindow.objects.filter(model__in=[*map(name_of, analysis.models)]),
        "chain_link": page.links.query(chain=None, call=None, role=None),
        "file_limit": limits.ENV_FILE,
        "agents": AGENTS,
        "runs": runs.defer("result")[:_RUNS_LISTED],
        "figures": workbench_figures(page),
    }
