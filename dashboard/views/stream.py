"""The page that hands out and revokes the API's tokens."""

import json
import secrets
import shlex

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from dashboard.forms.streams import TokenForm
from dashboard.models import ApiToken
from dashboard.views.shared import Request, public_url

_EXAMPLE = [
    {"role": "system", "text": "You are a pentester."},
    {"role": "human", "text": "Which ports are open on 192.0.2.10?"},
    {"role": "ai", "text": "22/tcp and 443/tcp."},
]


@require_http_methods(["GET", "HEAD", "POST"])
def show_stream(request: Request) -> HttpResponse:
    form, secret, command = TokenForm(request.POST or None), "", ""
    if form.is_valid():
        secret = f"ct_{secrets.token_urlsafe(32)}"
        ApiToken.objects.create(name=form.cleaned_data["name"], digest=ApiToken.digest_of(secret))
        command = _curl(request, secret)
    tokens = ApiToken.objects.order_by("-pk")
    return render(
        request,
        "stream.html",
        {"form": form, "secret": secret, "command": command, "tokens": tokens},
    )


@require_POST
def revoke(request: Request, token_id: int) -> HttpResponse:
    token = get_object_or_404(ApiToken, pk=token_id)
    token.delete()
    messages.success(request, f"Revoked the token “{token}”.")
    return redirect("stream")


def _curl(request: Request, secret: str) -> str:
    path = reverse("api-messages", args=["demo", "main"]) + "?position=0&agent=pentester"
    url = public_url(request, path)
    headers = ["-H", f"Authorization: Bearer {secret}", "-H", "Content-Type: application/json"]
    return shlex.join(["curl", "-sSg", url, *headers, "--data-binary", json.dumps(_EXAMPLE)])
