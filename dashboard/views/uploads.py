"""What the views share that read a .env or a provider's configuration."""

from collections.abc import Container

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from dashboard.pages.page import Page
from dashboard.views.shared import Request, notify
from summarizer import units
from summarizer.errors import InputError
from summarizer.scenario.scenario import Scenario


def uploaded(request: Request, field: str, what: str) -> bytes:
    if field not in request.FILES:
        raise InputError(f"choose {what}")
    data: bytes = request.FILES.getlist(field)[0].read()
    return data


def back_with(page: Page, scenario: Scenario, replaced: Container[str] = ()) -> str:
    """The workbench. A bad value that the file has not replaced stays, to be mended."""
    faulty = (name for name in page.query.errors if name not in replaced)
    typed = {name: page.query.given.getlist(name) for name in faulty}
    return page.links.under(scenario).to("workbench", **typed)


def refuse_file(request: Request, page: Page, name: str, error: InputError) -> HttpResponse:
    first, *others = map(units.sentence, str(error).splitlines())
    notify(request, messages.ERROR, [f"{name} was not used. {first}", *others])
    return redirect(back_with(page, page.scenario))
