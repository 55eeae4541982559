"""Values for an installation. Those that fill blanks are taken, and any other is shown first."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec
from django.contrib import messages
from django.core import signing
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from dashboard.models import Installation
from dashboard.storage import installations
from dashboard.storage.stamps import stamp_of
from dashboard.web.fields import whole_number
from dashboard.web.responses import HtmxRequest, notify
from summarizer import units
from summarizer.deployment import installation
from summarizer.deployment.lineup import ALL, OWN
from summarizer.deployment.merging import differences
from summarizer.deployment.query import parse_scenario
from summarizer.pentagi import model_names as lookup
from summarizer.pentagi.catalogue import Model

Known = installation.Installation
_SALT = "proposal"


def asked_for(request: HtmxRequest) -> Installation:
    pk, every = whole_number(request.GET.get("of")), installations.every()
    if its := next((each for each in every if pk in (None, each.pk)), None):
        return its
    raise Http404


def read_values(given: Mapping[str, str], known: Known) -> tuple[Known, dict[str, str]]:
    """`model` may be any name that a server knows. A window that comes with it is that model's."""
    values, name = dict(given), given.get("model", "").strip().removeprefix(OWN)
    # A hosted namesake has another window.
    is_served = given.get("window") or given.get("server") or name in known.models
    keys = Known().choices
    if name and name not in keys and (is_served or lookup.may_be_served(name, keys)):
        values |= {"model": "", f"model.{ALL}": name}
    scenario, errors = parse_scenario(values, known)
    lineup, models = scenario.lineup, dict(known.models)
    if (window := lineup.window) and (name := lineup.slot(ALL).model):
        old = models.get(name, Model(name))
        has_guard = lineup.guard or (old.guard_window and not given.get("guard"))
        models[name] = replace(old, window=window, guard_window=window if has_guard else None)
        lineup = replace(lineup, window=None)
    read = replace(known, preset=scenario.preset, lineup=lineup, pentagi=scenario.pentagi)
    return replace(read, models=models), errors


def propose(
    request: HtmxRequest, its: Installation, new: Known, notes: Sequence[str] = ()
) -> HttpResponse:
    changes, before = differences(its.known, new), _stamp(its)
    replaces_yaml = its.known.config and its.known.config != new.config
    notify(request, messages.WARNING, notes)
    its.take(new)
    if replaces_yaml or any(each.before for each in changes):
        state = [before, its.values, its.served, msgspec.to_builtins(new.config), new.config_path]
        proposal = signing.dumps(state, salt=_SALT, compress=True)
        context = {
            "changes": changes,
            "proposal": proposal,
            "installation": its,
            "next": back(request, its),
        }
        return render(request, "installation/review.html", context)
    its.save()
    taken = units.listed([each.label for each in changes])
    messages.success(
        request, f"Your installation now has: {taken}." if taken else "Nothing in that is new."
    )
    return redirect(back(request, its))


@require_POST
def accept(request: HtmxRequest) -> HttpResponse:
    its = asked_for(request)
    try:
        before, *state = signing.loads(request.POST.get("proposal", ""), salt=_SALT)
    except signing.BadSignature:
        before, state = None, []
    if before != _stamp(its):
        messages.error(
            request, "Nothing was replaced, since the installation has changed meanwhile."
        )
        return redirect(its)
    its.values, its.served, config, its.config_path = state
    its.config = msgspec.convert(config, bytes | None)
    its.save()
    messages.success(request, "Saved.")
    return redirect(back(request, its))


def back(request: HtmxRequest, its: Installation) -> str:
    url = request.POST.get("next", "")
    return url if url_has_allowed_host_and_scheme(url, None) else its.get_absolute_url()


def _stamp(its: Installation) -> str:
    return stamp_of(sorted(its.values.items()), sorted(its.served.items()), its.known.config)
