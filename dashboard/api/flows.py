"""The HTTP API. Its routes and fields are public, and described in docs/api.md."""

import io
import math
from collections import defaultdict
from itertools import islice
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404

from dashboard.api.endpoints import endpoint
from dashboard.models import ApiToken, Chain, Flow
from dashboard.monitoring.judging import Judge
from dashboard.storage.appending import Body, append, streamed_flow
from dashboard.storage.runs import fuller_chains
from dashboard.web.fields import NameField, TokensField, first_error, whole_number
from dashboard.web.responses import public_url
from summarizer import limits, units
from summarizer.chains.messages import compact, utf8
from summarizer.errors import InputError
from summarizer.pentagi import model_names as lookup
from summarizer.pentagi.catalogue import AGENTS, DEFAULT_AGENT, MODELS
from summarizer.streams import JsonReader, chunks_of, open_text

_KINDS = {"window": "a number of tokens", "guard": "true or false"}


class _FlowForm(forms.Form):
    name = NameField(max_length=200, required=False)
    provider = NameField(max_length=200, required=False)
    model = NameField(max_length=200, required=False)
    window = TokensField(required=False)
    guard = forms.BooleanField(required=False)


@endpoint("GET")
def list_flows(request: HttpRequest, token: ApiToken) -> HttpResponse:
    judge = Judge()
    made = judge.judge([*judge.due().values_list("pk", flat=True)], math.inf)
    chains = defaultdict(list)
    rows = Chain.objects.order_by(F("started").asc(nulls_last=True), "pk")
    for row in rows.only("flow", "key", "agent", "turns", "lost_messages"):
        chains[row.flow_id].append(row)
    flows = Flow.objects.exclude(source=Flow.Source.BUILT_IN).defer("packed_log").order_by("pk")
    judged = judge.kept(flows) | made
    listed = [
        {
            "name": flow.name,
            "url": _url(request, flow),
            "status": flow.status_now(judged[flow.pk].status),
            "state": judged[flow.pk].state,
            "chains": [
                {"agent": chain.agent, "turns": chain.turns}
                for chain in (fuller_chains if flow.rows_log else list)(chains[flow.pk])
            ],
        }
        for flow in flows
        if flow.pk in judged
    ]
    return JsonResponse({"flows": listed})


@endpoint("GET", "PUT")
def flow_resource(request: HttpRequest, token: ApiToken, flow_key: str) -> HttpResponse:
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
def append_messages(
    request: HttpRequest, token: ApiToken, flow_key: str, chain_key: str
) -> HttpResponse:
    position = whole_number(request.GET.get("position"))
    if position is None:
        raise InputError("give the first message's place in the chain, from 0, as ?position=")
    agent = request.GET.get("agent", chain_key if chain_key in AGENTS else DEFAULT_AGENT)
    if agent not in AGENTS:
        raise InputError(f"?agent= must be one of {', '.join(AGENTS)}")
    body = _body(_values(request))
    flow, added, next_position = append(flow_key, chain_key, agent, position, body)
    return JsonResponse(
        {"added": added, "next_position": next_position, "url": _url(request, flow)}
    )


def _body(values: list[Any]) -> Body:
    body = Body(values)
    match values:
        case [{"messages": list(wrapped), **beside}]:
            tools = beside.get("tools")
            if not isinstance(tools, list | None):
                raise InputError("“tools” must be a list of the tools' schemas")
            schemas = utf8(compact(tools)) if tools else b""
            body = Body(wrapped, beside.get("system"), None if tools is None else schemas)
    if not body.messages and not body.system:
        raise InputError("the body has no messages")
    return body


@transaction.atomic
def _put_flow(key: str, values: list[Any]) -> tuple[Flow, bool]:
    if len(values) > 1 or not isinstance(values[0], dict):
        raise InputError("the body must be one JSON object")
    form = _FlowForm(values[0])
    if unknown := values[0].keys() - form.fields.keys():
        raise InputError(f"a flow has no field “{units.one_line(min(unknown), 30)}”")
    for name, value in values[0].items():
        if isinstance(value, dict | list) or (isinstance(value, bool) and name != "guard"):
            raise InputError(f"“{name}” must be {_KINDS.get(name, 'text')}")
    if not form.is_valid():
        raise InputError(first_error(form))
    flow, is_new = streamed_flow(key)
    given = {name: form.cleaned_data[name] for name in values[0]}
    if given.get("model"):
        given |= _catalogued(flow, given["model"], given.get("provider"))
    flow.assign(given)
    flow.name = flow.name or key
    flow.touch(*given)
    return flow, is_new


def _catalogued(flow: Flow, model: str, provider: str | None) -> dict[str, str]:
    """Return the catalogue's provider and name for a model. A custom endpoint's stays as it is."""
    if provider is None and f"{flow.provider}/{flow.model}" not in MODELS:
        provider = flow.provider
    keys = [key for key, its in MODELS.items() if (provider or "").lower() in ("", its.provider)]
    found = lookup.matches(model, keys)
    found = [key for key in found if MODELS[key].provider == flow.provider] or found
    if len(found) > 1:
        raise InputError(f"several providers have that model. Give one of {', '.join(found)}")
    its = MODELS[found[0]] if found else None
    return {"provider": its.provider, "model": lookup.name_of(its)} if its else {}


def _values(request: HttpRequest) -> list[Any]:
    """Read the body as JSON or JSON Lines.

    Content-Type is ignored, since curl's default is a form.
    """
    with open_text(io.BytesIO(request.read()), limits.APPEND) as (_, text):
        items = islice(JsonReader(chunks_of(text)).items(), limits.MESSAGES.most + 1)
        values = [value for _, _, value in items]
    limits.MESSAGES.check(len(values))
    return values


def _url(request: HttpRequest, flow: Flow) -> str:
    return public_url(request, flow.get_absolute_url())
