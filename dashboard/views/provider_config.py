"""The provider's YAML or JSON. Only models, max_tokens and prices are taken from it."""

from dataclasses import replace

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from dashboard.pages.page import Page
from dashboard.views.shared import Request, download, notify, refuse_values
from dashboard.views.uploads import back_with, refuse_file, uploaded
from summarizer import provider_config, units
from summarizer.advice import files
from summarizer.errors import InputError
from summarizer.scenario.query import with_config

_WHAT = "the provider's YAML or JSON"


def download_config(content: bytes) -> HttpResponse:
    is_json = content.lstrip().startswith(b"{")
    return download(content, f"chaintune.provider.{'json' if is_json else 'yml'}")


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
    lineup = with_config(page.scenario.lineup, config)
    return redirect(back_with(page, replace(page.scenario, lineup=lineup)))


@require_safe
def export_config(request: Request, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    try:
        _check(page)
    except InputError as error:
        return refuse_values(request, page.flow, error, "Nothing was exported.")
    return download_config(files.config_bytes(page.analysis))


@require_POST
def patch_config(request: Request, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    try:
        _check(page)
        return download_config(
            files.config_bytes(page.analysis, uploaded(request, "config", _WHAT))
        )
    except InputError as error:
        return refuse_file(request, page, "The file", error)


def _check(page: Page) -> None:
    page.query.checked()
    if not files.known_max_tokens(page.analysis):
        raise InputError("no max_tokens is set. Type one, or get a recommendation")
