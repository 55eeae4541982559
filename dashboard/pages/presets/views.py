"""The views that save and manage presets."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from dashboard.models import SavedPreset
from dashboard.pages.presets.forms import PresetNameForm
from dashboard.state import presets
from dashboard.state.checked_values import on_checked_values
from dashboard.state.links import encoded
from dashboard.state.page import Page
from dashboard.storage import database
from dashboard.web.fields import NameField, first_error
from dashboard.web.responses import HtmxRequest, download, go_to
from summarizer.advice.deploy import ENV_NAME
from summarizer.deployment import envfile
from summarizer.deployment.changes import as_values, of_settings
from summarizer.deployment.query import is_assumption, label_of
from summarizer.errors import InputError
from summarizer.pentagi.settings import BY_NAME, DEFAULT_PRESET


@require_safe
def show_presets(request: HtmxRequest) -> HttpResponse:
    def differing(saved: SavedPreset) -> dict[str, str]:
        values, usual = presets.of_saved(saved).values, as_values(of_settings(DEFAULT_PRESET))
        return {label_of(name): value for name, value in values.items() if usual.get(name) != value}

    listed = [(preset, differing(preset)) for preset in SavedPreset.objects.all()]
    return render(request, "presets.html", {"presets": listed})


@require_POST
@on_checked_values("The preset was not saved.", "workbench/dialogs.html#preset-error")
def save(request: HtmxRequest, page: Page) -> HttpResponse:
    saved = _saved(request, page)
    messages.success(request, f"Saved the preset “{saved}”.")
    return go_to(
        request, page.links.with_values(presets.of_saved(saved).over(page.query.values)).to()
    )


def _saved(request: HtmxRequest, page: Page) -> SavedPreset:
    """Save the page's values as a preset. The same again, as from a double click, is no fault."""
    scenario = page.analysis.scenario
    values = scenario.preset.values()
    others = page.query.values.items()
    of_models = {name: v for name, v in others if name not in BY_NAME and not is_assumption(name)}
    models_query = encoded(of_models) if "models" in request.POST else ""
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
    return download(envfile.write(saved.preset, [f"Chaintune preset: {saved}"]), ENV_NAME)
