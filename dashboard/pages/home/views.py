from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from dashboard.models import Flow
from dashboard.pages.home.list import FlowList
from dashboard.pages.home.list_query import ListQuery
from dashboard.state import presets
from dashboard.state.import_notices import report_import
from dashboard.state.links import Links
from dashboard.state.picker import ModelPicker
from dashboard.state.query import PageQuery
from dashboard.storage import installations
from dashboard.storage.built_in import stored_built_in
from dashboard.storage.importing import import_flows
from dashboard.web.responses import HtmxRequest, go_to, notify
from summarizer import limits
from summarizer.deployment.installation import Installation
from summarizer.deployment.scenario import Scenario
from summarizer.errors import InputError
from summarizer.intake.backups.commands import BACKUP_COMMAND, HOW_TO_DUMP
from summarizer.intake.builtin import sample
from summarizer.intake.files import read_files
from summarizer.pentagi.catalogue import AGENTS, DEFAULT_AGENT


@require_safe
def show_home(request: HtmxRequest) -> HttpResponse:
    flows = FlowList(ListQuery(request), is_patient="wait" in request.GET)
    if request.htmx:
        return render(request, "home/list.html#table", {"flows": flows})
    return render(request, "home.html", _home_context(flows))


@require_safe
def start(request: HtmxRequest) -> HttpResponse:
    """The first answer, for an operator who has no flow."""
    url = reverse("recommend", args=[stored_built_in().pk])
    return redirect(f"{url}?{request.GET.urlencode(safe='/,')}".rstrip("?"))


@require_safe
def open_selection(request: HtmxRequest) -> HttpResponse:
    """Compare or Recommend, on the flows that are ticked, and for the installation."""
    chosen = PageQuery.parse(request.GET, Installation())
    first = Flow.objects.filter(pk__in=chosen.flow_ids).order_by("pk").only("pk").first()
    if not first:
        messages.error(request, chosen.errors.get("flow", "Tick at least one flow."))
        return redirect(ListQuery(request).link())
    links = Links(first.pk, {"flow": chosen.params["flow"], "preset": presets.INSTALLED_KEY})
    return redirect(links.to("recommend" if request.GET.get("to") == "recommend" else "compare"))


@require_POST
def upload(request: HtmxRequest) -> HttpResponse:
    files = request.FILES.getlist("files")
    # A form that is not valid would keep this frame, and so the files' text, in a cycle.
    agent = request.POST["agent"] if request.POST.get("agent") in AGENTS else None
    left_out: list[str] = []
    try:
        if not files:
            raise InputError("Choose a file that has something in it.")
        recordings = read_files(((file.name or "upload", file) for file in files), left_out.append)
    except InputError as error:
        return _refuse_upload(request, error)
    imports = import_flows(recordings, Flow.Source.FILE, agent)
    installations.fill_blanks(installations.of(imports[-1].flow))
    report_import(request, imports)
    notify(request, messages.INFO, left_out)
    return go_to(
        request, imports[0].flow.get_absolute_url() if len(imports) == 1 else reverse("home")
    )


@require_POST
@transaction.atomic
def load_sample(request: HtmxRequest) -> HttpResponse:
    (imported,) = import_flows([sample.sample_flow()], Flow.Source.SAMPLE)
    if imported.flow.window != sample.WINDOW:
        imported.flow.window = sample.WINDOW
        imported.flow.touch("window")
    return redirect(imported.flow)


def _home_context(flows: FlowList) -> dict[str, object]:
    newest = Flow.objects.exclude(source=Flow.Source.BUILT_IN).order_by("-pk").first()
    its = installations.of(newest) if newest else installations.every()[0]
    return {
        "flows": flows,
        "picker": ModelPicker({}, Scenario(installation=its.known), {}),
        "installation": its,
        "newest": newest,
        "in_force": newest and installations.is_deployed_in(newest, its),
        "agents": AGENTS,
        "default_agent": DEFAULT_AGENT,
        "limit": limits.UPLOAD,
        "how_to_dump": HOW_TO_DUMP,
        "backup_command": BACKUP_COMMAND,
    }


def _refuse_upload(request: HtmxRequest, error: InputError) -> HttpResponse:
    if request.htmx:
        return render(request, "home.html#upload-error", {"error": error}, status=422)
    context = _home_context(FlowList(ListQuery(request))) | {"error": error}
    return render(request, "home.html", context, status=422)
