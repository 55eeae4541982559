"""The flows that are at work, as the page for live flows lists them."""

from datetime import timedelta
from typing import NamedTuple

from django.utils import timezone

from dashboard.models import Flow
from dashboard.monitoring import outlooks
from summarizer.analysis.forecast import NEARLY_FULL

_LISTED_FOR = timedelta(days=1)  # after its last change


class RunningFlow(NamedTuple):
    flow: Flow
    status: str
    problem: str  # why it is not watched
    fullest: str = ""
    fullness: float | None = None

    @property
    def is_nearly_full(self) -> bool:
        return (self.fullness or 0) >= NEARLY_FULL


class Running(NamedTuple):
    listed: list[RunningFlow]
    resting: list[Flow]  # the other live flows


def running_flows() -> Running:
    """Return the live flows, the newest first."""
    running, since = Running([], []), timezone.now() - _LISTED_FOR
    for flow in outlooks.live_flows().order_by("-pk"):
        outlook = outlooks.outlook_of(flow)
        if flow.updated < since or (outlook and not outlook.is_busy):
            running.resting.append(flow)
            continue
        status = flow.status_now(flow.listed["status"]) if flow.listed else ""
        row = RunningFlow(flow, status, flow.trouble or outlooks.why_unjudged(flow))
        if outlook and not row.problem:
            row = row._replace(fullest=outlook.fullest, fullness=outlook.fullness)
        running.listed.append(row)
    return running
