"""The provider's YAML or JSON. Only models, max_tokens and prices are taken from it."""

from dataclasses import replace

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from dashboard.state.page import Page
from dashboard.state.uploads import (
    back_with,
    download_config,
    hand_back,
    refuse_file,
    review_error,
    uploaded,
)
from dashboard.web.responses import HtmxRequest, notify, refuse_values
from summarizer import units
from summarizer.advice import files
from summarizer.deployment import provider_config
from summarizer.deployment.files import after_config
from summarizer.errors import InputError

_WHAT = "the provider's YAML or JSON"


@require_POST
def import_config(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    try:
        config = provider_config.read(uploaded(request, "config", _WHAT))
    except InputError as error:
        return refuse_file(request, page, "The file", error)
    notify(request, messages.WARNING, [units.sentence(each) for each in config.warnings])
    ask = "" if page.scenario.lineup.server else " If the server is Ollama, say so under Model."
    slots = units.counted(len(config.slots), "slot")
    messages.success(
        request, f"Took the model and max_tokens of {slots}. The file was not kept.{ask}"
    )
    lineup = after_config(page.scenario.lineup, config)
    return redirect(back_with(page, replace(page.scenario, lineup=lineup)))


@require_safe
def export_config(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    try:
        page.query.checked()
        return download_config(files.new_config(page.analysis).content)
    except InputError as error:
        return refuse_values(request, page.flow, error, "Nothing was exported.")


@require_POST
def patch_config(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    try:
        page.query.checked()
        own = uploaded(request, "config", _WHAT)
        return hand_back(request, files.patched_config(page.analysis, own))
    except InputError as error:
        if request.htmx:
            return review_error(request, error)
        return refuse_file(request, page, "The file", error)
