from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from dashboard.models import Flow
from dashboard.pages.home.deployment_form import last_release, remember_release
from dashboard.pages.home.list import FlowList
from dashboard.pages.home.list_query import ListQuery
from dashboard.state.import_notices import report_import
from dashboard.state.links import Links
from dashboard.state.models import ModelPicker
from dashboard.state.query import PageQuery
from dashboard.storage.importing import import_flows
from dashboard.web.forms import AgentForm
from dashboard.web.responses import HtmxRequest, go_to, notify
from summarizer import limits
from summarizer.errors import InputError
from summarizer.intake.builtin import sample
from summarizer.intake.files import read_files
from summarizer.intake.rows.dumps import HOW_TO_DUMP
from summarizer.pentagi.catalogue import AGENTS, DEFAULT_AGENT

EXPORT_COMMAND = (
    "docker exec pgvector psql -U postgres -d pentagidb -At "
    '-c "select row_to_json(m) from msgchains m order by id" > msgchains.jsonl'
)


@require_safe
def show_home(request: HtmxRequest) -> HttpResponse:
    flows = FlowList(ListQuery(request), is_patient="wait" in request.GET)
    if request.htmx:
        response = render(request, "home/list.html#update", _list_context(flows))
    else:
        response = render(request, "home.html", home_context(flows))
    return remember_release(response, request.GET)


@require_safe
def open_selection(request: HtmxRequest) -> HttpResponse:
    """Compare or Recommend, on the flows that are ticked."""
    asked, chosen = ListQuery(request), PageQuery.parse(request.GET)
    first = Flow.objects.filter(pk__in=chosen.flow_ids).order_by("pk").only("pk").first()
    if asked.errors or not first:
        problem = chosen.errors.get("flow", "Tick at least one flow.")
        messages.error(request, next(iter(asked.errors), problem))
        return redirect(asked.link())
    links = Links(first.pk, {"flow": chosen.params["flow"]}).under(asked.scenario)
    tab = "recommend" if request.GET.get("to") == "recommend" else "compare"
    return remember_release(redirect(links.to(tab)), request.GET)


@require_POST
def upload(request: HtmxRequest) -> HttpResponse:
    files = request.FILES.getlist("files")
    form = AgentForm(request.POST)
    agent = form.cleaned_data["agent"] if form.is_valid() else None
    left_out: list[str] = []
    try:
        if not files:
            raise InputError("Choose a file that has something in it.")
        recordings = read_files(((file.name or "upload", file) for file in files), left_out.append)
    except InputError as error:
        return _refuse_upload(request, error)
    imports = import_flows(recordings, Flow.Source.FILE, agent)
    report_import(request, imports)
    notify(request, messages.INFO, left_out)
    return go_to(request, _link(request, imports[0].flow) if len(imports) == 1 else reverse("home"))


@require_POST
@transaction.atomic
def load_sample(request: HtmxRequest) -> HttpResponse:
    (imported,) = import_flows([sample.sample_flow()], Flow.Source.SAMPLE)
    if imported.flow.window != sample.WINDOW:
        imported.flow.window = sample.WINDOW
        imported.flow.touch("window")
    return redirect(_link(request, imported.flow))


def home_context(flows: FlowList) -> dict[str, object]:
    return _list_context(flows) | {
        "picker": ModelPicker(PageQuery.parse(QueryDict())),
        "typed": {"pentagi": flows.query.typed["pentagi"]},
        "env_limit": limits.ENV_FILE,
        "config_limit": limits.PROVIDER_CONFIG,
        "agents": AGENTS,
        "default_agent": DEFAULT_AGENT,
        "limit": limits.UPLOAD,
        "how_to_dump": HOW_TO_DUMP,
        "export_command": EXPORT_COMMAND,
    }


def _list_context(flows: FlowList) -> dict[str, object]:
    return {"flows": flows, "asked": flows.query, "flow_limit": limits.FLOWS}


def _link(request: HtmxRequest, flow: Flow) -> str:
    return Links(flow.pk, {}).to(pentagi=last_release(request) or None)


def _refuse_upload(request: HtmxRequest, error: InputError) -> HttpResponse:
    if request.htmx:
        return render(request, "home.html#upload-error", {"error": error}, status=422)
    context = home_context(FlowList(ListQuery(request))) | {"error": error}
    return render(request, "home.html", context, status=422)
