"""`chaintune verify`: compares a replay with the flows' own record."""

import sys
from typing import Any

from django.core.management.base import CommandParser

from dashboard.management.commands._files import FilesCommand
from summarizer import units
from summarizer.analysis.output.verified import verification_json, verification_text
from summarizer.analysis.verification import NO_RECORD, Verification


class Command(FilesCommand):
    help = (
        "Hold a replay against the bill, and tell which settings the flows ran with. "
        "With --env, exit 1 if they did not run with that file."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def handle(self, *_: Any, **options: Any) -> None:
        env = self.read_env(options)
        flows = self.read_flows(options)
        found = Verification(flows)
        if not found.flows:
            self.refuse(NO_RECORD)
        for flow in flows:
            if flow not in found.flows:
                self.warn(f"{flow.name} is left out: it has no record of a run")

        preset = env.preset if env else None
        if options["json"]:
            self.stdout.write(verification_json(found, preset))
        else:
            self.stdout.write(
                verification_text(found, preset, units.one_line(options["env"] or ""))
            )
        if preset and not found.reproduces(preset):
            sys.exit(1)
