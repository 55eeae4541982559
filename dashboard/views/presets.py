from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from dashboard.forms.fields import NameField, first_error
from dashboard.forms.pages import BUILT_IN_PRESET, PresetNameForm
from dashboard.models import SavedPreset
from dashboard.state import State, preset_params
from dashboard.views.shared import Request, download_env
from summarizer import envfile


@require_safe
def show_presets(request: Request) -> HttpResponse:
    presets = [(saved, preset_params(saved.preset)) for saved in SavedPreset.objects.all()]
    return render(request, "presets.html", {"presets": presets, "built_in": BUILT_IN_PRESET})


@require_POST
def save(request: Request, flow_id: int) -> HttpResponse:
    state = State.of(request, flow_id)
    name = NameField().to_python(request.POST.get("name"))
    existing = SavedPreset.objects.filter(name=name).first() if "replace" in request.POST else None
    form = PresetNameForm(request.POST, instance=existing)
    if form.is_valid():
        form.instance.values = state.scenario.preset.values()
        messages.success(request, f"Saved the preset “{form.save()}”.")
    else:
        messages.error(request, f"The preset was not saved. {first_error(form)}")
    return redirect(state.link())


@require_POST
def rename(request: Request, preset_id: int) -> HttpResponse:
    form = PresetNameForm(request.POST, instance=get_object_or_404(SavedPreset, pk=preset_id))
    if form.is_valid():
        messages.success(request, f"Renamed the preset to “{form.save()}”.")
    else:
        messages.error(request, first_error(form))
    return redirect("presets")


@require_POST
def delete(request: Request, preset_id: int) -> HttpResponse:
    saved = get_object_or_404(SavedPreset, pk=preset_id)
    saved.delete()
    messages.success(request, f"Deleted the preset “{saved}”.")
    return redirect("presets")


@require_safe
def export(request: Request, preset_id: int) -> HttpResponse:
    saved = get_object_or_404(SavedPreset, pk=preset_id)
    return download_env(envfile.write(saved.preset, [f"Chaintune preset: {saved}"]))
