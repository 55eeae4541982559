"""Guards the views that save, send or export, so that none takes a default for a bad value."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from dashboard.state import presets
from dashboard.state.page import Page
from dashboard.web.responses import HtmxRequest, go_to
from summarizer import units
from summarizer.deployment.query import label_of
from summarizer.errors import InputError

Action = Callable[[HtmxRequest, Page], HttpResponse]
View = Callable[[HtmxRequest, int], HttpResponse]


def on_checked_values(
    outcome: str, fragment: str = "", tab: str = "workbench", base: str = presets.RAN
) -> Callable[[Action], View]:
    """Make a view of an action that runs only if every value in the query is good.

    A refusal fills htmx's `fragment`, or else leads back to `tab` with all that was typed.
    """

    def decorate(action: Action) -> View:
        @wraps(action)
        def view(request: HtmxRequest, flow_id: int) -> HttpResponse:
            many = tab == "compare" or "all" in request.GET
            page = Page.of(request, flow_id, many=many, base=base)
            try:
                for name, fault in page.query.errors.items():
                    raise InputError(f"{label_of(name)}: {fault}")
                return action(request, page)
            except InputError as error:
                if request.htmx and fragment:
                    return render(request, fragment, {"error": units.sentence(error)})
                messages.error(request, f"{units.sentence(error)} {outcome}")
                typed = request.GET.urlencode(safe="/,")
                return go_to(request, f"{reverse(tab, args=[flow_id])}?{typed}")

        return view

    return decorate
