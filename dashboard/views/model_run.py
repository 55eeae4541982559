"""Starts a run with a real model, in two steps: where to send the text, and then consent."""

import msgspec
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from dashboard.forms.model_run import ModelRunForm
from dashboard.jobs import lifecycle
from dashboard.models import Job
from dashboard.state import State
from dashboard.views.shared import Request, flow_context
from summarizer.endpoints.http import Endpoint, is_this_machine
from summarizer.errors import InputError


@require_http_methods(["GET", "HEAD", "POST"])
def start_run(request: Request, flow_id: int) -> HttpResponse:
    state = State.of(request, flow_id)
    result = state.selected
    if not result:
        raise Http404
    latest = Job.objects.filter(kind=Job.Kind.MODEL).order_by("-pk").defer("result").first()
    form = ModelRunForm(request.POST or None, initial=latest.options if latest else {})
    error = ""
    if form.is_valid() and "send" in request.POST:
        api_key = request.POST.get("api_key", "")
        try:
            Endpoint(form.cleaned_data["url"], api_key, form.cleaned_data["timeout"])
        except InputError as refusal:
            error = str(refusal)
        else:
            job = lifecycle.start(
                flow=state.flow,
                chain_id=result.chain.id,
                kind=Job.Kind.MODEL,
                query=state.encoded(chain=result.chain.id, call=None, run=None),
                options=form.cleaned_data | {"plan": msgspec.to_builtins(result.setup.plan)},
                api_key=api_key,
            )
            return redirect(job)
    summaries = result.replay.summaries
    context = flow_context(state, "workbench") | {
        "form": form,
        "error": error,
        "selected": result,
        "confirming": form.is_valid() and "edit" not in request.POST,
        "stays_here": form.is_valid() and is_this_machine(form.cleaned_data["url"]),
        "tokens_in": result.tokens_in(
            sum((2400 + min(each.prompt_size, 65536)) for each in summaries)
        ),
        "tokens_out": result.tokens_in(sum(each.text.size for each in summaries)),
        "largest": result.tokens_in(
            max(((2400 + min(each.prompt_size, 65536)) for each in summaries), default=0)
        ),
    }
    return render(request, "model_run.html", context)
