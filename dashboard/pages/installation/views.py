"""The installation's page: what the operator's PentAGI runs now, as one form."""

import json
from collections.abc import Mapping

import msgspec
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from dashboard.installing import proposals
from dashboard.installing.offers import offer_of
from dashboard.models import Connection, Installation, Tokenizer
from dashboard.pages.installation.editing import edited_changes, shown_values
from dashboard.pages.installation.forms import AskServerForm, ServedForms, initial_of
from dashboard.state.picker import ModelPicker
from dashboard.storage import installations
from dashboard.storage.installations import CurrentInstallation
from dashboard.web.fields import whole_number
from dashboard.web.responses import HtmxRequest
from summarizer import units
from summarizer.deployment.applying import apply
from summarizer.deployment.deployment import Deployment
from summarizer.pentagi.catalogue import SLOTS
from summarizer.pentagi.settings import VARIABLES
from summarizer.tokens import tokenizer as tokenizers


def asked_for(request: HtmxRequest) -> CurrentInstallation:
    """Find the installation that `?of=` names, or else the first."""
    pk, every = whole_number(request.GET.get("of")), installations.every()
    if row := next((row for row in every if pk in (None, row.pk)), None):
        return CurrentInstallation(row, every)
    raise Http404


@require_http_methods(["GET", "HEAD", "POST"])
def show_installation(request: HtmxRequest) -> HttpResponse:
    current = asked_for(request)
    row, deployment = current.row, current.deployment or current.stated
    initial = [initial_of(model) for model in deployment.own_models.values()]
    shown = _shown_when_loaded(request) or shown_values(deployment)
    if request.method != "POST":
        return _page(request, current, shown, shown, {}, ServedForms(initial=initial))

    given = {name: str(request.POST[name]) for name in request.POST}
    served = ServedForms(request.POST, initial=initial)
    for form in served if served.is_valid() else ():
        deployment = form.applied_to(deployment)
    changes, errors = edited_changes(given, shown, deployment)
    if errors or not served.is_valid():
        messages.error(request, "Nothing was saved. Correct the field that is marked below.")
        return _page(request, current, shown, given, errors, served)
    row.state(apply(deployment, changes))
    if "forget_config" in request.POST:
        row.config = None
    row.name = units.one_line(request.POST.get("name", ""), 60) or row.name
    row.is_confirmed = True
    row.save()
    messages.success(request, "Your installation was saved.")
    return redirect(row)


def _shown_when_loaded(request: HtmxRequest) -> dict[str, str]:
    """Read the values that the form began with, which tell an edit from a change made meanwhile."""
    try:
        return msgspec.json.decode(request.POST.get("shown", ""), type=dict[str, str])
    except msgspec.DecodeError:
        return {}


@require_POST
def confirm(request: HtmxRequest) -> HttpResponse:
    row = asked_for(request).row
    row.is_confirmed = True
    row.save()
    return redirect(proposals.next_page(request, row))


@require_POST
def forget(request: HtmxRequest) -> HttpResponse:
    row = asked_for(request).row
    row.values, row.served, row.config, row.server_url = {}, {}, None, ""
    row.is_confirmed, row.deployed = True, None
    row.save()
    messages.success(request, "What you had stated is forgotten, and your newest run stands in.")
    return redirect(row)


@require_POST
def add_another(request: HtmxRequest) -> HttpResponse:
    first, *others = installations.every()
    first.save()
    return redirect(Installation.objects.create(name=f"Installation {len(others) + 2}"))


@require_POST
def delete(request: HtmxRequest) -> HttpResponse:
    row = asked_for(request).row
    Installation.objects.filter(pk=row.pk).delete()
    messages.success(request, f"Deleted “{row}”. Its flows stay.")
    return redirect("installation")


def _page(
    request: HtmxRequest,
    current: CurrentInstallation,
    shown: Mapping[str, str],
    given: Mapping[str, str],
    errors: Mapping[str, str],
    served: object,
) -> HttpResponse:
    deployment = current.deployment or current.stated
    context = {
        "installation": current,
        "installations": installations.every(),
        "of": current.row.query,
        "missing": _missing(deployment),
        "offer": offer_of(current.newest_run, current) if current.newest_run else None,
        "shown": json.dumps(shown),
        "picker": ModelPicker(given, deployment, errors),
        "settings": [
            (variable, given.get(variable.name, ""), errors.get(variable.name))
            for variable in VARIABLES
        ],
        "has_bad_setting": any(variable.name in errors for variable in VARIABLES),
        "served": served,
        "connections": Connection.objects.all(),
        "server_form": AskServerForm(initial={"url": current.row.server_url}),
        "tokenizers": Tokenizer.objects.defer("definition"),
        "no_tokenizers": "" if tokenizers.is_available() else tokenizers.MISSING,
    }
    return render(request, "installation.html", context)


def _missing(deployment: Deployment) -> list[str]:
    """List what a verdict may have to ask for."""
    models = (deployment.model_of(slot) for slot in SLOTS)
    names = sorted({model.label for model in models if not model.window})
    missing = [f"the window of {name}" if name else "the model and its window" for name in names]
    return missing if deployment.release.is_stated else [*missing, "PentAGI's release"]
