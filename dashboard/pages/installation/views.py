from collections.abc import Mapping
from dataclasses import replace

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from dashboard.models import Connection, Installation, Tokenizer
from dashboard.pages.installation.forms import DiscoverForm, ServedForms, initial_of
from dashboard.pages.installation.proposals import asked_for, read_values
from dashboard.state.picker import ModelPicker
from dashboard.storage import installations
from dashboard.web.responses import HtmxRequest
from summarizer import units
from summarizer.deployment.lineup import ALL
from summarizer.deployment.query import is_scenario_param
from summarizer.deployment.scenario import Scenario
from summarizer.pentagi.settings import VARIABLES
from summarizer.tokens import tokenizer as tokenizers


@require_http_methods(["GET", "HEAD", "POST"])
def show_installation(request: HtmxRequest) -> HttpResponse:
    its = asked_for(request)
    named = [slot.model for slot in its.known.lineup.slots.values() if not its.known.lineup.choice]
    names = dict.fromkeys([*its.known.models, *filter(None, named)])
    initial = [initial_of(name, its.known.models.get(name)) for name in names]
    shown = _shown(its)
    if request.method != "POST":
        return _page(request, its, shown, {}, ServedForms(initial=initial))
    given = {name: str(request.POST[name]) for name in request.POST if is_scenario_param(name)}
    if shown["model"] == given.get("model") and shown["model"] in its.known.models:
        # Left as it was, the main field does not undo a change in the model's own row.
        given = {k: v for k, v in given.items() if (k, v) != ("window", shown["window"])}
    served = ServedForms(request.POST, initial=initial)
    models = [form.model for form in served] if served.is_valid() else []
    known, errors = read_values(given, replace(its.known, models={m.label: m for m in models if m}))
    if errors or not served.is_valid():
        messages.error(request, "Nothing was saved: a value needs mending.")
        return _page(request, its, given, errors, served)
    its.take(replace(known, config=None) if "forget_config" in request.POST else known)
    its.name = units.one_line(request.POST.get("name", ""), 60) or its.name
    its.save()
    messages.success(request, "Saved.")
    return redirect(its)


def _shown(its: Installation) -> dict[str, str]:
    """One field has the model, be it the catalogue's or the operator's own, and one its window."""
    values = dict(its.values)
    values["model"] = values.get("model") or values.pop(f"model.{ALL}", "")
    own = its.known.models.get(values["model"])
    return values | ({"window": units.window(own.window or 0)} if own else {})


@require_POST
def add_another(request: HtmxRequest) -> HttpResponse:
    first, *others = installations.every()
    first.save()
    return redirect(Installation.objects.create(name=f"Installation {len(others) + 2}"))


@require_POST
def delete(request: HtmxRequest) -> HttpResponse:
    its = asked_for(request)
    Installation.objects.filter(pk=its.pk).delete()
    messages.success(request, f"Deleted “{its}”. Its flows stay.")
    return redirect("installation")


def _page(
    request: HtmxRequest,
    its: Installation,
    given: Mapping[str, str],
    errors: Mapping[str, str],
    served: object,
) -> HttpResponse:
    known = its.known
    named = {slot.model for slot in known.lineup.slots.values() if slot.model}
    has_window = known.lineup.choice or known.lineup.window
    missing = [] if has_window else [f"the window of {n}" for n in sorted(named - {*known.models})]
    missing += [] if has_window or named or known.models else ["the model and its window"]
    context = {
        "installation": its,
        "installations": installations.every(),
        "of": f"?of={its.pk}" if its.pk else "",
        "missing": [*missing, *([] if known.pentagi else ["PentAGI's release"])],
        "picker": ModelPicker(given, Scenario(installation=known), errors),
        "settings": [
            (v, given.get(v.name, ""), v.spell(v.default), errors.get(v.name)) for v in VARIABLES
        ],
        "has_bad_setting": any(each.name in errors for each in VARIABLES),
        "served": served,
        "newest": installations.newest_flow(its),
        "connections": Connection.objects.all(),
        "discover": DiscoverForm(),
        "tokenizers": Tokenizer.objects.defer("definition"),
        "no_tokenizers": "" if tokenizers.is_available() else tokenizers.MISSING,
    }
    return render(request, "installation.html", context)
