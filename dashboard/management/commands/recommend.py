"""`chaintune recommend`: searches for settings, and prints the .env."""

import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from dashboard.management.commands._files import Options
from dashboard.management.commands._scenario import ASK_ABOUT_AN_ERROR, ScenarioCommand
from summarizer import units
from summarizer.advice.explanation import gain
from summarizer.advice.handover import SYNTHETIC, Handover
from summarizer.advice.recommend import recommend
from summarizer.advice.recommendation import PICKS, WindowRow
from summarizer.advice.windows import window_table
from summarizer.analysis.analysis import Analysis, analyse
from summarizer.analysis.longer_run import parsed_builtin_flows
from summarizer.analysis.notes import on_a_longer_run
from summarizer.analysis.output.as_text import table
from summarizer.analysis.verdict import verdict_of
from summarizer.errors import InputError


class Command(ScenarioCommand):
    help = (
        "Search for settings and max_tokens that fit these flows, and print the .env. "
        "With no FILE, the search runs on built-in synthetic flows."
    )
    files_needed = "*"

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--pick", choices=PICKS, default=PICKS[0], help="(default: %(default)s)"
        )
        parser.add_argument(
            "--write-provider-config",
            metavar="OUT",
            help="write --provider-config with the new max_tokens to OUT, or a new file",
        )
        add = parser.add_argument
        add("--windows", action="store_true", help="print what each common window buys instead")
        add("--json", action="store_true", help="with --windows, print it as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        scenario = self.read_scenario(options)
        _check(options)
        flows = self.read_flows(options) if options["files"] else parsed_builtin_flows()
        if options["windows"]:
            write = _windows_json if options["json"] else _windows_text
            self.stdout.write(write(window_table(flows, scenario)))
        else:
            self.recommend(analyse(flows, scenario), options)

    def recommend(self, now: Analysis, options: Options) -> None:
        question, out = self.ask_for_windows(now), options["write_provider_config"]
        is_needed = out or self.config or not options["files"] or now.least_headroom is not None
        if question and is_needed:
            raise InputError(f"a window is missing. {question}")
        is_first = options["pick"] == PICKS[0]
        found = recommend(now.flows, now.scenario, self.show_progress, alone=is_first)
        self.show_progress(None)
        pick = found.picks[PICKS.index(options["pick"]) if found.trials else 0]
        picked = now.under(pick.applied_to(now.scenario))
        before = now.under(self.in_force(now, with_files=True))
        handover = Handover.between(before, picked, self.config, out and Path(out).name)
        deploy = handover.deploy
        if out:
            Path(out).write_bytes(deploy.any_config())
        if out and deploy.in_pages:
            self.warn(f"{out} has the values, but no YAML reaches this provider. See the steps.")
        basis = "" if options["files"] else SYNTHETIC
        self.stdout.write(deploy.env(found.warning, basis, pick.note))
        if found.warning or not found.trials:
            self.warn(found.warning or f"{found.explanation} {question}".strip())
        if handover.after.unread_error:
            self.warn(ASK_ABOUT_AN_ERROR)
        if found.trials:
            is_healthy = verdict_of(now).state == "fits"
            said = [
                gain(picked, now) if is_healthy else "",
                found.explanation if is_first else "",
                on_a_longer_run(picked),
                basis,
            ]
            self.explain(handover, " ".join(filter(None, said)))

    def explain(self, handover: Handover, gist: str) -> None:
        """Print the changes and the steps on standard error, so that the .env can be piped."""
        deploy = handover.deploy
        lines = []
        for group, rows in groupby(handover.changes, lambda row: row.group):
            lines.append(f"{group}:")
            lines += [f"  {row.name}: {row.before} -> {row.after}. {row.reason}" for row in rows]
        lines += [
            gist,
            *(
                f"The YAML sets {change}."
                for change in (deploy.name and deploy.config_changes) or ()
            ),
            "",
        ]
        for number, step in enumerate(deploy.steps, 1):
            details = [f"{field} of {slots}: {value}" for slots, field, value in step.table]
            details += step.code.splitlines()
            lines += [f"{number}. {step.text}", *(f"     {detail}" for detail in details if detail)]
        self.stderr.write("\n".join(lines), style_func=str)

    def show_progress(self, share: float | None) -> None:
        if self.stderr.isatty():
            text = "" if share is None else f"Searching: {share:.0%}. Ctrl-C cancels."
            self.stderr.write(f"\r{text:40}\r", style_func=str, ending="")


def _check(options: Options) -> None:
    for name in ("flow", "agent", "tokenizer"):
        if options[name] is not None and not options["files"]:
            raise InputError(f"--{name} goes with a FILE")
    if options["json"] and not options["windows"]:
        raise InputError("--json goes with --windows")
    if options["windows"] and options["write_provider_config"]:
        raise InputError("--windows writes no file")


def _windows_json(rows: Sequence[WindowRow]) -> str:
    return json.dumps([vars(row) | {"cost": row.cost._asdict()} for row in rows])


def _windows_text(rows: Sequence[WindowRow]) -> str:
    heads = ("Window", "State", "Word for word", "Look-backs", "Summaries", "Cost, about", "Flag")
    cells = [
        (
            *(units.window(row.window), row.state, units.size(row.verbatim)),
            *(units.number(row.look_backs), units.number(row.summaries), str(row.cost), row.flag),
        )
        for row in rows
    ]
    enough = (units.window(row.window) for row in rows if row.is_enough)
    return "\n".join(
        [
            table([heads, *cells]),
            *(f"More than {w} buys nothing, even on a longer run." for w in enough),
            *dict.fromkeys(row.caveat for row in rows if row.caveat),
        ]
    )
