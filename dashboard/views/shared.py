from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from dashboard import lineups
from dashboard.models import Flow
from dashboard.state import State
from summarizer import units

_MOST_NOTICES = 5  # they travel in a cookie
_MOST_OTHER_FLOWS = 30


class Request(HttpRequest):
    htmx: HtmxDetails


def go_to(request: Request, url: str) -> HttpResponse:
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def public_url(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def download(content: str | bytes, name: str, content_type: str = "text/plain") -> HttpResponse:
    """`name` is always a constant: nothing from a chain goes into a header."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(content, f"{content_type}; charset=utf-8", headers=headers)


def download_env(text: str) -> HttpResponse:
    # Browsers take the dot off a file named just ".env".
    return download(text, "summarizer.env")


def notify(request: HttpRequest, level: int, notices: Sequence[str]) -> None:
    for notice in notices[:_MOST_NOTICES]:
        messages.add_message(request, level, units.one_line(notice, 400))
    if len(notices) > _MOST_NOTICES:
        messages.add_message(request, level, f"And {len(notices) - _MOST_NOTICES} more like it.")


def flow_context(state: State, page: str) -> dict[str, Any]:
    """What the header and the model picker of a flow's pages need."""
    others = Flow.objects.exclude(pk=state.flow.pk)
    return {
        "state": state,
        "flow": state.flow,
        "form": state.form,
        "page": page,
        "other_flows": others.order_by("-updated").only("name")[:_MOST_OTHER_FLOWS],
        "model_choices": ((key, lineups.describe(each)) for key, each in state.lineups.items()),
    }
