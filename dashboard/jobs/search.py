"""A search for the flows and values of a page, and whether a stored one still holds."""

from datetime import timedelta

import msgspec
from django.http import QueryDict
from django.utils import timezone

from dashboard.jobs import lifecycle
from dashboard.models import Job
from dashboard.state import presets
from dashboard.state.page import Page
from dashboard.state.query import spelled_ids
from dashboard.storage.stamps import stamp_of
from summarizer.advice.options import advise
from summarizer.advice.recommendation import Recommendation
from summarizer.deployment.stored import values_of

_FRESH = timedelta(minutes=2)  # a live flow has grown by the time that its search is done


def start(page: Page) -> Job:
    ids = [flow.pk for flow in page.rows]
    return lifecycle.start(
        flow=page.flow,
        kind=Job.Kind.SEARCH,
        query=page.links.query(
            call=None,
            run=None,
            flow=spelled_ids(ids) if ids[1:] else None,
            windows=1 if _wants_table(page) else None,
        ),
        options={"flows": ids},
        snapshot={
            "stamp": _stamp(page),
            "flows": _flows_stamp(page),
            "target": page.analysis.target,
        },
    )


def find(page: Page) -> Job | None:
    """Return the newest search for just these flows and values, if it still holds."""
    alike = page.flow.jobs.filter(kind=Job.Kind.SEARCH, snapshot__stamp=_stamp(page))
    job = alike.order_by("-pk").first()
    is_fresh = job and (job.is_active or timezone.now() - job.heartbeat < _FRESH)
    is_live = any(flow.is_live for flow in page.rows)
    return job if job and (not has_grown(job, page) or (is_live and is_fresh)) else None


def run(job: Job, progress: lifecycle.Progress) -> object:
    page = page_of(job)
    found = advise(
        page.flows, page.scenario, page.query.also, progress, with_table=_wants_table(page)
    )
    return msgspec.to_builtins(found)


def _wants_table(page: Page) -> bool:
    return "windows" in page.query.given


def page_of(job: Job) -> Page:
    """Read a job's query again, against today's installation."""
    given = QueryDict(job.query, mutable=True)
    if job.options.get("flows", [job.flow_id]) != [job.flow_id]:
        given["flow"] = spelled_ids(sorted(job.options["flows"]))
    if job.kind == Job.Kind.SEARCH:
        return Page(job.flow, given, many=True, base=presets.INSTALLED)
    return Page(job.flow, given)


def is_outdated(job: Job, page: Page) -> bool:
    """Tell whether the installation, a preset, the flows chosen or Chaintune itself has changed."""
    return job.snapshot.get("stamp") != _stamp(page) or bool(page.query.errors)


def has_grown(job: Job, page: Page) -> bool:
    return bool(job.snapshot.get("flows") != _flows_stamp(page))


def recommendation(job: Job) -> Recommendation:
    return msgspec.convert(job.result, Recommendation)


def _stamp(page: Page) -> str:
    """Fingerprint what a search depends on. How its result is deployed plays no part."""
    scenario, tokenizer = page.scenario, page.query.tokenizer
    judged = scenario.deployment if scenario.base else scenario.stated
    values = values_of(judged).items()
    is_following = scenario.base and not page.installation.row.is_stated
    # While the installation follows a live run, its prices move with every bill.
    drifts = is_following and any(flow.is_live for flow in page.rows)
    ignored = ("in_pages", "config_path", *(["price"] if drifts else []))
    return stamp_of(
        [(name, value) for name, value in values if not name.startswith(ignored)],
        [(name, model.bytes_per_token) for name, model in judged.own_models.items()],
        bool(scenario.base) or (scenario.changes, judged.spare_models),
        scenario.typed,
        page.query.also,
        _wants_table(page),
        tokenizer and (tokenizer.digest, [bool(flow.counting) for flow in page.flows]),
        [flow.pk for flow in page.rows],
    )


def _flows_stamp(page: Page) -> str:
    return stamp_of([(flow.revision, flow.name) for flow in page.rows])
