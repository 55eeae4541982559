"""The views of a job: its progress, its result, and cancelling it."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from dashboard.jobs import lifecycle, search
from dashboard.models import Job
from dashboard.pages.recommend.views import show_search
from dashboard.web.responses import HtmxRequest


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
        return redirect(page.links.to(run=job.pk))
    return render(request, "job.html", page.context("workbench") | {"job": job})


@require_POST
def cancel(request: HtmxRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id)
    lifecycle.cancel(job)
    return redirect(job)
