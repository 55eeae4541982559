"""Tells the operator when the watch cannot see, and again when it can.

Silence has to mean that all is well, so each database and each running flow that cannot be
watched for some minutes raises one alert.
"""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from dashboard.models import BlindSpot, Connection, Flow
from dashboard.monitoring import alerts, outlooks

_RECENT = timedelta(hours=1)  # a flow that has been still for longer begins no blind spot


class Sight(NamedTuple):
    """How well one thing can be watched at present."""

    key: str
    action: str  # what Chaintune can or cannot do, such as "read PentAGI's database"
    problem: str  # blank if it can
    connection: Connection | None = None
    flow: Flow | None = None
    is_urgent: bool = True  # if not, a blind spot goes on, but no new one begins


def review() -> None:
    """Compare the stored blind spots with the present state, and raise the alerts that are due."""
    spots = {spot.key: spot for spot in BlindSpot.objects.all()}
    sights = {sight.key: sight for sight in (*_of_databases(spots), *_of_flows(spots))}
    for key, sight in sights.items():
        if sight.problem and sight.is_urgent and key not in spots:
            subject = {"connection": sight.connection, "flow": sight.flow}
            spots[key], _ = BlindSpot.objects.get_or_create(subject, key=key)
    overdue = timezone.now() - timedelta(seconds=settings.BLIND_SECONDS)
    for key, spot in spots.items():
        present = sights.get(key)
        if not (present and present.problem):
            _end(spot, present)
        elif spot.since <= overdue and not spot.is_told:
            _tell(spot, present)


def _of_databases(spots: dict[str, BlindSpot]) -> Iterator[Sight]:
    for connection in Connection.objects.all():
        where = f"PentAGI's database {connection.address}"
        yield Sight(f"database {connection.pk}", f"read {where}", connection.trouble, connection)
        prefix = f"database {connection.pk}, flow "
        numbers = {key.removeprefix(prefix) for key in spots if key.startswith(prefix)}
        followed = connection.flow_set.filter(following=True, problem="")
        for number in sorted(numbers | connection.unread.keys()):
            # The reason may quote a row, so it stays on the page.
            problem = "It cannot be read. The Live page says why." * (number in connection.unread)
            if problem or followed.filter(pentagi_id=number).exists():
                action = f"follow flow {number} of {where}"
                yield Sight(prefix + number, action, problem, connection)


def _of_flows(spots: dict[str, BlindSpot]) -> Iterator[Sight]:
    """Yield how well each live flow is seen.

    A blind spot lasts while the flow waits for its user.
    """
    is_recent = Q(updated__gt=timezone.now() - _RECENT)
    has_spot = Q(pk__in=[spot.flow_id for spot in spots.values() if spot.flow_id])
    for flow in outlooks.live_flows().filter(is_recent | has_spot):
        if flow.listed and flow.listed["status"] == "finished":
            continue
        outlook, problem = outlooks.outlook_of(flow), outlooks.why_unjudged(flow)
        is_busy = outlook is None or outlook.is_busy
        yield Sight(f"flow {flow.pk}", "watch this flow", problem, flow=flow, is_urgent=is_busy)


@transaction.atomic
def _tell(spot: BlindSpot, sight: Sight) -> None:
    if BlindSpot.objects.filter(pk=spot.pk, is_told=False).update(is_told=True):
        text = f"Since {_start_of(spot)}, Chaintune cannot {sight.action}. {sight.problem}"
        alerts.record(spot.flow, {f"blind since {spot.since}": text})


@transaction.atomic
def _end(spot: BlindSpot, sight: Sight | None) -> None:
    """Close a blind spot. With no sight, its flow is no longer one to watch."""
    is_ours, _ = BlindSpot.objects.filter(pk=spot.pk).delete()
    if not (is_ours and spot.is_told):
        return
    if sight:
        text = f"Chaintune can {sight.action} again. It could not from {_start_of(spot)}."
    else:
        text = (
            f"The flow that Chaintune could not watch from {_start_of(spot)} has ended, "
            "or is no longer followed."
        )
    alerts.record(spot.flow, {f"no longer blind since {spot.since}": text})


def _start_of(spot: BlindSpot) -> str:
    return f"{spot.since:%Y-%m-%d %H:%M} UTC"
