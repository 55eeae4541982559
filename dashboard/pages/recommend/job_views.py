"""The views of a job: its progress, its result, and cancelling it."""

import msgspec
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from dashboard.jobs import lifecycle, search
from dashboard.models import Job
from dashboard.pages.recommend.views import show_search
from dashboard.state.page import Page
from dashboard.web.responses import HtmxRequest
from summarizer.deployment.changes import Change
from summarizer.engine.replay import Plan
from summarizer.pentagi.settings import Role, effective


@require_safe
def show_job(request: HtmxRequest, job_id: int) -> HttpResponse:
    if request.htmx:
        # Once the job has ended or is gone, the page says so, and nothing polls any more.
        active = Job.objects.filter(pk=job_id).first()
        if not (active and active.is_active):
            return HttpResponseClientRefresh()
        return render(request, "job.html#progress", {"job": active})
    job = get_object_or_404(Job, pk=job_id)
    if job.kind in Job.FOR_OWN_SERVER:
        return redirect(job)
    page = search.page_of(job)
    if job.kind == Job.Kind.SEARCH:
        return show_search(request, page, job)
    if job.state == Job.State.DONE:
        return redirect(_link_to_run(page, job))
    return render(request, "job.html", page.context("workbench") | {"job": job})


def _link_to_run(page: Page, job: Job) -> str:
    """Link to a real run under the settings that it had, even if the base has changed since."""
    plan, preset = msgspec.convert(job.options["plan"], Plan), page.analysis.scenario.preset
    role: Role = "assistant" if plan.assistant else "agent"
    now = preset.with_role(role, effective(preset.of(role)))
    then = preset.with_role(role, plan.settings) if plan.settings else now
    changes = [Change(v.name, v.spell(then[v])) for v in then.changes_from(now)]
    return page.links.with_changes(changes).to(run=job.pk)


@require_POST
def cancel(request: HtmxRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id)
    lifecycle.cancel(job)
    return redirect(job)
