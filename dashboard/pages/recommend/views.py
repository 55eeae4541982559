from dataclasses import replace

from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from dashboard.charts.tradeoff import tradeoff_chart
from dashboard.jobs import search
from dashboard.jobs.search import current_pick
from dashboard.jobs.snapshot import stored_snapshot
from dashboard.models import Flow, Job
from dashboard.pages.recommend.searches import earlier_searches, target_of
from dashboard.state import breakdown, presets
from dashboard.state.header import flow_context
from dashboard.state.models import ModelPicker
from dashboard.state.page import Page
from dashboard.state.picks import pick_cards
from dashboard.state.uploads import download_config, hand_back, review_error, uploaded
from dashboard.web.responses import HtmxRequest, download_env, refuse_pick
from summarizer import limits, units
from summarizer.advice import files
from summarizer.advice.recommendation import Outcome
from summarizer.analysis.report import Report
from summarizer.deployment.scenario import Scenario
from summarizer.errors import InputError
from summarizer.pentagi.settings import DEFAULT_PRESET

_OTHER_FLOWS_LISTED = 200


@require_http_methods(["GET", "HEAD", "POST"])
def start_search(request: HtmxRequest, flow_id: int) -> HttpResponse:
    flow = get_object_or_404(Flow, pk=flow_id)
    is_post = request.method == "POST"
    page = Page(flow, request.POST if is_post else request.GET, many=True)
    error = _obstacle(page) if is_post else page.query.errors.get("flow", "")
    as_it_ran = presets.as_it_ran(page.flows)
    if is_post and not error:
        if as_it_ran and request.POST.get("start") == "ran":
            query = page.links.under(replace(page.scenario, preset=as_it_ran[0].preset)).query()
            page = Page(flow, QueryDict(query), many=True)
        return redirect(search.start(page))
    others = Flow.objects.exclude(source=Flow.Source.BUILT_IN).exclude(
        pk__in=[f.pk for f in page.rows]
    )
    context = flow_context(page, "recommend") | {
        "others": others.order_by("-updated").only("name", "model")[:_OTHER_FLOWS_LISTED],
        "limit": limits.FLOWS,
        "error": error,
        "baseline": _name_of(page, page.scenario),
        "offers_as_it_ran": as_it_ran and as_it_ran[0].preset != page.scenario.preset,
        "is_edited": page.scenario.preset != DEFAULT_PRESET,
        "kept_fields": _kept_fields(page),
        "searches": earlier_searches(flow),
    }
    return render(request, "recommend.html", context)


def _obstacle(page: Page) -> str:
    if page.query.errors:
        return page.query.errors.get(
            "flow", f"Mend {units.listed(page.query.faulty_labels)} first."
        )
    if {flow.pk for flow in page.rows}.isdisjoint(page.query.flow_ids):
        return "Choose at least one flow."
    if missing := page.analysis.unjudged and page.analysis.missing_windows:
        return f"No window is known for {units.listed(missing)}. Choose a model, or type a window."
    if page.analysis.unjudged:
        return "Choose a model whose window is known, or type a window."
    return ""


def _kept_fields(page: Page) -> list[tuple[str, str]]:
    """A bad value is kept as it was typed, so that no search runs on its default."""
    query = page.query
    shown = ("flow", *ModelPicker(query).field_names)
    faulty = [(name, query.given.get(name, "")) for name in query.errors if name not in shown]
    return page.links.hidden_fields(*shown) + faulty


def _name_of(page: Page, scenario: Scenario) -> str:
    named = presets.in_use([*presets.as_it_ran(page.flows), *presets.offered([])], scenario)
    return f"“{named.name}”" if named else "the workbench's settings"


def show_result(request: HtmxRequest, job: Job, page: Page) -> HttpResponse:
    found, now = search.recommendation(job), search.as_searched(job, page)
    scenario = found.picks[0].applied_to(now.scenario)
    picked, links = now.under(scenario), page.links.under(scenario)
    snapshot = stored_snapshot(job)

    def link(outcome: Outcome) -> str:
        return page.links.under(outcome.applied_to(now.scenario)).to()

    context = flow_context(page, "recommend") | {
        "job": job,
        "found": found,
        "warning": found.warning.partition(". "),
        "target": now.target if snapshot else target_of(job),
        "flow_names": [f.name for f in snapshot.flows] if snapshot else [f.name for f in page.rows],
        "changes": search.outdated_by(job, page),
        "again": [
            *(
                (name, value)
                for name, values in page.query.given.lists()
                for value in values
                if name != "flow"
            ),
            *(("flow", flow.pk) for flow in page.rows),
        ],
        "baseline": _name_of(page, now.scenario),
        "report": Report(picked),
        "picks": pick_cards(found, now, page.links),
        "file_limit": limits.PROVIDER_CONFIG,
        "misfits": breakdown.misfits(picked, links),
        "breakdowns": breakdown.breakdowns(picked, now, links),
        "figures": {"tradeoff": tradeoff_chart(found, link)},
    }
    return render(request, "recommendation.html", context)


@require_safe
def export_pick(request: HtmxRequest, job_id: int, pick: int) -> HttpResponse:
    """Its comments hold for all the flows that were searched."""
    try:
        found, outcome, now = current_pick(job_id, pick)
    except InputError as error:
        return refuse_pick(request, job_id, error)
    picked = now.under(outcome.applied_to(now.scenario))
    return download_env(files.pick_env_text(found, outcome, picked))


@require_http_methods(["GET", "HEAD", "POST"])
def export_picks_config(request: HtmxRequest, job_id: int, pick: int) -> HttpResponse:
    """A new file; or, given the operator's own, that file with the pick's max_tokens."""
    try:
        _, outcome, now = current_pick(job_id, pick)
        picked = now.under(outcome.applied_to(now.scenario))
        if request.method != "POST":
            return download_config(files.new_config(picked).content)
        own = uploaded(request, "config", "a file")
        return hand_back(request, files.patched_config(picked, own, searched=now))
    except InputError as error:
        return review_error(request, error) if request.htmx else refuse_pick(request, job_id, error)
