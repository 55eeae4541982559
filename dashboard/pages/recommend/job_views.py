from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from dashboard.jobs import lifecycle, search
from dashboard.models import Job
from dashboard.pages.recommend.views import show_result
from dashboard.state.header import flow_context
from dashboard.web.responses import HtmxRequest


@require_safe
def show_job(request: HtmxRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id)
    if request.htmx:
        if not job.is_active:
            return HttpResponseClientRefresh()
        return render(request, "job.html#progress", {"job": job})
    page, is_search = search.page_of(job), job.kind == Job.Kind.SEARCH
    if job.state != Job.State.DONE:
        context = flow_context(page, "recommend" if is_search else "workbench")
        return render(request, "job.html", context | {"job": job})
    return show_result(request, job, page) if is_search else redirect(page.links.to(run=job.pk))


@require_POST
def cancel(request: HtmxRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id)
    lifecycle.cancel(job)
    return redirect(job)
