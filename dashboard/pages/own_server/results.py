"""Shows how work on the operator's own server is going, and what came of it."""

import msgspec
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from dashboard.installing import proposals
from dashboard.models import Job
from dashboard.state.page import Page
from dashboard.web.responses import HtmxRequest
from summarizer import units
from summarizer.advice.server_trial import Observed, ServerTrial, corrections, expected_outcome
from summarizer.deployment.applying import apply
from summarizer.deployment.changes import Change, label_of
from summarizer.deployment.deployment import Deployment
from summarizer.deployment.differences import diff
from summarizer.deployment.servers import SERVERS


@require_safe
def show_work(request: HtmxRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id, kind__in=Job.FOR_OWN_SERVER)
    page = Page(job.flow, QueryDict(job.query))
    context = page.context("") | {"job": job}
    if job.state != Job.State.DONE:
        return render(request, "own_server/job.html", context)
    if job.kind == Job.Kind.COUNT:
        return redirect(page.links.to(tokenizer=job.result["tokenizer"]))
    trial, observed = _trial_in(job)
    changes, installed = corrections(trial, observed), _installed(page)
    context |= {
        "trial": trial,
        "observed": observed,
        "expected": expected_outcome(trial, observed.tokens),
        "left_for_answer": (observed.window or trial.window) - observed.tokens,
        "corrections": _rows_of(changes),
        "corrects_installation": apply(installed, changes) != installed,
    }
    return render(request, "own_server/result.html", context)


@require_POST
def correct(request: HtmxRequest, job_id: int) -> HttpResponse:
    """Give the installation what a trial has shown. The page has listed those values."""
    job = get_object_or_404(Job, pk=job_id, kind=Job.Kind.TRIAL, state=Job.State.DONE)
    page = Page(job.flow, QueryDict())
    row, installed = page.installation.row, _installed(page)
    corrected = apply(installed, corrections(*_trial_in(job)))
    back = page.links.to("recommend")
    return proposals.save(request, row, corrected, diff(installed, corrected), back)


def _trial_in(job: Job) -> tuple[ServerTrial, Observed]:
    return msgspec.convert(job.options["trial"], ServerTrial), msgspec.convert(job.result, Observed)


def _installed(page: Page) -> Deployment:
    installation = page.installation
    return installation.deployment or installation.deployment_of_run(page.flow)


def _rows_of(changes: list[Change]) -> list[tuple[str, str]]:
    """Spell the corrections for a table, but for the guard, which only follows its window."""
    shown = (change for change in changes if change.kind != "guard")
    return [(label_of(change.name), _spelled(change)) for change in shown]


def _spelled(change: Change) -> str:
    if change.kind == "server":
        return SERVERS[change.value].label
    return units.window(int(change.value)) if change.value.isdecimal() else "smaller, but not known"
