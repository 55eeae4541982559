"""The views of the workbench, and of its parts that load later."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from dashboard.charts.look_backs import look_backs_chart
from dashboard.installing.offers import offer_of
from dashboard.models import Job
from dashboard.pages.workbench.condensed import condensed_of
from dashboard.pages.workbench.controls import Controls
from dashboard.pages.workbench.figures import workbench_figures
from dashboard.pages.workbench.losses import losses_of
from dashboard.pages.workbench.overview import Overview
from dashboard.pages.workbench.verdict_call import verdict_call
from dashboard.parts.change_list import ChangeList
from dashboard.state.page import Page
from dashboard.storage import installations
from dashboard.web.responses import HtmxRequest
from summarizer.analysis import happened, look_backs, measures
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.forecast import forecasts
from summarizer.analysis.idle import idle_variables
from summarizer.analysis.report import Report
from summarizer.analysis.stated import stated_values
from summarizer.analysis.status import status_of
from summarizer.analysis.verification import NO_RECORD, Verification
from summarizer.deployment.sources import AS_IT_RAN
from summarizer.pentagi.catalogue import AGENTS

_MOST_EVENTS = 100


@require_safe
def show_workbench(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    context = page.context("workbench") | {
        "controls": Controls(page),
        "picker": page.picker,
        "change_list": ChangeList(page, "workbench"),
    }
    # A bad value gets its message, and the last good charts stay.
    if not (request.htmx and page.query.errors):
        context |= _results(page)
    if request.htmx:
        return render(request, "workbench/update.html", context)
    context |= {
        "in_force": page.installation.in_force_in(page.flow),
        "offer": offer_of(page.flow, page.installation),
        "measures": measures.HEADLINE,
        "installations": installations.every(),
    }
    return render(request, "workbench/page.html", context)


@require_safe
def show_findings(request: HtmxRequest, flow_id: int) -> HttpResponse:
    """Show the findings. They take replays of their own, so the page asks for them last."""
    page = Page.of(request, flow_id)
    analysis, selected = page.analysis, page.selection.result
    runs = Job.objects.filter(chain=selected.chain.id if selected else 0).order_by("-pk")
    context = page.context("workbench") | {
        "controls": Controls(page),
        "idle": idle_variables(analysis),
        "report": Report(analysis),
        "analysis": analysis,
        "chain_link": page.links.query(chain=None, call=None, exchange=None),
        "limit": look_backs.LIMIT,
        "runs": runs.defer("result"),
        "selected": selected,
    }
    if selected and analysis.look_backs.total:
        chart = look_backs_chart(analysis, selected.chain.role)
        context |= {"figures": {"look-backs": chart}, "losses": losses_of(analysis)}
    return render(request, "workbench/findings.html", context)


@require_safe
def show_proof(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    if not request.htmx:
        return redirect(page.links.to())
    found, preset = Verification(page.flows), page.analysis.scenario.preset
    context = {
        "found": found,
        "no_record": NO_RECORD,
        "stated": [e for e in stated_values(page.analysis.as_it_ran) if AS_IT_RAN in e.source],
        "rows": found.settings(preset),
        "answer": found.answer(preset, "this page's settings"),
    }
    return render(request, "workbench/proof.html", context)


def _results(page: Page) -> dict[str, object]:
    analysis, selected = page.analysis, page.selection.result
    base, chain_link = page.base_analysis, page.links.query(chain=None, call=None, exchange=None)
    report, status = Report(analysis), page.flow.status_now(status_of(page.flows[0]))
    return {
        "report": report,
        "analysis": analysis,
        "selected": selected,
        "status": status,
        "forecasts": forecasts(analysis.as_it_ran) if status == "running" else [],
        "events": report.events[: happened.MOST_TOLD],
        "more_events": report.events[happened.MOST_TOLD : _MOST_EVENTS],
        "verdict_call": verdict_call(report),
        "stats": _stats(analysis, base),
        "overview": Overview(analysis, base, selected, chain_link),
        "condensed": condensed_of(analysis, base),
        "chain_link": chain_link,
        "agents": AGENTS,
        "figures": workbench_figures(page),
    }


def _stats(analysis: Analysis, base: Analysis) -> list[tuple[measures.Measure, str, measures.Cell]]:
    """List the headline figures, each with its label and its change from the base."""
    has_look_backs = analysis.look_backs.total
    shown = (m for m in measures.HEADLINE if has_look_backs or m is not measures.LOOK_BACKS)
    return [(m, m.label_for(analysis), measures.against(m, analysis, base)) for m in shown]
