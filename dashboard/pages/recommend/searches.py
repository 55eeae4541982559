"""A flow's earlier searches, each named after what it was made for."""

from typing import NamedTuple

from dashboard.jobs import search
from dashboard.models import Flow, Job
from dashboard.storage.loading import load_flows
from summarizer.analysis.analysis import analyse
from summarizer.deployment.lineup import OWN

_MOST_LISTED = 5


class EarlierSearch(NamedTuple):
    job: Job
    target: str
    flows: int


def earlier_searches(flow: Flow) -> list[EarlierSearch]:
    jobs = flow.jobs.filter(kind=Job.Kind.SEARCH).order_by("-pk").defer("result")
    return [
        EarlierSearch(job, target_of(job), len(job.options.get("flows", [flow.pk])))
        for job in jobs[:_MOST_LISTED]
    ]


def target_of(job: Job) -> str:
    """Of its flows that ran on the same model, one is replayed, since there may be hundreds."""
    page = search.page_of(job)
    if not job.snapshot and "model" in page.query.errors:
        return page.query.given.get("model", "").removeprefix(OWN)
    kinds = {(row.provider, row.model, row.window, row.guard): row for row in page.rows}
    return analyse(load_flows(kinds.values()), search.scenario_of(job, page)).target
