import io
import sys
from typing import Any

from django.core.management.base import CommandParser

from dashboard.management.commands._scenario import ASK_ABOUT_AN_ERROR, ScenarioCommand
from dashboard.pages.export.report import report_html
from summarizer.advice.as_markdown import handover_markdown
from summarizer.advice.handover import Handover
from summarizer.analysis.analysis import analyse
from summarizer.analysis.output.as_json import report_json
from summarizer.analysis.output.as_text import report_text
from summarizer.analysis.report import Report


class Command(ScenarioCommand):
    help = "Replay chains through PentAGI's summarizer, and report what fits."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        form = parser.add_mutually_exclusive_group().add_argument
        form("--json", action="store_true", help="print every call, as JSON")
        form("--html", action="store_true", help="print a report to hand over, as one HTML file")
        form("--markdown", action="store_true", help="print it as Markdown, for a ticket")
        parser.add_argument(
            "--check",
            action="store_true",
            help="exit 1 unless all calls fit, and 2 if that is unknown",
        )

    def handle(self, *_: Any, **options: Any) -> None:
        scenario = self.read_scenario(options)
        analysis = analyse(self.read_flows(options), scenario)
        question = self.ask_for_windows(analysis)
        report = Report(analysis)
        if options["html"] or options["markdown"]:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")  # whatever the locale
            write = report_html if options["html"] else handover_markdown
            ran = self.in_force(analysis, with_files=False)
            self.stdout.write(write(Handover.for_others(analysis.flows, ran, scenario)))
        else:
            self.stdout.write((report_json if options["json"] else report_text)(report))
        if report.verdict.cause == "guard":
            self.warn("the verdict turns on PentAGI's release. Give --pentagi.")
        elif report.verdict.cause == "error":
            self.warn(ASK_ABOUT_AN_ERROR)
        elif question:
            self.warn(f"a window is missing. {question}")
        if options["check"] and report.verdict.exit_status:
            sys.exit(report.verdict.exit_status)
