from django.db import transaction
from django.db.models import Count, Sum
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from dashboard.forms.pages import AgentForm
from dashboard.models import Flow
from dashboard.storage.importing import import_flows
from dashboard.views.import_notices import report_import
from dashboard.views.shared import Request, go_to
from summarizer import limits
from summarizer.builtin import sample
from summarizer.catalogue import AGENTS, DEFAULT_AGENT
from summarizer.errors import InputError
from summarizer.rebuild.files import read_files

EXPORT_COMMAND = (
    "docker exec pgvector psql -U postgres -d pentagidb -At "
    '-c "select row_to_json(m) from msgchains m order by id" > msgchains.jsonl'
)


@require_safe
def show_home(request: Request) -> HttpResponse:
    return _page(request)


@require_POST
def upload(request: Request) -> HttpResponse:
    files = request.FILES.getlist("files")
    form = AgentForm(request.POST)
    agent = form.cleaned_data["agent"] if form.is_valid() else None
    try:
        if not files:
            raise InputError("Choose a file that has something in it.")
        recordings = read_files((file.name or "upload", file) for file in files)
    except InputError as error:
        return _page(request, str(error))
    imports = import_flows(recordings, Flow.Source.FILE, agent)
    report_import(request, imports)
    return go_to(
        request, imports[0].flow.get_absolute_url() if len(imports) == 1 else reverse("home")
    )


@require_POST
@transaction.atomic
def load_sample(request: Request) -> HttpResponse:
    (imported,) = import_flows([sample.sample_flow()], Flow.Source.SAMPLE)
    Flow.objects.filter(pk=imported.flow.pk).update(window=sample.WINDOW)
    return redirect(imported.flow)


def _page(request: Request, error: str = "") -> HttpResponse:
    flows = Flow.objects.order_by("-updated").annotate(
        chain_count=Count("chains"),
        turns=Sum("chains__turns", default=0),
        size=Sum("chains__size", default=0),
    )
    context = {
        "flows": flows,
        "error": error,
        "agents": AGENTS,
        "default_agent": DEFAULT_AGENT,
        "limit": limits.UPLOAD,
        "export_command": EXPORT_COMMAND,
    }
    template = "home.html#upload-error" if request.htmx else "home.html"
    return render(request, template, context, status=422 if error else 200)
