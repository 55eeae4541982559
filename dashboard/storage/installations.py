"""Which installation a flow belongs to, and what that installation runs now."""

import logging
from collections.abc import Sequence
from uuid import UUID

from django.db.models import Min
from propcache.api import cached_property

from dashboard.faults import DELETED, fault_of, log_failure
from dashboard.models import Flow, Installation
from dashboard.storage import loading
from dashboard.storage.traces.traced_flows import catch_up_if_quick
from summarizer.advice.in_force import InForce, in_force
from summarizer.caching import Cache
from summarizer.deployment.deployment import Deployment
from summarizer.deployment.scenario import Scenario

logger = logging.getLogger(__name__)
# By a flow's revision and the models that were lent to it.
_run_deployments = Cache[tuple[UUID, str], Deployment](16, lambda _: 1)


class CurrentInstallation:
    """An installation as it stands: what the operator stated, or else its newest run."""

    def __init__(self, row: Installation, among: Sequence[Installation] = ()) -> None:
        self.row, self._among = row, among

    @cached_property
    def stated(self) -> Deployment:
        return self.row.stated

    @cached_property
    def newest_run(self) -> Flow | None:
        """The last of its flows to start, among those that say when they ran and can be read."""
        real = Flow.objects.exclude(source__in=(Flow.Source.SAMPLE, Flow.Source.BUILT_IN))
        dated = real.annotate(started=Min("chains__started")).exclude(started=None)
        among = self._among or every()
        runs = dated.order_by("-started", "-pk").values_list("pk", "model", "installation")
        for pk, model, installation_id in [*runs]:
            if of(Flow(model=model, installation_id=installation_id), among).pk == self.row.pk:
                flow = Flow.objects.filter(pk=pk).first()
                if flow and self._can_read(flow):
                    return flow
        return None

    def _can_read(self, flow: Flow) -> bool:
        """Tell whether a flow's deployment can be read.

        One damaged flow must not break every page.
        """
        try:
            self.deployment_of_run(flow)
        except Exception as error:
            if fault_of(error) not in (None, DELETED):
                raise  # the database's, and no one flow's
            log_failure(logger, f"The deployment of flow {flow.pk} could not be read", error)
            return False
        return True

    @cached_property
    def deployment(self) -> Deployment | None:
        """What the installation runs, or None while there is no statement and no run to go by."""
        if self.row.is_stated:
            return self.stated
        return self.deployment_of_run(self.newest_run) if self.newest_run else None

    def deployment_of_run(self, flow: Flow) -> Deployment:
        """Return the installation as it would be if it were that flow's deployment."""
        key = (flow.revision, repr((self.row.values, self.row.served)))
        if deployment := _run_deployments.get(key):
            return deployment
        with loading.borrowed(flow) as (parsed, is_settled):
            deployment = self.as_it_ran.base_of(parsed).as_installation()
        return _run_deployments.put(key, deployment) if is_settled else deployment

    @property
    def as_it_ran(self) -> Scenario:
        return Scenario(stated=self.stated)

    @property
    def as_installed(self) -> Scenario:
        """The scenario with no change. With nothing to go by, each flow is judged as it ran."""
        return Scenario(base=self.deployment, stated=self.stated)

    def in_force_in(self, flow: Flow) -> InForce | None:
        """Say whether a flow ran as deployed. None unless it arrived after they had deployed."""
        row = self.row
        if not row.deployed or flow.pk <= row.last_flow_before or flow.is_synthetic:
            return None
        return in_force(loading.load_flow(catch_up_if_quick(flow)), self.stated, row.deployed)


def every() -> list[Installation]:
    return [*Installation.objects.all()] or [Installation()]


def of(flow: Flow, among: Sequence[Installation] = ()) -> Installation:
    """Return the one that was chosen for a flow, or else the first with its model, or the first."""
    among = among or every()
    chosen = (row for row in among if row.pk and row.pk == flow.installation_id)
    serving = (row for row in among if flow.model and _has_model(row, flow.model))
    return next(chosen, None) or next(serving, among[0])


def _has_model(row: Installation, name: str) -> bool:
    models = (value for key, value in row.values.items() if key.startswith("model"))
    return name in row.served or any(f"/{value}".endswith(f"/{name}") for value in models)


def current_of(flow: Flow) -> CurrentInstallation:
    among = every()
    return CurrentInstallation(of(flow, among), among)
