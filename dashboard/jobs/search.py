import msgspec
from django.http import Http404, QueryDict
from django.shortcuts import get_object_or_404

from dashboard.jobs import lifecycle
from dashboard.jobs.snapshot import changes_since, snapshot_of, stored_snapshot
from dashboard.models import Job
from dashboard.state.page import Page
from dashboard.state.query import spelled_ids
from summarizer.advice.recommend import recommend
from summarizer.advice.recommendation import EDITION, Outcome, Recommendation
from summarizer.analysis.analysis import Analysis, analyse
from summarizer.deployment.scenario import Scenario
from summarizer.errors import InputError


def start(page: Page) -> Job:
    ids = [flow.pk for flow in page.rows]
    selection = None if ids == [page.flow.pk] else spelled_ids(ids)
    return lifecycle.start(
        flow=page.flow,
        kind=Job.Kind.SEARCH,
        query=page.links.query(call=None, run=None, flow=selection),
        options={"flows": ids},
        snapshot=snapshot_of(page),
    )


def run(job: Job, progress: lifecycle.Progress) -> object:
    page = page_of(job)
    return msgspec.to_builtins(recommend(page.flows, scenario_of(job, page), progress))


def page_of(job: Job) -> Page:
    """The job's query, read today."""
    given = QueryDict(job.query, mutable=True)
    if job.options.get("flows", [job.flow_id]) != [job.flow_id]:
        given["flow"] = spelled_ids(sorted(job.options["flows"]))
    return Page(job.flow, given, many=job.kind == Job.Kind.SEARCH)


def scenario_of(job: Job, page: Page) -> Scenario:
    """The one that it ran with."""
    snapshot = stored_snapshot(job)
    return snapshot.scenario if snapshot else page.scenario


def outdated_by(job: Job, page: Page) -> list[str]:
    """What has changed since a finished search. With any change, it hands out no file."""
    is_recent = recommendation(job).edition == EDITION
    return changes_since(stored_snapshot(job) if is_recent else None, page)


def recommendation(job: Job) -> Recommendation:
    return msgspec.convert(job.result, Recommendation)


def current_pick(job_id: int, number: int) -> tuple[Recommendation, Outcome, Analysis]:
    """With what the search began with. An outdated search has none to hand out."""
    job = get_object_or_404(Job, pk=job_id, kind=Job.Kind.SEARCH, state=Job.State.DONE)
    found, page = recommendation(job), page_of(job)
    if number >= len(found.picks):
        raise Http404
    if outdated_by(job, page):
        raise InputError("this result may no longer hold. Search again")
    return found, found.picks[number], as_searched(job, page)


def as_searched(job: Job, page: Page) -> Analysis:
    return analyse(page.flows, scenario_of(job, page))
