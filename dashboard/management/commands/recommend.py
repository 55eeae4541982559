from dataclasses import replace
from typing import Any

from dashboard.management.commands._files import FilesCommand
from summarizer import envfile, units
from summarizer.analysis.measures import evaluate
from summarizer.analysis.recommend import recommend
from summarizer.analysis.scenario import Chain, Scenario
from summarizer.analysis.verdict import env_comments


class Command(FilesCommand):
    help = "Search for better settings for these chains and this model, and print the .env."

    def report(self, chains: list[Chain], scenario: Scenario, options: dict[str, Any]) -> None:
        found = recommend(chains, scenario, self.show_progress)
        self.show_progress(None)
        pick, now = found.picks[0], found.current
        comments = [
            *env_comments(evaluate(chains, replace(scenario, preset=pick.preset))),
            found.explanation,
            f"Cost: about {pick.cost} ({units.change(now.cost.amount, pick.cost.amount)}). "
            f"Cut prompts: {pick.cut_prompts} ({pick.cut_prompts - now.cut_prompts:+}).",
            pick.note,
            found.warning,
        ]
        self.stdout.write(envfile.write(pick.preset, filter(None, comments)))
        if not found.trials:
            self.stderr.write(f"warning: {found.explanation} Give --model or --window.")

    def show_progress(self, share: float | None) -> None:
        if self.stderr.isatty():
            text = "" if share is None else f"Searching: {share:.0%}. Ctrl-C cancels."
            self.stderr.write(f"\r{text:40}\r", style_func=str, ending="")
