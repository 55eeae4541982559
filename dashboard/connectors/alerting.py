"""Delivers each alert to each receiver, and tries again while a receiver fails.

A delivery stays due until its receiver has taken it. While it is being sent, its due time is
pushed a few seconds ahead again and again. So after a kill it falls due, and is sent once more.
"""

import logging
import threading
from datetime import timedelta

from django.conf import settings
from django.db import connections, transaction
from django.db.models import F, QuerySet
from django.urls import reverse
from django.utils import timezone

from dashboard.connectors.receivers import Receiver, receivers_in
from dashboard.faults import log_failure
from dashboard.models import Alert, Delivery, Watch

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 45  # which take about six hours
_LONGEST_PAUSE_SECONDS = 600
_LEASE = timedelta(seconds=8)

_senders: dict[str, threading.Thread] = {}  # by the receiver's key
_being_sent: set[int] = set()  # the deliveries that this process has taken
_lease_lock = threading.Lock()  # so that no renewal overwrites the outcome of an attempt


def send_due() -> None:
    """Send what is due. Each receiver has a thread of its own, so a slow one holds up no other."""
    _renew_leases()
    for receiver in receivers_with_work():
        sender = _senders.get(receiver.key)
        if not (sender and sender.is_alive()):
            sender = threading.Thread(target=_send_in_thread, args=[receiver], daemon=True)
            _senders[receiver.key] = sender
            sender.start()


def receivers_with_work() -> list[Receiver]:
    """Give each new alert its deliveries, and return the receivers that have one due."""
    if not (Alert.objects.exclude(due=None).exists() or _due().exists()):
        return []
    receivers = receivers_in(Watch.get().alert_url)
    give_up_on_others(receivers)
    _address_new_alerts(receivers)
    keys = {*_due().values_list("receiver", flat=True)}
    return [receiver for receiver in receivers if receiver.key in keys]


def give_up_on_others(receivers: list[Receiver]) -> None:
    """End the deliveries to URLs that are no longer listed.

    An alert that has reached nobody goes to the present URLs, since one may be a corrected one.
    """
    keys = [receiver.key for receiver in receivers]
    stranded = Delivery.objects.exclude(due=None).exclude(receiver__in=keys)
    if stranded.exists():
        with transaction.atomic():
            unheard = Alert.objects.filter(deliveries__in=stranded, sent=None)
            unheard.update(due=timezone.now())
            stranded.update(due=None)


def send_to(receiver: Receiver) -> None:
    """Make one attempt at each of the receiver's due deliveries, the oldest first."""
    waiting = _due().filter(receiver=receiver.key).select_related("alert__flow")
    while delivery := waiting.order_by("pk").first():
        lease = timezone.now() + _LEASE
        if _due().filter(pk=delivery.pk).update(due=lease, attempts=F("attempts") + 1):
            delivery.attempts += 1
            _attempt(delivery, receiver)


def _due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(due__lte=timezone.now())


def _address_new_alerts(receivers: list[Receiver]) -> None:
    alerts = [*Alert.objects.exclude(due=None).order_by("pk")]
    if not alerts:
        return
    labels = {receiver.key: receiver.label for receiver in receivers}
    deliveries = [
        Delivery(alert=alert, receiver=key, label=label, due=timezone.now())
        for alert in alerts
        for key, label in labels.items()
    ]
    with transaction.atomic():
        Delivery.objects.bulk_create(deliveries, ignore_conflicts=True)
        Alert.objects.filter(pk__in=[alert.pk for alert in alerts]).update(due=None)


def _renew_leases() -> None:
    with _lease_lock:
        if _being_sent:
            running_out = timezone.now() + _LEASE / 2
            taken = Delivery.objects.filter(pk__in=[*_being_sent], due__lt=running_out)
            if taken.exists():
                taken.update(due=timezone.now() + _LEASE)


def _send_in_thread(receiver: Receiver) -> None:
    try:
        send_to(receiver)
    except Exception as error:
        log_failure(logger, "Alerts could not be sent", error)
    finally:
        connections.close_all()


def _attempt(delivery: Delivery, receiver: Receiver) -> None:
    _being_sent.add(delivery.pk)
    try:
        is_taken = receiver.send(*_message(delivery.alert))
    finally:
        with _lease_lock:
            _being_sent.discard(delivery.pk)
    if is_taken:
        _note_success(delivery)
    else:
        _note_failure(delivery)


@transaction.atomic
def _note_success(delivery: Delivery) -> None:
    now = timezone.now()
    Delivery.objects.filter(pk=delivery.pk).update(due=None, sent=now)
    Alert.objects.filter(pk=delivery.alert_id, sent=None).update(sent=now)
    # The receiver works, so what it missed need not sit out a long pause. A delivery that
    # another server is sending falls due sooner than that, and is left alone.
    paused = Delivery.objects.filter(receiver=delivery.receiver, due__gt=now + _LEASE)
    paused.update(due=now)


def _note_failure(delivery: Delivery) -> None:
    due, outlook = None, "Chaintune has given up"
    if delivery.attempts < MOST_ATTEMPTS:
        pause = min(2**delivery.attempts, _LONGEST_PAUSE_SECONDS)
        due, outlook = timezone.now() + timedelta(seconds=pause), f"The next is in {pause} s"
    Delivery.objects.filter(pk=delivery.pk).exclude(due=None).update(due=due)
    logger.warning(
        "Attempt %s to send alert %s to %s failed. %s.",
        *(delivery.attempts, delivery.alert_id, delivery.label, outlook),
    )


def _message(alert: Alert) -> tuple[str, str]:
    """Return the title and the body of an alert."""
    flow, watch = alert.flow, Watch.get()
    title, path = "Chaintune's watch", reverse("stream")
    if flow:
        title = f"PentAGI flow {flow.pentagi_id}" if flow.pentagi_id else f"Flow #{flow.pk}"
        title += f": {flow.name}" if watch.with_titles else ""
        path = flow.get_absolute_url()
    return title, f"{alert.text}\n{settings.PUBLIC_URL or watch.address}{path}"
