"""Starts work on the operator's own server, after showing what will be sent and where."""

from collections import Counter
from typing import Any

import msgspec
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from dashboard.jobs import lifecycle
from dashboard.models import Job
from dashboard.state import presets
from dashboard.state.checked_values import on_checked_values
from dashboard.state.page import Page
from dashboard.web.responses import HtmxRequest
from dashboard.web.server_form import ServerForm
from summarizer.advice.server_trial import expected_outcome, trial_of
from summarizer.deployment.models import is_hosted
from summarizer.errors import InputError
from summarizer.intake.parsing import NO_TEXT_TO_COUNT

_NO_OWN_MODEL = "these values use no model of your own. Choose one, with its window, first"


@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
@on_checked_values("Nothing was sent.")
def start_count(request: HtmxRequest, page: Page) -> HttpResponse:
    """Have the server count the flow, for the model that most of its chains are on."""
    if any(flow.log.is_stripped for flow in page.flows):
        raise InputError(NO_TEXT_TO_COUNT)
    models = (result.setup.serving.model for result in page.analysis.chains)
    own = Counter(model.label for model in models if not is_hosted(model))
    if not own:
        raise InputError(_NO_OWN_MODEL)
    options = {"model": own.most_common(1)[0][0], "flows": [flow.pk for flow in page.rows]}
    histories = [chain.history for flow in page.flows for chain in flow.chains]
    context = {
        "model": options["model"],
        "message_count": sum(history.length for history in histories),
        "size": sum(history.size for history in histories),
    }
    return _ask_and_start(request, page, Job.Kind.COUNT, options, context)


@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
@on_checked_values("Nothing was sent.", base=presets.INSTALLED)
def start_trial(request: HtmxRequest, page: Page) -> HttpResponse:
    if not (trial := trial_of(page.analysis)):
        raise InputError(_NO_OWN_MODEL)
    context = {"trial": trial, "expected": expected_outcome(trial)}
    options = {"trial": msgspec.to_builtins(trial)}
    return _ask_and_start(request, page, Job.Kind.TRIAL, options, context)


def _ask_and_start(
    request: HtmxRequest, page: Page, kind: str, options: dict[str, Any], context: dict[str, Any]
) -> HttpResponse:
    """Show the form, with the address that was used last. Once it is sent, start the job."""
    earlier = page.flow.jobs.filter(kind__in=Job.FOR_OWN_SERVER).order_by("-pk").first()
    url = earlier.options["url"] if earlier else page.installation.row.server_url
    form = ServerForm(request.POST or None, initial={"url": url})
    if not form.is_valid():
        return render(
            request, f"own_server/{kind}.html", page.context("") | context | {"form": form}
        )
    job = lifecycle.start(
        flow=page.flow,
        kind=kind,
        query=page.links.on_base(page.query.base).query(),
        options=options | {"url": form.cleaned_data["url"]},
        api_key=form.cleaned_data["api_key"],
    )
    return redirect(job)
