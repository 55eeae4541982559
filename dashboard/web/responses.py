"""The kinds of request and response that several pages share."""

from collections.abc import Sequence

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from summarizer import units

_MOST_NOTICES = 5  # they travel in a cookie


class HtmxRequest(HttpRequest):
    htmx: HtmxDetails


def go_to(request: HtmxRequest, url: str) -> HttpResponse:
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def public_url(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def download(content: str | bytes, name: str, content_type: str = "text/plain") -> HttpResponse:
    """Offer content as a file. `name` must be a constant: no chain's text goes into a header."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(content, f"{content_type}; charset=utf-8", headers=headers)


def notify(request: HttpRequest, level: int, notices: Sequence[str]) -> None:
    for notice in notices[:_MOST_NOTICES]:
        messages.add_message(request, level, units.one_line(notice, 400))
    if len(notices) > _MOST_NOTICES:
        messages.add_message(request, level, f"And {len(notices) - _MOST_NOTICES} more like it.")
