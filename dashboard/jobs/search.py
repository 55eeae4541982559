import msgspec
from django.http import QueryDict

from dashboard.jobs import lifecycle
from dashboard.jobs.snapshot import changes_since, snapshot_of, stored_snapshot
from dashboard.models import Job
from dashboard.pages.page import Page
from dashboard.pages.query import spelled_ids
from summarizer.advice.recommend import recommend
from summarizer.advice.recommendation import EDITION, Recommendation
from summarizer.scenario.scenario import Scenario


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
