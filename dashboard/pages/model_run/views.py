"""Starts a run with a real model, in two steps: where to send the text, and then consent."""

from dataclasses import replace

import msgspec
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from dashboard.jobs import lifecycle
from dashboard.models import Job
from dashboard.pages.model_run.forms import ModelRunForm
from dashboard.state.checked_values import on_checked_values
from dashboard.state.page import Page
from dashboard.web.fields import whole_number
from dashboard.web.responses import HtmxRequest
from summarizer.condensing.http import Endpoint, is_this_machine
from summarizer.errors import InputError


@require_http_methods(["GET", "HEAD", "POST"])
@on_checked_values("Nothing was sent.")
def start_run(request: HtmxRequest, page: Page) -> HttpResponse:
    result = page.selection.result
    if not result:
        raise Http404
    if result.flow.log.is_stripped:
        raise InputError("a stripped flow has no text for a model to summarize")
    runs = Job.objects.filter(kind=Job.Kind.MODEL).order_by("-pk").defer("result")
    latest = runs.filter(pk=whole_number(request.GET.get("like")) or 0).first() or runs.first()
    form = ModelRunForm(request.POST or None, initial=latest.options if latest else {})
    error = ""
    if form.is_valid() and "send" in request.POST:
        api_key = request.POST.get("api_key", "")
        try:
            Endpoint(form.cleaned_data["url"], api_key, form.cleaned_data["timeout"])
        except InputError as refusal:
            error = str(refusal)
        else:
            plan = replace(result.setup.plan, next_call=False)
            job = lifecycle.start(
                flow=page.flow,
                chain_id=result.chain.id,
                kind=Job.Kind.MODEL,
                query=page.links.query(chain=result.chain.id, call=None, run=None),
                options=form.cleaned_data | {"plan": msgspec.to_builtins(plan)},
                api_key=api_key,
            )
            return redirect(job)
    prompts = result.prompts.tokens[: result.replay.written]
    context = page.context("workbench") | {
        "form": form,
        "error": error,
        "selected": result,
        "confirming": form.is_valid() and "edit" not in request.POST,
        "stays_here": form.is_valid() and is_this_machine(form.cleaned_data["url"]),
        "tokens_in": sum(prompts),
        "tokens_out": round(result.traffic[1].written),
        "largest": max(prompts, default=0),
    }
    return render(request, "model_run.html", context)
