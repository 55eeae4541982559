"""The operator's .env holds API keys. It is read in memory, and is never stored or logged."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from dashboard.state.page import Page
from dashboard.state.uploads import back_with, refuse_file, uploaded
from dashboard.web.responses import HtmxRequest, download, download_env, notify, refuse_values
from summarizer import limits, units
from summarizer.advice import files
from summarizer.deployment import envfile
from summarizer.deployment.files import after_env
from summarizer.deployment.servers import SERVERS
from summarizer.errors import InputError
from summarizer.pentagi.settings import BY_NAME, VARIABLES

_PREVIEW = "workbench/dialogs.html#export-preview"
_PATCH_REVIEW = "workbench/dialogs.html#patch-review"


@require_safe
def export_env(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id, many="all" in request.GET)
    try:
        page.query.checked()
    except InputError as error:
        if request.htmx:
            return render(request, _PREVIEW, {"error": error})
        return refuse_values(request, page.flow, error, "Nothing was exported.")
    text = files.env_text(page.analysis)
    if not request.htmx:
        return download_env(text)
    context = {
        "flow": page.flow,
        "state": page.links.query(flow=None),
        "text": text,
        "new_config": files.offered_config(page.analysis),
        "file_limit": limits.ENV_FILE,
    }
    return render(request, _PREVIEW, context)


@require_POST
def import_env(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    try:
        found = envfile.read(uploaded(request, "env", "a .env file"))
        if not (found.found or found.server):
            raise InputError("\n".join(found.warnings))
    except InputError as error:
        return refuse_file(request, page, "The .env", error)
    notify(request, messages.WARNING, [*map(units.sentence, found.warnings)])
    scenario = after_env(page.scenario, found)
    undone = [
        f"{each.name}={each.spell(page.scenario.preset[each])}"
        for each in page.scenario.preset.changes_from(found.preset)
        if not found.found
    ]
    if undone:
        messages.warning(request, f"That undoes your {units.listed(undone)}. Go back to keep them.")
    said = [
        f"The file names {found.found} of the {len(VARIABLES)} variables. Any that it leaves out "
        "or blank are at their defaults.",
        f"Its model is {found.model}." if found.model else "",
        f"Its server counts as {SERVERS[found.server].label}." if found.server else "",
        f"It points to {found.config_path}: import that YAML too." if found.config_path else "",
        "The file was not kept.",
    ]
    notify(request, messages.SUCCESS, [" ".join(filter(None, said))])
    return redirect(back_with(page, scenario, replaced=BY_NAME))


@require_POST
def patch_env(request: HtmxRequest, flow_id: int) -> HttpResponse:
    """Through htmx it tells what would change. The form then sends the file again, to download."""
    page = Page.of(request, flow_id)
    try:
        preset = page.query.checked().scenario.preset
        patch = envfile.patch(uploaded(request, "env", "a .env file"), preset)
    except InputError as error:
        if request.htmx:
            return render(request, _PATCH_REVIEW, {"error": units.sentence(error)})
        return refuse_file(request, page, "The .env", error)
    if request.htmx:
        warnings = map(units.sentence, patch.warnings)
        return render(request, _PATCH_REVIEW, {"changes": patch.changes, "warnings": warnings})
    return download(patch.content, "patched.env", "application/octet-stream")
