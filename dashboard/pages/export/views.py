"""The files for the values in the query string. Each is made from a replay of just those."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from dashboard.pages.export.report import report_html
from dashboard.state.acting import on_checked_values
from dashboard.state.page import Page
from dashboard.state.uploads import read_either
from dashboard.web.responses import HtmxRequest, download
from summarizer import units
from summarizer.advice.as_markdown import handover_markdown
from summarizer.advice.deploy import CONFIG_NAME, ENV_NAME, Deploy
from summarizer.advice.handover import SYNTHETIC, Handover
from summarizer.deployment import envfile, provider_config
from summarizer.errors import InputError

_exporting = on_checked_values("Nothing was exported.", "parts/deploy.html#review")


@require_safe
@_exporting
def export_env(request: HtmxRequest, page: Page) -> HttpResponse:
    """Through htmx, it gives the steps that go with it."""
    deploy = Deploy.remembering(page.analysis)
    if request.htmx:
        context = {"deploy": deploy, "flow": page.flow, "files": page.links.query(flow=None)}
        return render(request, "parts/deploy.html", context)
    return download(deploy.env(SYNTHETIC if page.flow.is_synthetic else ""), ENV_NAME)


@require_safe
@_exporting
def export_config(request: HtmxRequest, page: Page) -> HttpResponse:
    deploy = Deploy.remembering(page.analysis)
    if not deploy.max_tokens:
        raise InputError("no max_tokens is set. Type one, or get a recommendation")
    return download(deploy.any_config(), CONFIG_NAME)


@require_POST
@_exporting
def patch(request: HtmxRequest, page: Page) -> HttpResponse:
    """Through htmx it lists what would change. The form then sends the file again, to download."""
    if "file" not in request.FILES:
        raise InputError("choose your .env or your YAML")
    data, found = read_either(request.FILES.getlist("file")[0], may_be_bare=True)
    changes: list[str]
    if isinstance(found, envfile.EnvFile):
        deploy = Deploy.remembering(page.analysis)
        content, changes, _ = envfile.patch(data, page.analysis.scenario.preset, deploy.pointing)
        name = "patched.env"
    else:
        content, name = Deploy(page.analysis, data).any_config(), CONFIG_NAME
        changes = [*map(str, provider_config.changes(data, content))]
    if not request.htmx:
        return download(content, name, "application/octet-stream")
    context = {"changes": changes, "name": name, "warnings": map(units.sentence, found.warnings)}
    return render(request, "parts/deploy.html#review", context)


@require_safe
@_exporting
def export_report(request: HtmxRequest, page: Page) -> HttpResponse:
    return download(report_html(_handover(page)), "chaintune-report.html", "text/html")


@require_safe
@_exporting
def export_markdown(request: HtmxRequest, page: Page) -> HttpResponse:
    return download(handover_markdown(_handover(page)), "chaintune-report.md", "text/markdown")


def _handover(page: Page) -> Handover:
    return Handover.of(page.flows, page.scenario, {f.pk for f in page.rows if f.is_synthetic})
