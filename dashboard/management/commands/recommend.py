from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from dashboard.management.commands._scenario import ScenarioCommand
from summarizer.advice import files
from summarizer.advice.recommend import recommend
from summarizer.advice.recommendation import PICKS
from summarizer.analysis.analysis import analyse
from summarizer.analysis.longer_run import parsed_builtin_flows
from summarizer.deployment.provider_config import Change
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

    def handle(self, *args: Any, **options: Any) -> None:
        with self.refusing_bad_input():
            scenario = self.read_scenario(options)
            for name in ("flow", "agent", "tokenizer"):
                if options[name] is not None and not options["files"]:
                    raise InputError(f"--{name} goes with a FILE")
            flows = self.read_flows(options) if options["files"] else parsed_builtin_flows()
            now = analyse(flows, scenario)
            question, out = self.ask_for_windows(now), options["write_provider_config"]
            if question and (
                out or self.config or not options["files"] or now.least_headroom is not None
            ):
                raise InputError(f"a window is missing. {question}")
            if out and not self.config and (reason := files.why_no_new_config(now)):
                raise InputError(reason)

            found = recommend(flows, scenario, self.show_progress)
            self.show_progress(None)
            pick = found.picks[PICKS.index(options["pick"]) if found.trials else 0]
            picked = now.under(pick.applied_to(scenario))
            changes: list[Change] = []
            if out:
                own = self.config
                content, changes, _ = (
                    files.patched_config(picked, own) if own else files.new_config(picked)
                )
                Path(out).write_bytes(content)
        self.stdout.write(files.pick_env_text(found, pick, picked, changes))
        if found.warning or not found.trials:
            self.warn(found.warning or f"{found.explanation} {question}".strip())

    def show_progress(self, share: float | None) -> None:
        if self.stderr.isatty():
            text = "" if share is None else f"Searching: {share:.0%}. Ctrl-C cancels."
            self.stderr.write(f"\r{text:40}\r", style_func=str, ending="")
