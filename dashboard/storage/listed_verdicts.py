"""Each flow's line in the list: replayed once for its revision and deployment, and then kept."""

import hashlib
import logging
import time
from collections.abc import Sequence
from datetime import timedelta
from functools import cache, partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from django.db.models import F, Max, Q
from django.utils import timezone

import summarizer
from dashboard.faults import DELETED, fault_of
from dashboard.models import Flow, FlowLine
from dashboard.storage.calibrations import stamp_of
from dashboard.storage.derived import try_writing
from dashboard.storage.loading import load_flow
from summarizer.analysis.analysis import analyse
from summarizer.analysis.cost import Cost
from summarizer.analysis.headline import brief
from summarizer.analysis.verdict import verdict_of
from summarizer.deployment.query import scenario_params
from summarizer.deployment.scenario import Scenario

logger = logging.getLogger(__name__)

DEPLOYMENTS_KEPT = 8
# A live flow is judged by an earlier calibration for a while after it has grown.
_SETTLING = timedelta(seconds=35)
_RETRY_AFTER = timedelta(minutes=10)


class Judgement(NamedTuple):
    tone: str
    brief: str
    peak_tokens: int
    cost_tokens: int
    dollars: float | None

    @property
    def cost(self) -> Cost:
        return Cost(self.cost_tokens, self.dollars)


_FAULTY = Judgement("unknown", "Could not be judged: see the server's log", 0, 0, None)


class Lines:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.deployment = stamp_of(_program(), scenario_params(scenario), scenario.lineup.shelf)
        self.cannot_keep = False  # the disk is full, or an import has the database

    def kept(self, flow_ids: Sequence[int] | None = None) -> dict[int, Judgement]:
        """Those that still hold, of these flows or of all."""
        lines = FlowLine.objects.filter(
            Q(until=None) | Q(until__gt=timezone.now()),
            deployment=self.deployment,
            revision=F("flow__revision"),
        )
        lines = lines if flow_ids is None else lines.filter(flow__in=flow_ids)
        rows = lines.values_list("flow", *Judgement._fields)
        return {row[0]: Judgement._make(row[1:]) for row in rows}

    def replay(self, flow_ids: Sequence[int], seconds: float) -> dict[int, Judgement]:
        """As many as there is time for, and at least one."""
        deadline, made = time.monotonic() + seconds, []
        for flow_id in flow_ids:
            if flow := Flow.objects.filter(pk=flow_id).first():
                made.append(self._line_or_fault(flow))
            if time.monotonic() > deadline:
                break
        if made:
            try_writing(partial(self._store, made))
            stored = FlowLine.objects.filter(deployment=self.deployment, made__gte=made[0].made)
            self.cannot_keep = not stored.exists()
        return {line.flow.pk: Judgement(*attrgetter(*Judgement._fields)(line)) for line in made}

    def _line_or_fault(self, flow: Flow) -> FlowLine:
        try:
            return self._line(flow)
        except Exception as error:
            if fault_of(error) not in (None, DELETED):
                raise  # the database's, and no one flow's
            logger.exception("Flow %s could not be judged", flow.pk)
        now = timezone.now()
        return FlowLine(
            flow=flow,
            deployment=self.deployment,
            revision=flow.revision,
            made=now,
            until=now + _RETRY_AFTER,
            **_FAULTY._asdict(),
        )

    def _line(self, flow: Flow) -> FlowLine:
        now, settled = timezone.now(), flow.updated + _SETTLING
        analysis = analyse([load_flow(flow)], self.scenario)
        verdict = verdict_of(analysis)
        return FlowLine(
            flow=flow,
            deployment=self.deployment,
            revision=flow.revision,
            made=now,
            until=settled if flow.is_live and now < settled else None,
            tone=verdict.tone,
            brief=brief(verdict, analysis),
            peak_tokens=analysis.peak_tokens,
            cost_tokens=analysis.total_cost.tokens,
            dollars=analysis.total_cost.dollars,
        )

    def _store(self, lines: Sequence[FlowLine]) -> None:
        if not FlowLine.objects.filter(deployment=self.deployment).exists():
            kept = FlowLine.objects.values("deployment").annotate(last=Max("made"))
            oldest = kept.order_by("-last")[DEPLOYMENTS_KEPT - 1 :]
            FlowLine.objects.filter(deployment__in=[each["deployment"] for each in oldest]).delete()
        FlowLine.objects.bulk_create(
            lines,
            update_conflicts=True,
            unique_fields=["deployment", "flow"],
            update_fields=["revision", "made", "until", *Judgement._fields],
        )


@cache
def _program() -> str:
    """Any change to the rules or to the catalogue may change a verdict."""
    digest = hashlib.blake2b()
    for package in (Path(summarizer.__file__).parent, Path(__file__).parent):
        for path in sorted(package.rglob("*")):
            if path.suffix in (".py", ".csv"):
                digest.update(path.read_bytes())
    return digest.hexdigest()
