"""What the views share that read a .env or a provider's configuration."""

from collections.abc import Container

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from dashboard.state.page import Page
from dashboard.web.responses import HtmxRequest, download, notify
from summarizer import units
from summarizer.advice import files
from summarizer.deployment.scenario import Scenario
from summarizer.errors import InputError

_REVIEW = "parts/provider_files.html#review"


def uploaded(request: HtmxRequest, field: str, what: str) -> bytes:
    if field not in request.FILES:
        raise InputError(f"choose {what}")
    data: bytes = request.FILES.getlist(field)[0].read()
    return data


def back_with(page: Page, scenario: Scenario, replaced: Container[str] = ()) -> str:
    """The workbench. A bad value that the file has not replaced stays, to be mended."""
    faulty = (name for name in page.query.errors if name not in replaced)
    typed = {name: page.query.given.getlist(name) for name in faulty}
    return page.links.under(scenario).to("workbench", **typed)


def refuse_file(request: HtmxRequest, page: Page, name: str, error: InputError) -> HttpResponse:
    first, *others = map(units.sentence, str(error).splitlines())
    notify(request, messages.ERROR, [f"{name} was not used. {first}", *others])
    return redirect(back_with(page, page.scenario))


def download_config(content: bytes) -> HttpResponse:
    is_json = content.lstrip().startswith(b"{")
    return download(content, f"chaintune.provider.{'json' if is_json else 'yml'}")


def hand_back(request: HtmxRequest, config: files.ConfigFile) -> HttpResponse:
    """Through htmx it lists what would change. The form then sends the file again, to download."""
    if request.htmx:
        return render(request, _REVIEW, {"changes": config.changes})
    return download_config(config.content)


def review_error(request: HtmxRequest, error: InputError) -> HttpResponse:
    return render(request, _REVIEW, {"error": units.sentence(error)})
