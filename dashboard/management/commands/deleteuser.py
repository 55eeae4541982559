"""`chaintune deleteuser`: removes a user, which also ends their logins."""

from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError, CommandParser

from dashboard.storage.migrating import migrate


class Command(BaseCommand):
    help = "Remove a user. The flows are shared, and so they stay."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def handle(self, *_: Any, name: str, **options: Any) -> None:
        migrate()
        deleted, _by_table = User.objects.filter(username=name).delete()
        if not deleted:
            names = ", ".join(User.objects.values_list("username", flat=True)) or "none"
            raise CommandError(f"There is no such user. The users are: {names}.", returncode=2)
        self.stdout.write(f"Removed {name}.")
