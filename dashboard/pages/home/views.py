"""The views of the home page: the list, uploads and deleting."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from dashboard.installing import proposals
from dashboard.installing.offers import offer_of
from dashboard.installing.uploads import Upload, is_named_as_own_file, is_own_file
from dashboard.models import Flow
from dashboard.pages.home.list import FlowList
from dashboard.pages.home.list_query import ListQuery
from dashboard.parts.import_notices import report_import
from dashboard.state import presets
from dashboard.state.links import Links
from dashboard.state.picker import ModelPicker
from dashboard.state.query import read_flow_ids, spelled_ids
from dashboard.storage import installations
from dashboard.storage.built_in import stored_built_in
from dashboard.storage.importing import import_flows
from dashboard.storage.installations import CurrentInstallation
from dashboard.web.responses import HtmxRequest, go_to, notify
from summarizer import limits
from summarizer.deployment.deployment import BLANK
from summarizer.errors import InputError
from summarizer.flows.recordings import FlowRecording
from summarizer.intake.backups.commands import BACKUP_COMMAND, HOW_TO_DUMP_LESS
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
    """Lead an operator who has no flow to a recommendation on the built-in flows."""
    url = reverse("recommend", args=[stored_built_in().pk])
    return redirect(f"{url}?{request.GET.urlencode(safe='/,')}".rstrip("?"))


@require_safe
def open_selection(request: HtmxRequest) -> HttpResponse:
    """Compare or Recommend, on the flows that are ticked, and for the installation."""
    errors: dict[str, str] = {}
    flow_ids = read_flow_ids(request.GET.getlist("flow"), errors)
    first = Flow.objects.filter(pk__in=flow_ids).order_by("pk").only("pk").first()
    if not first:
        messages.error(request, errors.get("flow", "Tick at least one flow."))
        return redirect(ListQuery(request).link())
    links = Links(first.pk, {"flow": spelled_ids(flow_ids), "preset": presets.INSTALLED})
    return redirect(links.to("recommend" if request.GET.get("to") == "recommend" else "compare"))


@require_POST
def upload(request: HtmxRequest) -> HttpResponse:
    """Import flows. A .env or a YAML among the files goes to the installation."""
    files = request.FILES.getlist("files")
    # A form that is not valid would keep this frame, and so the files' text, in a cycle.
    agent = request.POST["agent"] if request.POST.get("agent") in AGENTS else None
    left_out: list[str] = []
    try:
        if not files:
            raise InputError("Choose a file that has something in it.")
        recordings, own_files = _sorted_out(files, left_out)
        if own_files:  # a fault in these is told before anything is imported
            proposals.from_files(BLANK, own_files)
    except InputError as error:
        return _refuse_upload(request, error)
    imports = import_flows(recordings, Flow.Source.FILE, agent) if recordings else []
    report_import(request, imports)
    notify(request, messages.INFO, left_out)
    back = imports[0].flow.get_absolute_url() if len(imports) == 1 else reverse("home")
    if not own_files:
        return go_to(request, back)
    current = (
        installations.current_of(imports[-1].flow) if imports else _newest_flows_installation()
    )
    proposal = proposals.from_files(current.deployment or current.stated, own_files)
    return proposals.propose(
        request, current, proposal, back if imports else reverse("installation")
    )


def _sorted_out(
    files: list[Upload], left_out: list[str]
) -> tuple[list[FlowRecording], list[Upload]]:
    """Read the flows, and set the operator's own files aside.

    Those are known by their names, or else by being all that there is, and being no flows.
    """
    own_files = [file for file in files if is_named_as_own_file(file)]
    others = [file for file in files if file not in own_files]
    try:
        named = ((file.name or "upload", file) for file in others)
        return read_files(named, left_out.append) if others else [], own_files
    except InputError:
        if not all(map(is_own_file, others)):
            raise
    return [], files


@require_POST
@transaction.atomic
def load_sample(request: HtmxRequest) -> HttpResponse:
    (imported,) = import_flows([sample.sample_flow()], Flow.Source.SAMPLE)
    if imported.flow.window != sample.WINDOW:
        imported.flow.window = sample.WINDOW
        imported.flow.touch("window")
    return redirect(imported.flow)


def _newest_flow() -> Flow | None:
    return Flow.objects.exclude(source=Flow.Source.BUILT_IN).order_by("-pk").first()


def _newest_flows_installation() -> CurrentInstallation:
    newest = _newest_flow()
    return (
        installations.current_of(newest)
        if newest
        else CurrentInstallation(installations.every()[0])
    )


def _home_context(flows: FlowList) -> dict[str, object]:
    newest, current = _newest_flow(), _newest_flows_installation()
    run = current.newest_run if current.row.is_stated else None
    return {
        "flows": flows,
        "picker": ModelPicker({}, current.stated, {}),
        "installation": current,
        "newest": newest,
        "in_force": newest and current.in_force_in(newest),
        "offer": run and offer_of(run, current),
        "agents": AGENTS,
        "default_agent": DEFAULT_AGENT,
        "limit": limits.UPLOAD,
        "how_to_dump": HOW_TO_DUMP_LESS,
        "backup_command": BACKUP_COMMAND,
    }


def _refuse_upload(request: HtmxRequest, error: InputError) -> HttpResponse:
    if request.htmx:
        return render(request, "home.html#upload-error", {"error": error}, status=422)
    context = _home_context(FlowList(ListQuery(request))) | {"error": error}
    return render(request, "home.html", context, status=422)
