import io
import sys
from dataclasses import replace
from typing import Any

from django.core.management.base import CommandParser
from django.http import QueryDict

from dashboard.management.commands._scenario import ScenarioCommand
from dashboard.pages.report.contents import Handover, Side
from dashboard.pages.report.file import report_html
from dashboard.state.models import beside
from dashboard.state.presets import DEFAULTS
from dashboard.state.query import PageQuery
from summarizer.analysis.analysis import Analysis, analyse
from summarizer.analysis.output.as_json import report_json
from summarizer.analysis.output.as_text import report_text
from summarizer.analysis.report import Report
from summarizer.deployment.lineup import Shelf
from summarizer.pentagi.settings import DEFAULT_PRESET


class Command(ScenarioCommand):
    help = "Replay chains through PentAGI's summarizer, and report what fits."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        form = parser.add_mutually_exclusive_group().add_argument
        form("--json", action="store_true", help="print every call, as JSON")
        form("--html", action="store_true", help="print a report to hand over, as one HTML file")
        parser.add_argument(
            "--check",
            action="store_true",
            help="exit 1 unless all calls fit, and 2 if that is unknown",
        )

    def handle(self, *_: Any, **options: Any) -> None:
        with self.refusing_bad_input():
            scenario = self.read_scenario(options)
            analysis = analyse(self.read_flows(options), scenario)
        question = self.ask_for_windows(analysis)
        report = Report(analysis)
        if options["html"]:
            self.write_html(analysis)
        else:
            self.stdout.write((report_json if options["json"] else report_text)(report))
        if report.verdict.cause == "guard":
            self.warn("the verdict turns on PentAGI's release. Give --pentagi.")
        elif question:
            self.warn(f"a window is missing. {question}")
        if options["check"] and report.verdict.exit_status:
            sys.exit(report.verdict.exit_status)

    def write_html(self, analysis: Analysis) -> None:
        scenario = analysis.scenario
        query = PageQuery(QueryDict(), scenario, {}, Shelf(), None, [], standard=True, flow_ids=[])
        old = Side(DEFAULTS, replace(scenario, preset=DEFAULT_PRESET))
        handover = Handover(
            analysis.flows, old, Side("The .env", scenario), beside(query, scenario)
        )
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # as the file says, whatever the locale
        self.stdout.write(report_html(handover))
