"""The files for the values in the query string. Each is made from a replay of just those."""

from dataclasses import replace

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST, require_safe

from dashboard.installing.uploads import read_either
from dashboard.jobs import search
from dashboard.models import Flow, Job, Message
from dashboard.pages.export.report import report_html
from dashboard.parts.change_list import ChangeList
from dashboard.state import presets
from dashboard.state.checked_values import on_checked_values
from dashboard.state.page import Page
from dashboard.storage.loading import load_flow
from dashboard.storage.messages import read_outline
from dashboard.storage.traces.traced_flows import catch_up
from dashboard.web.fields import whole_number
from dashboard.web.responses import HtmxRequest, download
from summarizer import units
from summarizer.advice.as_markdown import handover_markdown
from summarizer.advice.deploy import CONFIG_NAME, ENV_NAME, Deploy
from summarizer.advice.files import patched_config
from summarizer.advice.handover import SYNTHETIC, Handover
from summarizer.deployment import envfile, provider_config
from summarizer.deployment.applying import apply
from summarizer.deployment.differences import diff
from summarizer.deployment.files import changes_of_files
from summarizer.errors import InputError
from summarizer.intake.stripped.writing import stripped_file
from summarizer.pentagi.settings import BY_NAME

# What is deployed starts from the installation, whatever the page that leads here started from.
_exporting = on_checked_values(
    "Nothing was exported.", "parts/deploy.html#review", base=presets.INSTALLED
)


@require_safe
@_exporting
def export_env(request: HtmxRequest, page: Page) -> HttpResponse:
    """Give the .env. Through htmx, give the table of changes and the steps that go with it."""
    handover = page.handover
    if request.htmx:
        context = {
            "page": page,
            "flow": page.flow,
            "handover": handover,
            "change_list": ChangeList(page, "workbench"),
            "files": page.links.query(flow=None),
            "on_its_base": page.links.to(base=page.query.base),
            "differs_from_the_run": _differs_from_the_run(page),
        }
        return render(request, "parts/export.html", context)
    return download(handover.deploy.env(SYNTHETIC if page.flow.is_synthetic else ""), ENV_NAME)


def _differs_from_the_run(page: Page) -> bool:
    """Tell whether the workbench, which opens as the flow ran, showed another deployment."""
    if page.query.names_its_base:
        return False
    as_it_ran = replace(page.scenario, base=None).deployment_of(page.flows[0])
    return bool(diff(as_it_ran, page.analysis.scenario.deployment))


@require_safe
@_exporting
def export_config(request: HtmxRequest, page: Page) -> HttpResponse:
    deploy = page.handover.deploy
    if not (deploy.own or deploy.slot_values):
        raise InputError("no model or max_tokens changes. Type one, or get a recommendation")
    return download(deploy.any_config(), CONFIG_NAME)


@require_POST
@_exporting
def patch(request: HtmxRequest, page: Page) -> HttpResponse:
    """Patch the operator's own .env or YAML.

    Through htmx, it only lists what would change. The form then sends the file again, to download
    it.
    """
    if "file" not in request.FILES:
        raise InputError("choose your .env or your YAML")
    data, found = read_either(request.FILES.getlist("file")[0], may_be_bare=True)
    deploy = page.handover.deploy
    changes: list[str]
    if isinstance(found, envfile.EnvFile):
        content, changes, _ = deploy.patched_env(data, found)
        name = "patched.env"
    else:
        content, name = patched_config(data, deploy.installed, deploy.judged), CONFIG_NAME
        changes = [*map(str, provider_config.changes(data, content))]
    if not request.htmx:
        return download(content, name, "application/octet-stream")
    warnings = [*map(units.sentence, found.warnings), *_not_the_installations(deploy, found)]
    context = {"changes": changes, "name": name, "warnings": warnings}
    return render(request, "parts/deploy.html#review", context)


def _not_the_installations(
    deploy: Deploy, found: envfile.EnvFile | provider_config.ProviderConfig
) -> list[str]:
    """Warn that a patch changes more than the table lists, if the file is not what is installed."""
    env, config = (found, None) if isinstance(found, envfile.EnvFile) else (None, found)
    as_read = apply(deploy.installed, changes_of_files(env, config))
    kinds = ("model", "max_tokens", *BY_NAME)
    labels = [row.label for row in diff(deploy.installed, as_read) if row.kind in kinds]
    if not labels:
        return []
    return [
        f"This file differs from your installation in {units.listed(labels)}. It gets the values "
        "that were judged, so it may change in more than the table lists. If it is what you run, "
        "drop it on the Installation page first."
    ]


@require_safe
@_exporting
def export_report(request: HtmxRequest, page: Page) -> HttpResponse:
    return download(report_html(_handover(page)), "chaintune-report.html", "text/html")


@require_safe
@_exporting
def export_markdown(request: HtmxRequest, page: Page) -> HttpResponse:
    return download(handover_markdown(_handover(page)), "chaintune-report.md", "text/markdown")


def _handover(page: Page) -> Handover:
    synthetic = {flow.pk for flow in page.rows if flow.is_synthetic}
    job_id = whole_number(page.query.given.get("search")) or 0
    job = page.flow.jobs.filter(pk=job_id, kind=Job.Kind.SEARCH, state=Job.State.DONE).first()
    options = search.recommendation(job).options if job else []
    return Handover.for_others(page.flows, page.installed, page.scenario, synthetic, options)


@require_safe
def export_stripped(request: HtmxRequest, flow_id: int) -> HttpResponse:
    flow = load_flow(catch_up(get_object_or_404(Flow, pk=flow_id)))
    outlines = []
    for chain in flow.chains:
        rows = Message.objects.filter(chain=chain.id, position__lt=chain.history.length)
        stored = rows.order_by("position").values_list("outline", flat=True)
        outlines.append([*map(read_outline, stored)])
    return download(stripped_file([(flow, outlines)]), "flows.json", "application/json")
