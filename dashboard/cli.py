import os
import sys

from django.core.management import execute_from_command_line

from dashboard import data_folder

_USAGE = """\
usage: chaintune COMMAND [--help]

  serve            start the dashboard
  replay           replay chain files, and report what fits
  recommend        search for better settings, and print the .env
  verify           hold a replay against the bill, and tell which settings a flow ran with
  models           list the catalogue's models
  token            make an API token, for streaming
  createsuperuser  add a user, for serving on a network
  changepassword   change a user's password
"""
_WITHOUT_DATABASE = ("replay", "recommend", "verify", "models")


def main() -> None:
    # Not setdefault: an operator's shell may point at another Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "dashboard.settings"
    if sys.argv[1:] in ([], ["help"], ["-h"], ["--help"]):
        print(_USAGE, end="")
        return
    if sys.argv[1] not in _WITHOUT_DATABASE:
        try:
            data_folder.prepare()
        except OSError as error:
            print(f"Cannot use {data_folder.PATH} for data: {error.strerror}.", file=sys.stderr)
            sys.exit(2)
    execute_from_command_line(sys.argv)
