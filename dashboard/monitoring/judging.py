"""Each flow's status and its verdict under its installation: worked out once, and then kept."""

import logging
import time
from collections.abc import Iterable

import msgspec
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from msgspec import structs

from dashboard.faults import DELETED, fault_of
from dashboard.models import Flow
from dashboard.monitoring import alerts
from dashboard.monitoring.outlooks import Outlook, outlook_in
from dashboard.storage import installations, loading
from dashboard.storage.installations import CurrentInstallation
from dashboard.storage.optional_writes import BRIEF_WAIT_MS, try_writing
from dashboard.storage.stamps import stamp_of
from dashboard.storage.traces.traced_flows import catch_up
from summarizer.analysis.analysis import analyse
from summarizer.analysis.cost import Cost
from summarizer.analysis.headline import brief
from summarizer.analysis.status import status_of
from summarizer.analysis.verdict import verdict_of
from summarizer.deployment.stored import values_of

logger = logging.getLogger(__name__)


class Judgement(msgspec.Struct, frozen=True):
    status: str
    state: str
    tone: str
    brief: str
    peak_tokens: int = 0
    cost: Cost = Cost(0, None)
    outlook: Outlook | None = None  # only a live flow has one


_FAULTY = Judgement("silent", "unknown", "unknown", "Could not be judged: see the server's log")


def _judged_under(installation: CurrentInstallation) -> object:
    """Return all of an installation that a kept judgement depends on."""
    row = installation.row
    if row.is_stated or not installation.deployment:
        return row.pk, row.values, row.served
    # A live run's prices move with every bill, and no verdict turns on them.
    values = values_of(installation.deployment).items()
    return row.pk, row.served, [(name, value) for name, value in values if "price" not in name]


class Judge:
    def __init__(self, wait_ms: int = BRIEF_WAIT_MS) -> None:
        self.wait_ms = wait_ms
        self.rows = installations.every()
        self.installations = {row.pk: CurrentInstallation(row, self.rows) for row in self.rows}
        self.stamp = stamp_of([_judged_under(current) for current in self.installations.values()])
        self.cannot_keep = False  # the disk is full, or an import has the database

    @property
    def is_current(self) -> Q:
        return Q(listed_revision=F("revision"), listed_under=self.stamp)

    def due(self) -> QuerySet[Flow]:
        return Flow.objects.exclude(source=Flow.Source.BUILT_IN).filter(
            ~self.is_current | Q(listed_revision=None) | Q(is_behind=True)
        )

    def kept(self, flows: QuerySet[Flow]) -> dict[int, Judgement]:
        """Return the judgements that still hold. For a live flow, the last one stands."""
        is_live = Q(stream_key__isnull=False) | Q(following=True)
        rows = flows.filter(self.is_current | (is_live & Q(listed_under=self.stamp)))
        return {pk: msgspec.convert(its, Judgement) for pk, its in rows.values_list("pk", "listed")}

    def judge(self, flow_ids: Iterable[int], seconds: float) -> dict[int, Judgement]:
        """Judge as many of the flows as there is time for, and at least one."""
        deadline, made = time.monotonic() + seconds, {}
        for flow_id in flow_ids:
            if flow := Flow.objects.filter(pk=flow_id).first():
                made[flow_id] = self._judged_or_faulty(flow)
            if time.monotonic() > deadline:
                break
        return made

    def _judged_or_faulty(self, flow: Flow) -> Judgement:
        try:
            return self._judged(catch_up(flow))
        except Exception as error:
            if fault_of(error) not in (None, DELETED):
                raise  # the database's, and no one flow's
            logger.exception("Flow %s could not be judged", flow.pk)
        found = structs.replace(_FAULTY, outlook=Outlook(timezone.now(), is_faulty=True))
        self._keep(flow, found, {}, is_settled=True)
        return found

    def _judged(self, flow: Flow) -> Judgement:
        """Judge a flow under its installation. The peak and the cost are those of the run."""
        installation = self.installations[installations.of(flow, self.rows).pk]
        with loading.borrowed(flow) as (parsed, is_settled):
            installed = analyse([parsed], installation.as_installed)
            verdict, ran = verdict_of(installed), installed.as_it_ran
            said = verdict.state, verdict.tone, brief(verdict, installed)
            found = Judgement(status_of(parsed), *said, ran.peak_tokens, ran.total_cost)
            changes = {}
            if flow.is_live:
                found = structs.replace(found, outlook=outlook_in(ran))
                changes = alerts.changes_in(ran)
        self._keep(flow, found, changes, is_settled)
        return found

    def _keep(
        self, flow: Flow, found: Judgement, changes: dict[str, str], is_settled: bool
    ) -> None:
        def store() -> None:
            listed = msgspec.to_builtins(found)
            revision = flow.revision if is_settled else None
            # If the flow was moved to another installation meanwhile, this is not its verdict.
            # If it is followed by now, it has to be judged again for its alerts.
            unmoved = Flow.objects.filter(
                pk=flow.pk, installation=flow.installation_id, following=flow.following
            )
            if unmoved.update(listed=listed, listed_revision=revision, listed_under=self.stamp):
                alerts.record(flow, changes)

        self.cannot_keep = not try_writing(store, self.wait_ms)
