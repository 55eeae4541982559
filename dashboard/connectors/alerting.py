"""Sends alerts through Apprise. Its URL is a secret, so no message and no log has it."""

from datetime import timedelta
from typing import TYPE_CHECKING

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from dashboard.encryption import LostKeyError
from dashboard.models import Alert, Watch

if TYPE_CHECKING:
    import apprise

_FIRST_PAUSE, _LONGEST_PAUSE = 2, 120  # seconds


def is_valid(url: str) -> bool:
    return len(_receivers(url)) > 0


def send(url: str, title: str, body: str) -> bool:
    return bool(_receivers(url).notify(body, title, body_format="text"))


def send_due() -> None:
    """In order. An alert is taken before it is sent, so that a kill never sends one twice."""
    while alert := Alert.objects.exclude(due=None).select_related("flow").order_by("pk").first():
        row, watch = Alert.objects.filter(pk=alert.pk), Watch.get()
        if not row.filter(due__lte=timezone.now()).update(due=None, attempts=F("attempts") + 1):
            return
        if _is_delivered(alert, watch):
            row.update(sent=timezone.now())
        elif watch.has_alerts:
            pause = min(_LONGEST_PAUSE, _FIRST_PAUSE << min(alert.attempts, 10))
            row.update(due=timezone.now() + timedelta(seconds=pause))


def _is_delivered(alert: Alert, watch: Watch) -> bool:
    flow = alert.flow
    title = f"PentAGI flow {flow.pentagi_id}" if flow.pentagi_id else f"Flow #{flow.pk}"
    title += f": {flow.name}" if watch.with_titles else ""
    link = (settings.PUBLIC_URL or watch.address) + flow.get_absolute_url()
    try:
        return send(watch.alert_url, title, f"{alert.text}\n{link}")
    except LostKeyError:
        return False


def _receivers(url: str) -> "apprise.Apprise":
    import apprise  # it takes 20 MB, which a server with no alerts is spared

    return apprise.Apprise(url or None)
