"""The entry point of the `chaintune` command."""

import gc
import os
import sys
from importlib.metadata import version
from typing import NoReturn

from django.conf import settings
from django.core.management import execute_from_command_line
from django.db import Error as DatabaseError

from dashboard import data_folder
from summarizer import units

_USAGE = """\
usage: chaintune COMMAND [--help]
       chaintune --version

  serve            start the dashboard
  replay           replay chain files, and report what fits
  recommend        search for better settings, and print the .env
  verify           hold a replay against the bill, and tell which settings a flow ran with
  strip            write flows with no text, for a repository or a bug report
  models           list the catalogue's models
  token            make an API token, for streaming
  createsuperuser  add a user, for serving on a network
  changepassword   change a user's password
  deleteuser       remove a user
"""
_WITHOUT_DATABASE = ("replay", "recommend", "verify", "strip", "models")
OBJECTS_BETWEEN_COLLECTIONS = 20_000  # starting and replaying make many, and hardly any cycles


def main() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    # Not setdefault: an operator's shell may point at another Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "dashboard.settings"
    if sys.argv[1:] in ([], ["help"], ["-h"], ["--help"]):
        print(_USAGE, end="")
        return
    if sys.argv[1] in ("--version", "version") or sys.argv[2:] == ["--version"]:
        print(f"chaintune {version('chaintune')}")
        return
    if sys.argv[1] not in _WITHOUT_DATABASE:
        try:
            data_folder.prepare()
            str(settings.SECRET_KEY)  # made now, since later there may be no room for it
        except OSError as error:
            _give_up(f"Cannot use {data_folder.PATH} for data: {error.strerror}.")
    try:
        execute_from_command_line(sys.argv)
    except DatabaseError as error:
        _give_up(_database_failure(error))


def _database_failure(error: DatabaseError) -> str:
    from dashboard import faults  # late, since it needs Django to be set up

    said = units.one_line(" ".join(str(error).split()), 400).rstrip(".")
    advice: dict[faults.Fault | None, str] = {
        faults.DAMAGED: " Restore it from a backup, or move it away to start afresh.",
        faults.FULL_DISK: " Free some space on its disk.",
    }
    name = settings.DATABASES["default"]["NAME"]
    return f"Cannot use the database {name}: {said}.{advice.get(faults.fault_of(error), '')}"


def _give_up(message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(2)
