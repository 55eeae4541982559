"""The HTTP API for streaming. Its routes and fields are public, and described in docs/api.md."""

import io
import re
from collections.abc import Callable
from functools import wraps
from itertools import islice
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.csrf import csrf_exempt

from dashboard.forms.fields import NameField, TokensField, first_error, whole_number
from dashboard.models import ApiToken, Flow
from dashboard.storage.appending import ConflictError, append, streamed_flow
from dashboard.views.shared import public_url
from summarizer import limits, units
from summarizer.catalogue import AGENTS, DEFAULT_AGENT
from summarizer.errors import InputError
from summarizer.formats.streams import JsonReader, chunks_of, open_text

View = Callable[..., HttpResponse]


class _FlowForm(forms.Form):
    name = NameField(max_length=200, required=False)
    provider = NameField(max_length=200, required=False)
    model = NameField(max_length=200, required=False)
    window = TokensField(required=False)
    guard = forms.BooleanField(required=False)


def _refusal(status: int, message: object, **more: object) -> JsonResponse:
    return JsonResponse({"error": units.sentence(message), **more}, status=status)


def endpoint(*methods: str) -> Callable[[View], View]:
    """A token stands in for the login and for CSRF: no browser sends one by itself."""

    def decorate(view: View) -> View:
        @csrf_exempt
        @login_not_required
        @wraps(view)
        def guarded(request: HttpRequest, **keys: str) -> HttpResponse:
            scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
            digest = ApiToken.digest_of(secret.strip())
            if scheme.lower() != "bearer" or not ApiToken.objects.filter(digest=digest).exists():
                response = _refusal(401, "send a valid token, as “Authorization: Bearer TOKEN”")
                response["WWW-Authenticate"] = "Bearer"
                return response
            if request.method not in methods:
                response = _refusal(405, f"use {' or '.join(methods)}")
                response["Allow"] = ", ".join(methods)
                return response
            try:
                if not all(re.fullmatch(r"[A-Za-z0-9_.-]{1,100}", key) for key in keys.values()):
                    raise InputError(
                        "a key is 1 to 100 letters, digits, dots, dashes or underscores"
                    )
                return view(request, **keys)
            except InputError as error:
                return _refusal(413 if isinstance(error, limits.LimitError) else 400, error)
            except ConflictError as error:
                return _refusal(409, error, next_position=error.next_position)

        return guarded

    return decorate


@endpoint("GET", "PUT")
def flow_resource(request: HttpRequest, flow_key: str) -> HttpResponse:
    if request.method == "GET":
        flow, is_new = get_object_or_404(Flow, stream_key=flow_key), False
    else:
        flow, is_new = _put_flow(flow_key, _values(request) or [{}])
    chains = [
        {"key": chain.key, "agent": chain.agent, "next_position": chain.length}
        for chain in flow.chains.order_by("pk")
    ]
    body = {"key": flow_key, "name": flow.name, "url": _url(request, flow), "chains": chains}
    return JsonResponse(body, status=201 if is_new else 200)


@endpoint("POST")
def append_messages(request: HttpRequest, flow_key: str, chain_key: str) -> HttpResponse:
    position = whole_number(request.GET.get("position"))
    if position is None:
        raise InputError("give the first message's place in the chain, from 0, as ?position=")
    agent = request.GET.get("agent", chain_key if chain_key in AGENTS else DEFAULT_AGENT)
    if agent not in AGENTS:
        raise InputError(f"?agent= must be one of {', '.join(AGENTS)}")
    values = _values(request)
    match values:
        case [{"messages": list(wrapped)}]:
            values = wrapped
    if not values:
        raise InputError("the body has no messages")
    flow, added, next_position = append(flow_key, chain_key, agent, position, values)
    return JsonResponse(
        {"added": added, "next_position": next_position, "url": _url(request, flow)}
    )


@transaction.atomic
def _put_flow(key: str, values: list[Any]) -> tuple[Flow, bool]:
    if len(values) > 1 or not isinstance(values[0], dict):
        raise InputError("the body must be one JSON object")
    form = _FlowForm(values[0])
    if unknown := values[0].keys() - form.fields.keys():
        raise InputError(f"a flow has no field “{units.one_line(min(unknown), 30)}”")
    if not form.is_valid():
        raise InputError(first_error(form))
    flow, is_new = streamed_flow(key)
    for name in values[0]:
        setattr(flow, name, form.cleaned_data[name])
    flow.name = flow.name or key
    flow.touch(*values[0])
    return flow, is_new


def _values(request: HttpRequest) -> list[Any]:
    """JSON or JSON Lines, whatever the Content-Type says, since curl's default is a form."""
    with open_text(io.BytesIO(request.read()), limits.APPEND) as (_, text):
        items = islice(JsonReader(chunks_of(text)).items(), limits.MESSAGES.most + 1)
        values = [value for _, _, value in items]
    limits.MESSAGES.check(len(values))
    return values


def _url(request: HttpRequest, flow: Flow) -> str:
    return public_url(request, flow.get_absolute_url())
