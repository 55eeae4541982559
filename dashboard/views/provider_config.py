"""The provider's YAML or JSON. Only models, max_tokens and prices are taken from it."""

from dataclasses import replace

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from dashboard.pages.page import Page
from dashboard.views.shared import Request, download, notify, refuse_values
from dashboard.views.uploads import back_with, refuse_file, uploaded
from summarizer import provider_config, units
from summarizer.advice import files
from summarizer.errors import InputError
from summarizer.scenario.files import after_config

_WHAT = "the provider's YAML or JSON"
_REVIEW = "parts/provider_files.html#review"


def download_config(content: bytes) -> HttpResponse:
    is_json = content.lstrip().startswith(b"{")
    return download(content, f"chaintune.provider.{'json' if is_json else 'yml'}")


def hand_back(request: Request, config: files.ConfigFile) -> HttpResponse:
    """Through htmx it lists what would change. The form then sends the file again, to download."""
    if request.htmx:
        return render(request, _REVIEW, {"changes": config.changes})
    return download_config(config.content)


def review_error(request: Request, error: InputError) -> HttpResponse:
    return render(request, _REVIEW, {"error": units.sentence(error)})


@require_POST
def import_config(request: Request, flow_id: int) -> HttpResponse:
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
def export_config(request: Request, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    try:
        page.query.checked()
        return download_config(files.new_config(page.analysis).content)
    except InputError as error:
        return refuse_values(request, page.flow, error, "Nothing was exported.")


@require_POST
def patch_config(request: Request, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    try:
        page.query.checked()
        own = uploaded(request, "config", _WHAT)
        return hand_back(request, files.patched_config(page.analysis, own))
    except InputError as error:
        if request.htmx:
            return review_error(request, error)
        return refuse_file(request, page, "The file", error)
