from dataclasses import replace
from typing import Any

from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from dashboard.charts.tradeoff import tradeoff_chart
from dashboard.comparison import cell
from dashboard.jobs import lifecycle, search
from dashboard.models import Flow, Job
from dashboard.state import State
from dashboard.templatetags.formats import number
from dashboard.views.shared import Request, download_env, flow_context
from summarizer import envfile, units
from summarizer.analysis.measures import evaluate
from summarizer.analysis.recommend import Outcome
from summarizer.analysis.verdict import env_comments, lower_bound

_SEARCHES_LISTED = 5


@require_http_methods(["GET", "HEAD", "POST"])
def start_search(request: Request, flow_id: int) -> HttpResponse:
    flow = get_object_or_404(Flow, pk=flow_id)
    state = State(flow, request.POST if request.method == "POST" else request.GET)
    flows = list(Flow.objects.order_by("-updated").only("name"))
    chosen, error = [flow.pk], ""
    if request.method == "POST":
        chosen = [each.pk for each in flows if str(each.pk) in request.POST.getlist("flow")]
        if not chosen:
            error = "Choose at least one flow."
        elif not state.scenario.lineup.model.window:
            error = "Choose a model whose window is known, or type a window."
        elif not state.form.errors:
            query = state.encoded(call=None, run=None)
            job = lifecycle.start(
                flow=flow, kind=Job.Kind.SEARCH, query=query, options={"flows": chosen}
            )
            return redirect(job)
    searches = flow.jobs.filter(kind=Job.Kind.SEARCH).order_by("-pk").defer("result")
    context = flow_context(state, "recommend") | {
        "flows": sorted(flows, key=lambda each: each.pk != flow.pk),
        "chosen": chosen,
        "error": error,
        "kept_fields": state.hidden_fields("model", "window", "guard"),
        "searches": [
            (job, State(flow, QueryDict(job.query)).scenario.lineup.label)
            for job in searches[:_SEARCHES_LISTED]
        ],
    }
    return render(request, "recommend.html", context)


@require_safe
def export_pick(request: Request, job_id: int, pick: int) -> HttpResponse:
    """The comments, with the safe max_tokens, hold for all the flows that were searched."""
    job = get_object_or_404(Job, pk=job_id, kind=Job.Kind.SEARCH, state=Job.State.DONE)
    state, picks = State(job.flow, QueryDict(job.query)), search.recommendation(job).picks
    if pick >= len(picks):
        raise Http404
    scenario = replace(state.scenario, preset=picks[pick].preset)
    comments = env_comments(evaluate(search.searched_chains(job, state), scenario))
    return download_env(envfile.write(scenario.preset, comments))


def search_results(job: Job, state: State) -> dict[str, Any]:
    found = search.recommendation(job)

    def link(outcome: Outcome) -> str:
        return state.link(preset=outcome.preset)

    return {
        "found": found,
        "lower_bound": lower_bound(evaluate(search.searched_chains(job, state), state.scenario)),
        "picks": [_pick(state, pick, found.current) for pick in found.picks],
        "flow_names": Flow.objects.filter(pk__in=job.options["flows"]).values_list(
            "name", flat=True
        ),
        "figures": {"tradeoff": tradeoff_chart(found, link)},
    }


def _pick(state: State, pick: Outcome, now: Outcome) -> dict[str, Any]:
    cost = cell(
        pick.cost.amount, now.cost.amount, units.dollars if now.cost.dollars else number, False
    )
    if cost.delta:
        cost = cost._replace(delta=units.change(now.cost.amount, pick.cost.amount))
    return {
        "outcome": pick,
        "query": state.encoded(pick.preset),
        "measures": [
            ("Calls that do not fit", cell(pick.misfits, now.misfits, number, False)),
            ("Verbatim", cell(pick.verbatim, now.verbatim, units.size, True)),
            ("Summarizer calls", cell(pick.summaries, now.summaries, number, False)),
            ("Cut prompts", cell(pick.cut_prompts, now.cut_prompts, number, False)),
            ("Cost, about" if now.cost.dollars else "Cost, tokens", cost),
        ],
        "changes": [
            (each, each.spell(now.preset[each]), each.spell(pick.preset[each]))
            for each in pick.preset.changes_from(now.preset)
        ],
    }
