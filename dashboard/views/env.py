"""The operator's .env holds API keys. It is read in memory, and is never stored or logged."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from dashboard.state import State
from dashboard.views.shared import Request, download, download_env, notify
from summarizer import envfile, units
from summarizer.analysis.verdict import env_comments
from summarizer.errors import InputError
from summarizer.settings import VARIABLES

_PATCH_REVIEW = "workbench/dialogs.html#patch-review"


@require_safe
def export_env(request: Request, flow_id: int) -> HttpResponse:
    state = State.of(request, flow_id)
    if state.form.errors:
        messages.error(request, "Mend the marked value first. Nothing was exported.")
        return redirect(f"{state.flow.get_absolute_url()}?{request.GET.urlencode()}")
    text = envfile.write(state.scenario.preset, env_comments(state.result))
    if request.htmx:
        return render(request, "workbench/dialogs.html#env-text", {"text": text})
    return download_env(text)


@require_POST
def import_env(request: Request, flow_id: int) -> HttpResponse:
    state = State.of(request, flow_id)
    try:
        found = envfile.read(_uploaded(request))
    except InputError as error:
        return _refuse(request, state, error)
    notify(request, messages.WARNING, [units.sentence(each) for each in found.warnings])
    if found.found:
        messages.success(
            request,
            f"The file names {found.found} of the {len(VARIABLES)} variables. Any that it leaves "
            "out or blank are at their defaults. The file was not kept.",
        )
    return redirect(state.link(preset=found.preset))


@require_POST
def patch_env(request: Request, flow_id: int) -> HttpResponse:
    """Through htmx it tells what would change. The form then sends the file again, to download."""
    state = State.of(request, flow_id)
    try:
        patch = envfile.patch(_uploaded(request), state.checked().scenario.preset)
    except InputError as error:
        if request.htmx:
            return render(request, _PATCH_REVIEW, {"error": units.sentence(error)})
        return _refuse(request, state, error)
    if request.htmx:
        warnings = map(units.sentence, patch.warnings)
        return render(request, _PATCH_REVIEW, {"changes": patch.changes, "warnings": warnings})
    return download(patch.content, "patched.env", "application/octet-stream")


def _uploaded(request: Request) -> bytes:
    if "env" not in request.FILES:
        raise InputError("choose a .env file")
    data: bytes = request.FILES.getlist("env")[0].read()
    return data


def _refuse(request: Request, state: State, error: InputError) -> HttpResponse:
    first, *others = map(units.sentence, str(error).splitlines())
    notify(request, messages.ERROR, [f"The .env was not used. {first}", *others])
    return redirect(state.link())
