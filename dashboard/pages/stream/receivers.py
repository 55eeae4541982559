"""Where alerts go, as the page for live flows shows it."""

from typing import NamedTuple

from dashboard.connectors.receivers import Receiver, receivers_in
from dashboard.encryption import LostKeyError
from dashboard.models import Delivery, Watch


class ListedReceiver(NamedTuple):
    label: str
    is_failing: bool


class Receivers(NamedTuple):
    listed: list[ListedReceiver]
    error: str = ""


def receivers_of(watch: Watch) -> Receivers:
    try:
        receivers = receivers_in(watch.alert_url)
    except LostKeyError as error:
        return Receivers([], str(error))
    return Receivers([ListedReceiver(its.label, _is_failing(its)) for its in receivers])


def _is_failing(receiver: Receiver) -> bool:
    """Tell whether the newest alert that it was offered is still undelivered after a retry."""
    retried_or_sent = Delivery.objects.filter(receiver=receiver.key).exclude(
        attempts__lte=1, sent=None
    )
    newest = retried_or_sent.order_by("-pk").first()
    return bool(newest and not newest.sent)
