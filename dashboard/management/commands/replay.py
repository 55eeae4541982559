import sys
from typing import Any

from django.core.management.base import CommandParser

from dashboard.management.commands._scenario import ScenarioCommand
from summarizer.analysis.analysis import analyse
from summarizer.analysis.report import Report
from summarizer.output.as_json import report_json
from summarizer.output.as_text import report_text


class Command(ScenarioCommand):
    help = "Replay chains through PentAGI's summarizer, and report what fits."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        form = parser.add_mutually_exclusive_group().add_argument
        form("--json", action="store_true", help="print every call, as JSON")
        parser.add_argument("--check", action="store_true", help="exit 1 if a call does not fit")

    def handle(self, *_: Any, **options: Any) -> None:
        with self.refusing_bad_input():
            scenario = self.read_scenario(options)
            analysis = analyse(self.read_flows(options), scenario)
        report = Report(analysis)
        self.stdout.write(report_json(report) if options["json"] else report_text(report))

        question = self.ask_for_windows(analysis)
        is_partly_judged = analysis.least_headroom is not None or self.config is not None
        if options["check"] and analysis.fits is False:
            sys.exit(1)
        if question and is_partly_judged:
            (self.refuse if options["check"] else self.warn)(f"a window is missing. {question}")
        elif options["check"] and analysis.fits is None:
            self.warn(f"with no {'window' if question else 'calls'}, --check has nothing to check")
