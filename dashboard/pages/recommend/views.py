"""The views of Recommend."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from dashboard.installing.offers import offer_of
from dashboard.jobs import search
from dashboard.models import Job
from dashboard.pages.recommend.answer import Answer
from dashboard.parts.change_list import ChangeList
from dashboard.state import presets
from dashboard.state.page import Page
from dashboard.web.responses import HtmxRequest
from summarizer import units
from summarizer.advice.handover import SYNTHETIC
from summarizer.analysis.report import Report
from summarizer.deployment.query import label_of

_SEARCHES_LISTED = 20


@require_http_methods(["GET", "HEAD", "POST"])
def show_recommendation(request: HtmxRequest, flow_id: int) -> HttpResponse:
    """Show the search for the page's values. If there is none yet, the page starts one."""
    page = Page.of(request, flow_id, many=True, base=presets.INSTALLED)
    obstacle = _obstacle(page)
    job = None if obstacle else search.find(page)
    if request.method == "POST" and not obstacle:
        is_needed = not job or job.state in (Job.State.FAILED, Job.State.CANCELLED)
        job = search.start(page) if is_needed else job
        if request.htmx:
            return render(request, "job.html#running", {"job": job})
        return redirect(request.get_full_path())
    return show_search(request, page, job, obstacle)


def show_search(
    request: HtmxRequest, page: Page, job: Job | None, obstacle: str = ""
) -> HttpResponse:
    searches = page.flow.jobs.filter(kind=Job.Kind.SEARCH, state=Job.State.DONE).defer("result")
    context = page.context("recommend") | {
        "job": job,
        "change_list": ChangeList(page, "recommend"),
        "offer": offer_of(page.flow, page.installation),
        "obstacle": obstacle,
        "analysis": page.analysis,
        "report": Report(page.analysis),
        "picker": page.picker,
        "basis": SYNTHETIC if page.flow.is_synthetic else "",
        "searches": searches.exclude(pk=job.pk if job else 0).order_by("-pk")[:_SEARCHES_LISTED],
    }
    if job and job.state == Job.State.DONE:
        context["answer"] = Answer(job, page, request.GET.get("option", ""))
    return render(request, "recommend.html", context)


def _obstacle(page: Page) -> str:
    if errors := page.query.errors:
        return " ".join(f"{label_of(name)}: {error}" for name, error in errors.items())
    if not page.analysis.series:
        return "There are no model calls to search on yet."
    if (report := Report(page.analysis)).unread_error:
        return report.headline
    if page.analysis.unjudged:
        models = units.listed(page.analysis.missing_windows) or "your model"
        return f"A recommendation needs the window of {models}."
    return ""
