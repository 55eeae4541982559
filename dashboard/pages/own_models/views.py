import hashlib
from datetime import datetime, timedelta
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec
from django.contrib import messages
from django.contrib.sessions.backends.base import UpdateError
from django.db import DatabaseError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from dashboard.connectors.model_servers import Found, discover
from dashboard.models import DerivedValue, OwnModel, Tokenizer
from dashboard.pages.own_models.forms import DiscoverForm, OwnModelForm
from dashboard.web.responses import HtmxRequest
from summarizer import units
from summarizer.deployment.envfile.provider import is_ollama
from summarizer.deployment.servers import OLLAMA, SERVERS
from summarizer.errors import InputError
from summarizer.pentagi import catalogue
from summarizer.tokens import tokenizer as tokenizers

_LISTING_LASTS = timedelta(hours=1)


class _Listing(NamedTuple):
    """What a server listed. It stays in the session, so that several models can be added."""

    kind: str
    url: str
    read: datetime
    found: list[Found]

    @property
    def server(self) -> str:
        """Blank where the list does not tell which kind it is."""
        if is_ollama(self.url):
            return OLLAMA.key
        return self.kind if self.kind in SERVERS else ""


@require_safe
def show_models(request: HtmxRequest) -> HttpResponse:
    listing = msgspec.convert(request.session.get("listing"), _Listing | None)
    if not listing or timezone.now() - listing.read > _LISTING_LASTS:
        return _page(request, DiscoverForm())
    return _page(request, DiscoverForm(initial={"kind": listing.kind, "url": listing.url}), listing)


@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
def read_server(request: HtmxRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("models")
    form, listing = DiscoverForm(request.POST), None
    if form.is_valid():
        kind, url, api_key = (form.cleaned_data[name] for name in ("kind", "url", "api_key"))
        try:
            listing = _Listing(kind, url, timezone.now(), discover(kind, url, api_key))
        except InputError as error:
            form.add_error("url", str(error))
        else:
            _remember(request, listing)
    return _page(request, form, listing)


@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: HtmxRequest, model_id: int | None = None) -> HttpResponse:
    model = get_object_or_404(OwnModel, pk=model_id) if model_id else None
    form = OwnModelForm(request.POST or None, instance=model, initial=request.GET.dict())
    if form.is_valid():
        saved = form.save()
        messages.success(request, f"Saved. Model pickers now list it as {OwnModel.PREFIX}{saved}.")
        return redirect("models")
    return render(request, "model_form.html", {"form": form, "model": model})


@require_POST
def delete(request: HtmxRequest, model_id: int) -> HttpResponse:
    model = get_object_or_404(OwnModel, pk=model_id)
    model.delete()
    messages.success(request, f"Deleted the model “{model}”.")
    return redirect("models")


@require_POST
def add_tokenizer(request: HtmxRequest) -> HttpResponse:
    """A name goes only to the hub: a path typed in a browser must not read the server's files."""
    files, name = request.FILES.getlist("file"), units.one_line(request.POST.get("name", ""))
    try:
        if not files and not name:
            raise InputError("Name a Hugging Face model, or choose a tokenizer.json.")
        definition = files[0].read() if files else tokenizers.download_definition(name)
        tokenizers.TokenCounter(definition)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("models")
    tokenizer, _ = Tokenizer.objects.get_or_create(
        digest=hashlib.sha256(definition).hexdigest()[:32],
        defaults={"name": name or units.one_line(files[0].name or ""), "definition": definition},
    )
    messages.success(request, f"Added “{tokenizer}”. Choose it in a workbench, under Assumptions.")
    return redirect("models")


@require_POST
def delete_tokenizer(request: HtmxRequest, tokenizer_id: int) -> HttpResponse:
    tokenizer = get_object_or_404(Tokenizer, pk=tokenizer_id)
    DerivedValue.objects.filter(kind=tokenizer.digest).delete()
    tokenizer.delete()
    return redirect("models")


def _remember(request: HtmxRequest, listing: _Listing) -> None:
    """Saved here, since a full disk would fail the page if that were left to the middleware."""
    request.session["listing"] = msgspec.to_builtins(listing)
    try:
        request.session.save()
    except (DatabaseError, UpdateError):
        request.session.modified = False


def _prefilled(found: Found, server: str) -> str:
    values = {"name": found.name, "window": found.window, "guard_window": found.guard_window}
    values["server"] = server
    return urlencode([*((k, v) for k, v in values.items() if v), *found.prices])


def _page(
    request: HtmxRequest, form: DiscoverForm, listing: _Listing | None = None
) -> HttpResponse:
    models = OwnModel.objects.all()
    by_name = {model.name: model for model in models}
    found, server = (listing.found, listing.server) if listing else ([], "")
    context = {
        "form": form,
        "models": models,
        "listing": listing,
        "found": [(each, _prefilled(each, server), by_name.get(each.name)) for each in found],
        "catalogue_size": len(catalogue.MODELS),
        "tokenizers": Tokenizer.objects.defer("definition"),
        "no_tokenizers": "" if tokenizers.is_available() else tokenizers.MISSING,
    }
    return render(request, "models.html", context)
