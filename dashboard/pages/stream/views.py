"""The page for live flows: databases, streaming, alerts, and how long flows are kept."""

import json
import os
import shlex
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseStopPolling

from dashboard.api.langfuse import PROJECT_ID
from dashboard.installing.window_question import question_for_live
from dashboard.models import Alert, ApiToken, Connection, TracedObservation, Watch
from dashboard.pages.stream.forms import AlertsForm, RetentionForm, TokenForm
from dashboard.pages.stream.receivers import receivers_of
from dashboard.pages.stream.running import running_flows
from dashboard.storage import database, retention
from dashboard.web.responses import HtmxRequest, public_url
from summarizer import units

_EXAMPLE = [
    {"role": "system", "text": "You are a pentester."},
    {"role": "human", "text": "Which ports are open on 192.0.2.10?"},
    {"role": "ai", "text": "22/tcp and 443/tcp."},
]
_ALERTS_LISTED = 10
_ONLY_HERE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


class Address(NamedTuple):
    """Chaintune's address, as PentAGI's container would reach it."""

    url: str
    is_guess: bool = False


@require_http_methods(["GET", "HEAD", "POST"])
def show_stream(request: HtmxRequest) -> HttpResponse:
    form = TokenForm(request.POST or None)
    secret = ApiToken.issue(form.cleaned_data["name"]) if form.is_valid() else ""
    return _page(request, form, RetentionForm(initial={"days": Watch.get().days}), secret)


@require_safe
def show_running(request: HtmxRequest) -> HttpResponse:
    return render(request, "stream/running.html", {"running": running_flows()})


@require_safe
def show_arrival(request: HtmxRequest, token_id: int) -> HttpResponse:
    if not (token := ApiToken.objects.filter(pk=token_id).first()):
        return HttpResponseStopPolling("This token has been revoked.")
    arrival = render_to_string("stream.html#arrival", {"token": token})
    if not token.latest_flow:
        return HttpResponse(arrival)
    usage = render_to_string("stream.html#usage", {"space": retention.space_used(), "swaps": True})
    return HttpResponseStopPolling(arrival + usage)


@require_POST
def revoke(request: HtmxRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(ApiToken, pk=token_id)
    TracedObservation.objects.filter(token=token, traced=None).delete()
    token.delete()
    database.scrub()
    messages.success(request, f"Revoked the token “{token}”. Its flows are still there.")
    return redirect("stream")


@require_POST
def set_retention(request: HtmxRequest) -> HttpResponse:
    form = RetentionForm(request.POST)
    if not form.is_valid():
        return _page(request, TokenForm(), form)
    days = form.cleaned_data["days"]
    doomed = retention.older_than(days).count() if days else 0
    if doomed and request.POST.get("confirmed") != str(days):
        return _page(request, TokenForm(), form, doomed=doomed)
    Watch.change(days=days)
    notice = f"Streamed flows are kept for {units.counted(days, 'day') if days else 'good'}."
    if deleted := retention.purge():
        notice += f" Deleted {units.counted(deleted, 'older flow')}."
    messages.success(request, notice)
    return redirect("stream")


def _page(
    request: HtmxRequest, form: TokenForm, keeping: RetentionForm, secret: str = "", doomed: int = 0
) -> HttpResponse:
    address, tokens = _address(request), list(ApiToken.objects.order_by("-pk"))
    watch = Watch.get()
    alerts = Alert.objects.select_related("flow").prefetch_related("deliveries")
    running = running_flows()
    at_work = [row.flow for row in running.listed]
    context = {
        "running": running,
        "question": question_for_live([*at_work, *running.resting[:1]]),
        "watch": watch,
        "alerting": AlertsForm(
            initial={"dollars": watch.dollars, "with_titles": watch.with_titles}
        ),
        "receivers": receivers_of(watch),
        "alerts": alerts.order_by("-pk")[:_ALERTS_LISTED],
        "connections": Connection.objects.all(),
        "form": form,
        "secret": secret,
        "address": address,
        "lines": _env_lines(address.url, secret or "YOUR_TOKEN"),
        "command": _curl(request, secret) if secret else "",
        "new_token": next((t for t in tokens if t.digest == ApiToken.digest_of(secret)), None),
        "tokens": tokens,
        "keeping": keeping,
        "doomed": doomed,
        "space": retention.space_used(),
    }
    return render(request, "stream.html", context)


def _address(request: HtmxRequest) -> Address:
    stated = settings.PUBLIC_URL or os.environ.get("CHAINTUNE_STREAM_URL", "")
    url = urlsplit(stated or request.build_absolute_uri("/"))
    if url.hostname in _ONLY_HERE:
        return Address(f"http://host.docker.internal:{url.port or 80}", is_guess=True)
    return Address(url.geturl().rstrip("/"))


def _env_lines(url: str, secret: str) -> str:
    values = {
        "BASE_URL": url,
        "PROJECT_ID": PROJECT_ID,
        "PUBLIC_KEY": "chaintune",
        "SECRET_KEY": secret,
    }
    return "\n".join(f"LANGFUSE_{name}={value}" for name, value in values.items())


def _curl(request: HtmxRequest, secret: str) -> str:
    path = reverse("api-messages", args=["demo", "main"]) + "?position=0&agent=pentester"
    url = public_url(request, path)
    headers = ["-H", f"Authorization: Bearer {secret}", "-H", "Content-Type: application/json"]
    return shlex.join(["curl", "-sSg", url, *headers, "--data-binary", json.dumps(_EXAMPLE)])
