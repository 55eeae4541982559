"""`chaintune createsuperuser`: adds a user who can log in."""

from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from dashboard.storage.migrating import migrate


class Command(createsuperuser.Command):
    help = "Add a user. It also works before the first `serve`."

    def execute(self, *args: Any, **options: Any) -> Any:
        migrate()
        return super().execute(*args, **options)
