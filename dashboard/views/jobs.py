from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from dashboard.jobs import lifecycle
from dashboard.models import Job
from dashboard.state import State
from dashboard.views.recommend import search_results
from dashboard.views.shared import Request, flow_context


@require_safe
def show_job(request: Request, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id)
    if request.htmx:
        if not job.is_active:
            return HttpResponseClientRefresh()
        return render(request, "job.html#progress", {"job": job})
    state = State(job.flow, QueryDict(job.query))
    is_search = job.kind == Job.Kind.SEARCH
    context = flow_context(state, "recommend" if is_search else "workbench") | {"job": job}
    if job.state != Job.State.DONE:
        return render(request, "job.html", context)
    if is_search:
        return render(request, "recommendation.html", context | search_results(job, state))
    return redirect(state.link(run=job.pk))


@require_POST
def cancel(request: Request, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id)
    lifecycle.cancel(job)
    return redirect(job)
