"""Registers the dashboard as a Django application."""

from typing import Any
from urllib.parse import urlsplit

from django.apps import AppConfig
from django.conf import settings
from django.core import checks
from django.db.backends.signals import connection_created


class DashboardConfig(AppConfig):
    name = "dashboard"

    def ready(self) -> None:
        from dashboard.storage import database  # late, since it needs the models

        connection_created.connect(database.close_cursors_that_fail)


@checks.register()
def check_public_url(**_: Any) -> list[checks.Error]:
    url = urlsplit(settings.PUBLIC_URL)
    if not settings.PUBLIC_URL or (url.scheme in ("http", "https") and url.netloc and not url.path):
        return []
    hint = "Give a scheme and a host with no path, such as https://chaintune.example.com."
    return [checks.Error("CHAINTUNE_PUBLIC_URL is not an origin.", hint, id="dashboard.E001")]
