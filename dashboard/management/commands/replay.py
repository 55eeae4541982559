"""`chaintune replay`: judges flows under some settings, and against a baseline."""

import io
import math
import sys
from typing import Any

from django.core.management.base import CommandParser

from dashboard.management.commands._files import Options
from dashboard.management.commands._scenario import ASK_ABOUT_AN_ERROR, ScenarioCommand
from dashboard.pages.export.report import report_html
from summarizer.advice.as_markdown import comparison_markdown, handover_markdown
from summarizer.advice.handover import Handover
from summarizer.analysis.analysis import Analysis, analyse
from summarizer.analysis.baseline import TOLERANCE, Comparison
from summarizer.analysis.output.as_json import report_json
from summarizer.analysis.output.as_text import report_text
from summarizer.analysis.report import Report
from summarizer.deployment.scenario import Scenario
from summarizer.errors import InputError
from summarizer.flows.anonymous import anonymous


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
            help="exit 1 unless all calls fit and nothing regresses, and 2 if the fit is unknown",
        )
        add = parser.add_argument
        add("--baseline", metavar="OLD.env", help="show what gets better and worse than under this")
        add("--baseline-config", metavar="OLD.yml", help="its YAML (default: --provider-config)")
        add(
            "--tolerance",
            type=float,
            metavar="SHARE",
            help=f"by which a measure may get worse than the baseline's (default: {TOLERANCE})",
        )

    def handle(self, *_: Any, **options: Any) -> None:
        baseline = self.read_baseline(options)
        scenario = self.read_scenario(options)
        analysis = analyse(self.read_flows(options), scenario)
        question = self.ask_for_windows(analysis)
        report, comparison = Report(analysis), None
        if baseline:
            tolerance = TOLERANCE if options["tolerance"] is None else options["tolerance"]
            comparison = Comparison(analysis.under(baseline), analysis, tolerance)
        if options["html"] or options["markdown"]:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")  # whatever the locale
            self.stdout.write(self.document(analysis, comparison, is_html=options["html"]))
        else:
            self.stdout.write((report_json if options["json"] else report_text)(report, comparison))
        if report.verdict.cause == "guard":
            self.warn("the verdict turns on PentAGI's release. Give --pentagi.")
        elif report.verdict.cause == "error":
            self.warn(ASK_ABOUT_AN_ERROR)
        elif question:
            self.warn(f"a window is missing. {question}")
        status = 1 if comparison and comparison.regressions else report.verdict.exit_status
        if options["check"] and status:
            sys.exit(status)

    def read_baseline(self, options: Options) -> Scenario | None:
        """Read the same options, with the old files in place of the new."""
        if options["baseline"] is None:
            if options["baseline_config"] or options["tolerance"] is not None:
                raise InputError("--baseline-config and --tolerance go with --baseline")
            return None
        if not 0 <= (options["tolerance"] or 0) < math.inf:
            raise InputError("--tolerance must be a share of 0 or more, such as 0.1 for 10%")
        config = options["baseline_config"] or options["provider_config"]
        # A slip in the old files is no fault of the change, which may well be mending it.
        is_strict, self.is_strict = self.is_strict, False
        scenario = self.read_scenario(
            options | {"env": options["baseline"], "provider_config": config}
        )
        self.is_strict, self.config = is_strict, None
        return scenario

    def document(self, analysis: Analysis, comparison: Comparison | None, *, is_html: bool) -> str:
        """Write a page to hand over, which quotes no chain."""
        if comparison and not is_html:
            flows = anonymous(analysis.flows)
            sides = (analyse(flows, side.scenario) for side in (comparison.baseline, analysis))
            baseline, judged = sides
            return comparison_markdown(Comparison(baseline, judged, comparison.tolerance))
        before = (
            comparison.baseline.scenario
            if comparison
            else self.in_force(analysis, with_files=False)
        )
        handover = Handover.for_others(analysis.flows, before, analysis.scenario)
        return report_html(handover) if is_html else handover_markdown(handover)
