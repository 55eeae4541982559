"""`chaintune serve`: runs the dashboard and its background work."""

import gc
import ipaddress
import socket
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError, CommandParser

from dashboard import data_folder
from dashboard.jobs.workers import start_workers
from dashboard.serving import web_server
from dashboard.storage.migrating import migrate


class Command(BaseCommand):
    help = "Migrate the database, start the background workers and serve the dashboard."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="any but loopback needs a login")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *_: Any, host: str, port: int, **options: Any) -> None:
        host = host.strip("[]")
        name = f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(name)
        if needs_login(host):
            settings.LOGIN_REQUIRED = True
            # The host check keeps rebound DNS names from a server with no login. Here there is one.
            settings.ALLOWED_HOSTS += [] if settings.PUBLIC_URL else ["*"]
        _prepare_database()
        listener = _listen(host, port)
        server = web_server(listener)
        start_workers()
        gc.freeze()  # the collector need not walk Django again at every large replay
        self.stdout.write(f"Chaintune is at http://{name}:{listener.getsockname()[1]}/")
        self.stdout.write(f"Its data folder is {data_folder.PATH}. Ctrl-C stops it.")
        self.stdout.flush()
        server.run()


def needs_login(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host != "localhost"


def _prepare_database() -> None:
    migrate()
    if settings.LOGIN_REQUIRED and not User.objects.filter(is_active=True).exists():
        raise CommandError(
            "On a network Chaintune needs a login, and there is no user yet. Make one with "
            "`chaintune createsuperuser` (in a checkout, `python manage.py createsuperuser`).",
            returncode=2,
        )


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        message = f"Cannot listen on {host}, port {port}: {error}. Try another --host or --port."
        raise CommandError(message, returncode=2) from None
