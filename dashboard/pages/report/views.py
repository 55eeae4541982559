from django.http import HttpResponse
from django.views.decorators.http import require_safe

from dashboard.jobs import search
from dashboard.jobs.search import current_pick
from dashboard.models import Flow, Job
from dashboard.pages.report.contents import Handover, Side
from dashboard.pages.report.file import report_html
from dashboard.state import presets
from dashboard.state.models import beside
from dashboard.state.page import Page
from dashboard.web.fields import whole_number
from dashboard.web.responses import HtmxRequest, download, refuse_pick, refuse_values
from summarizer import units
from summarizer.deployment.scenario import Scenario
from summarizer.errors import InputError

_SYNTHETIC = (Flow.Source.SAMPLE, Flow.Source.BUILT_IN)
_NOTHING_FITS = "The search found no settings that make every call fit, with room for its answer."


@require_safe
def export_report(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id, many=bool(request.GET.get("flow")))
    try:
        page.query.checked()
    except InputError as error:
        tab = "compare" if page.many else "workbench"
        return refuse_values(request, page.flow, error, "Nothing was exported.", tab)
    base, *_ = *presets.as_it_ran(page.flows), *presets.built_in()
    old = Side(base.name, base.applied_to(page.scenario))
    remarks = []
    if page.run and page.run_result:
        remarks.append(f"One chain has real summaries, by {page.run.options['summarizer']}.")
    return _download(page, old, _named(page, page.scenario, "Edited settings"), remarks)


@require_safe
def export_picks_report(request: HtmxRequest, job_id: int, pick: int) -> HttpResponse:
    """The search's stored sentences name flows and tools, so only the pick's note is taken."""
    try:
        found, outcome, now = current_pick(job_id, pick)
    except InputError as error:
        return refuse_pick(request, job_id, error)
    page, scenario = search.page_of(Job.objects.get(pk=job_id)), now.scenario
    remark = _NOTHING_FITS if found.warning else ""
    origin = (
        f"It is one of the picks of a search over {units.counted(found.trials, 'setting')}, which "
        f"also tried longer runs of these flows. {outcome.note}"
    )
    new = Side(outcome.name, outcome.applied_to(scenario), origin if found.trials else "")
    return _download(page, _named(page, scenario, "What the search began with"), new, [remark])


def _named(page: Page, scenario: Scenario, otherwise: str) -> Side:
    offered = [*presets.as_it_ran(page.flows), *presets.offered([])]
    named = presets.in_use(offered, scenario, page.query.given.get("preset", ""))
    return Side(named.name if named else otherwise, scenario)


def _download(page: Page, old: Side, new: Side, remarks: list[str]) -> HttpResponse:
    handover = Handover(
        page.flows,
        old,
        new,
        beside(page.query, new.scenario),
        synthetic={flow.pk for flow in page.rows if flow.source in _SYNTHETIC},
        remarks=remarks,
        chain_id=whole_number(page.query.given.get("chain")),
        playback=page.playback,
    )
    return download(report_html(handover), "chaintune-report.html", "text/html")
