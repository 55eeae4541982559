"""The options of `replay` and `recommend`. They go through the same parser as a page's URL."""

from argparse import BooleanOptionalAction
from dataclasses import replace

from django.core.management.base import CommandParser

from dashboard.management.commands._files import FilesCommand, Options, read_capped
from summarizer import limits, units
from summarizer.analysis.analysis import Analysis
from summarizer.chains.assumptions import NUMBERS
from summarizer.deployment import provider_config
from summarizer.deployment.files import overruled, with_config, with_env
from summarizer.deployment.query import parse_scenario
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.servers import SERVERS
from summarizer.deployment.sources import FILE, Origin
from summarizer.errors import InputError, located
from summarizer.pentagi import catalogue
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.releases import RELEASES

_PASSED_ON = (
    "model",
    "server",
    "reasoning",
    "pentagi",
    "restore",
    "tokens_a_minute",
    *(n.name for n in NUMBERS),
)


class ScenarioCommand(FilesCommand):
    config: bytes | None = None  # the operator's provider configuration
    config_path = ""  # as their .env has it

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("--provider-config", metavar="FILE", help="PentAGI's provider YAML or JSON")
        add(
            "--agent",
            choices=catalogue.AGENTS,
            metavar="TYPE",
            help=f"for a file that does not say: %(choices)s (default: {catalogue.DEFAULT_AGENT})",
        )
        add("--model", metavar="NAME", help="from the catalogue (see `models`); or a provider")
        add(
            "--window",
            action="append",
            metavar="[MODEL=]TOKENS",
            help="such as 32K. Repeatable; with no MODEL, it serves every other model",
        )
        add("--no-guard", action="store_true", help="PentAGI does not know the window")
        add(
            "--server",
            metavar="|".join(SERVERS),
            help="its kind (default: as it ran, or else vllm)",
        )
        add(
            "--reasoning",
            action=BooleanOptionalAction,
            help="your own server is sent earlier reasoning (LLM_SERVER_PRESERVE_REASONING)",
        )
        add("--tokens-a-minute", metavar="TOKENS", help="the account's limit, if it has one")
        add("--pentagi", metavar="|".join(RELEASES), help="its release (main: the newest)")
        for number in NUMBERS:
            add(
                "--" + number.name.replace("_", "-"),
                metavar="N" if number.is_whole else "X",
                help=f"{number.label}. {number.help}",
            )
        add("--restore", action=BooleanOptionalAction, help="(default: by agent)")
        add("--tokenizer", metavar="NAME", help="a Hugging Face model, or a tokenizer.json")

    def read_scenario(self, options: Options) -> Scenario:
        values = {name: str(options[name]) for name in _PASSED_ON if options[name] is not None}
        for given in options["window"] or ():
            model, _, tokens = str(given).rpartition("=")
            values[f"window.{model}" if model else "window"] = tokens or "0"
        values["guard"] = str(not options["no_guard"])
        scenario, errors = parse_scenario(values)
        for name, error in errors.items():
            raise InputError(f"--{name.partition('.')[0].replace('_', '-')}: {error}")
        _check_windows(scenario, options)

        scenario = replace(scenario, origin=Origin(FILE, frozenset(values)))
        env = self.read_env(options)
        if env:
            self.config_path = env.config_path
            scenario = with_env(scenario, env)
        if path := options["provider_config"]:
            with located(path):
                self.config = read_capped(path, limits.PROVIDER_CONFIG)
                config = provider_config.read(self.config)
            for warning in config.warnings:
                self.warn(f"{path}: {warning}")
            if unused := overruled(scenario.lineup, [each.model for each in config.slots.values()]):
                names = units.one_line(units.listed(unused))
                self.warn(f"{path}: --model takes the place of {names}")
            return replace(scenario, lineup=with_config(scenario.lineup, config))
        if env and env.config_path:
            self.warn(
                f"the .env points to {units.one_line(env.config_path)}. Give that file with "
                "--provider-config, for each agent's model and max_tokens"
            )
        return scenario

    def ask_for_windows(self, analysis: Analysis) -> str:
        """Blank when none is missing. It also warns of a window that serves no model."""
        used = {name for model in analysis.models for name in (model.label, name_of(model))}
        for name in analysis.scenario.lineup.windows.keys() - used:
            self.warn(f"--window {units.one_line(name)}=… is ignored: no call goes to that model")
        if _overrides_in_vain(analysis):
            self.refuse("--window serves no model, as each has its own. Write MODEL=TOKENS.")
        if not analysis.unjudged:
            return ""
        named = " ".join(f"--window {name}=TOKENS" for name in analysis.missing_windows)
        return f"Give {named}, or one --window for all." if named else "Give --model or --window."


def _overrides_in_vain(analysis: Analysis) -> bool:
    """A bare window beside models that take a larger one from the catalogue."""
    lineup = analysis.scenario.lineup
    windows = [each.window or 0 for each in analysis.models if name_of(each) not in lineup.windows]
    return bool(lineup.window and windows and min(windows) > lineup.window)


def _check_windows(scenario: Scenario, options: Options) -> None:
    lineup = scenario.lineup
    if options["no_guard"] and not (options["window"] or options["provider_config"]):
        raise InputError("--no-guard goes with --window")
    model = catalogue.MODELS.get(lineup.choice)
    has_window = model.window if model else lineup.choice
    if lineup.window and has_window and not options["provider_config"]:
        raise InputError(
            "a bare --window is not allowed with --model. Write --window MODEL=TOKENS."
        )
