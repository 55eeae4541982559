from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from dashboard.models import SavedPreset
from dashboard.pages.presets.forms import PresetNameForm
from dashboard.state.links import encoded
from dashboard.state.page import Page
from dashboard.state.presets import DEFAULTS
from dashboard.storage import database
from dashboard.web.fields import NameField, first_error
from dashboard.web.responses import HtmxRequest, download_env, go_to, refuse_values
from summarizer import units
from summarizer.advice.shipped import shipped_presets
from summarizer.deployment import envfile
from summarizer.deployment.query import label_of, models_params, preset_params
from summarizer.errors import InputError


@require_safe
def show_presets(request: HtmxRequest) -> HttpResponse:
    def models(saved: SavedPreset) -> dict[str, str]:
        return {label_of(name): str(value) for name, value in QueryDict(saved.models_query).items()}

    context = {
        "presets": [(s, models(s) | preset_params(s.preset)) for s in SavedPreset.objects.all()],
        "built_in": DEFAULTS,
        "shipped": [(each, preset_params(each.preset)) for each in shipped_presets()],
    }
    return render(request, "presets.html", context)


@require_POST
def save(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    try:
        saved = _saved(request, page)
    except InputError as error:
        if request.htmx:
            return render(
                request, "workbench/dialogs.html#preset-error", {"error": units.sentence(error)}
            )
        return refuse_values(request, page.flow, error, "The preset was not saved.")
    messages.success(
        request, f"Saved the {'deployment' if saved.models_query else 'preset'} “{saved}”."
    )
    return go_to(request, page.links.to(preset=saved.pk))


def _saved(request: HtmxRequest, page: Page) -> SavedPreset:
    """Saving the same thing again, as a double click does, changes nothing and is no fault."""
    scenario = page.query.checked().scenario
    values = scenario.preset.values()
    models_query = encoded(models_params(scenario)) if "deployment" in request.POST else ""
    name = NameField().to_python(request.POST.get("name"))
    with database.one_at_a_time(), transaction.atomic():
        old = SavedPreset.objects.filter(name=name).first()
        is_same = old and (old.preset, old.models_query) == (scenario.preset, models_query)
        form = PresetNameForm(
            request.POST, instance=old if is_same or "replace" in request.POST else None
        )
        if not form.is_valid():
            raise InputError(first_error(form))
        form.instance.values, form.instance.models_query = values, models_query
        return form.save()


@require_POST
def rename(request: HtmxRequest, preset_id: int) -> HttpResponse:
    form = PresetNameForm(request.POST, instance=get_object_or_404(SavedPreset, pk=preset_id))
    if form.is_valid():
        messages.success(request, f"Renamed the preset to “{form.save()}”.")
    else:
        messages.error(request, first_error(form))
    return redirect("presets")


@require_POST
def delete(request: HtmxRequest, preset_id: int) -> HttpResponse:
    saved = get_object_or_404(SavedPreset, pk=preset_id)
    saved.delete()
    messages.success(request, f"Deleted the preset “{saved}”.")
    return redirect("presets")


@require_safe
def export(request: HtmxRequest, preset_id: int) -> HttpResponse:
    saved = get_object_or_404(SavedPreset, pk=preset_id)
    return download_env(envfile.write(saved.preset, [f"Chaintune preset: {saved}"]))
