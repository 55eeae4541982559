"""`chaintune token`: makes a token for the API and for streaming."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from dashboard.models import ApiToken
from dashboard.pages.stream.forms import TokenForm
from dashboard.storage.migrating import migrate
from dashboard.web.fields import first_error


class Command(BaseCommand):
    help = "Print a new API token, for PentAGI's LANGFUSE_SECRET_KEY or for a script."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", help="the installation or script that gets it")

    def handle(self, *_: Any, name: str, **options: Any) -> None:
        form = TokenForm({"name": name})
        if not form.is_valid():
            raise CommandError(first_error(form), returncode=2)
        migrate()
        self.stdout.write(ApiToken.issue(form.cleaned_data["name"]))
