"""Which installation a flow belongs to, and filling its blanks from a flow."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Min

from dashboard.models import Flow, Installation
from dashboard.storage import database
from dashboard.storage.loading import load_flow
from dashboard.storage.traced_flows import catch_up_if_quick
from summarizer.advice.installed import InForce, in_force, stated_by
from summarizer.analysis.analysis import analyse
from summarizer.deployment import installation
from summarizer.deployment.merging import with_blanks_filled
from summarizer.deployment.scenario import Scenario


def every() -> list[Installation]:
    return [*Installation.objects.all()] or [Installation()]


def of(flow: Flow, among: Sequence[Installation] = ()) -> Installation:
    """The one that was chosen for it, or else the first that has its model, or else the first."""
    among = among or every()
    chosen = (each for each in among if each.pk and each.pk == flow.installation_id)
    serving = (each for each in among if flow.model in (*each.served, *each.values.values()))
    return next(chosen, None) or next(serving, among[0])


def newest_flow(its: Installation) -> Flow | None:
    """Of those that say when they ran."""
    dated = Flow.objects.annotate(started=Min("chains__started")).exclude(started=None)
    flows, among = dated.order_by("-started", "-pk").only("model", "installation"), every()
    found = next((flow for flow in flows.iterator(50) if of(flow, among).pk == its.pk), None)
    return found and Flow.objects.filter(pk=found.pk).first()


def recorded_in(flow: Flow) -> installation.Installation:
    return stated_by(analyse([load_flow(flow)], Scenario()))


def fill_blanks(its: Installation) -> None:
    """From the newest flow. It replaces nothing, so it need not ask."""
    if not (flow := newest_flow(its)):
        return
    recorded = recorded_in(flow)
    if with_blanks_filled(its.known, recorded) == its.known:
        return
    with database.one_at_a_time(), transaction.atomic():
        current = next((each for each in every() if each.pk == its.pk), every()[0])
        current.take(with_blanks_filled(current.known, recorded))
        current.save()


def is_deployed_in(flow: Flow, its: Installation) -> InForce | None:
    """None unless the flow arrived after they said that they had deployed."""
    if not its.deployed or flow.pk <= its.last_flow_before or flow.is_synthetic:
        return None
    return in_force(load_flow(catch_up_if_quick(flow)), its.known, its.deployed)
