"""The options of `replay` and `recommend`. They go through the same parser as a page's URL."""

from argparse import BooleanOptionalAction
from collections.abc import Sequence
from dataclasses import replace

from django.core.management.base import CommandParser

from dashboard.connectors.model_servers.counter import ServerCounter
from dashboard.management.commands._files import FilesCommand, Options, read_capped
from dashboard.management.commands._server import KEY_VARIABLE, ServerOption
from summarizer import limits, units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.longer_run import parsed_builtin_flows
from summarizer.chains.assumptions import NUMBERS
from summarizer.deployment import provider_config
from summarizer.deployment.changes import BY_MODEL, Change, in_order
from summarizer.deployment.differences import changes_of, diff, with_gaps_filled
from summarizer.deployment.files import changes_of_files
from summarizer.deployment.models import OWN
from summarizer.deployment.provider_config import ProviderConfig, SlotConfig
from summarizer.deployment.query import read_values
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.servers import SERVERS
from summarizer.deployment.sources import SERVER
from summarizer.errors import InputError, located
from summarizer.flows.parsed import ParsedFlow
from summarizer.flows.recordings import FlowRecording
from summarizer.intake.parsing import NO_TEXT_TO_COUNT
from summarizer.pentagi import catalogue
from summarizer.pentagi.model_names import is_same_model, name_of
from summarizer.pentagi.releases import RELEASES

_PASSED_ON = (
    "model",
    "server",
    "reasoning",
    "pentagi",
    "refusal",
    "restore",
    "tokens_a_minute",
    *(n.name for n in NUMBERS),
)
ASK_ABOUT_AN_ERROR = (
    "was that error about size? If so, give --refusal size, and --window MODEL=TOKENS if you know "
    "the limit. If not, give --refusal other."
)


class ScenarioCommand(FilesCommand):
    takes_agent = True
    config: bytes | None = None  # the operator's provider configuration
    file_changes: list[Change] = []  # those that their files and their server make
    _server: ServerOption | None = None
    # With a server, the flows are read early, since their models decide what is taken from it.
    _recordings: list[FlowRecording] = []
    _flows: Sequence[ParsedFlow] = ()

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("--provider-config", metavar="FILE", help="PentAGI's provider YAML or JSON")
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
        add("--refusal", metavar="size|other", help="the cause of an error that states no limit")
        for number in NUMBERS:
            add(
                "--" + number.name.replace("_", "-"),
                metavar="N" if number.is_whole else "X",
                help=f"{number.label}. {number.help}",
            )
        add("--restore", action=BooleanOptionalAction, help="(default: by agent)")
        add("--tokenizer", metavar="NAME", help="a Hugging Face model, or a tokenizer.json")
        add(
            "--server-url",
            metavar="URL",
            help="your model server, which tells its kind and windows, and is sent the flows' "
            f"text to count, unless --tokenizer does that. Its key goes in {KEY_VARIABLE}",
        )

    def read_scenario(self, options: Options) -> Scenario:
        """Read the options and the operator's files, as changes to each flow as it ran."""
        values = {name: str(options[name]) for name in _PASSED_ON if options[name] is not None}
        for given in options["window"] or ():
            model, _, tokens = str(given).rpartition("=")
            values[f"window.{model}" if model else "window"] = tokens or "0"
            values["guard"] = str(not options["no_guard"])
        server = self._read_server(options)
        if server and (name := options["model"]):
            with located("--model"):
                server.server.model_for(name)
            values["model"] = OWN + name
        typed, assumptions, errors = read_values(values, [options["model"] or ""] if server else ())
        for name, error in errors.items():
            raise InputError(f"--{name.partition('.')[0].replace('_', '-')}: {error}")
        chosen = next((change.value for change in typed if change.name == "model"), "")
        _check_windows(chosen, values, options)
        of_files = self._read_files(options, chosen)
        # Where both give a value, the option is the later change, and so it wins.
        scenario = Scenario(changes=tuple(in_order([*of_files, *typed])), typed=assumptions)
        if not server:
            return scenario
        told = server.changes(scenario, self._flows)
        self.file_changes = [*self.file_changes, *(c for c in told if c.kind != "model")]
        # An option that describes a model also wins over the server, as a what-if.
        what_ifs = [change for change in typed if change.kind in BY_MODEL]
        return scenario.with_changes([*told, *what_ifs])

    def _read_server(self, options: Options) -> ServerOption | None:
        if options["server_url"] and not self._server:
            self._server = ServerOption(options["server_url"], self.warn)
            self._recordings = self.read_recordings(options) if options["files"] else []
            self._flows = self.parsed(self._recordings, options) or parsed_builtin_flows()
        return self._server

    def read_flows(self, options: Options) -> list[ParsedFlow]:
        """Read the flows, after the scenario. With --server-url, that server counts them."""
        if not self._server:
            return super().read_flows(options)
        if options["tokenizer"]:
            return [*self._flows]
        try:
            counter = ServerCounter(self._server.server, self._server.busiest_model)
            if any(flow.log.is_stripped for flow in self._recordings):
                raise InputError(NO_TEXT_TO_COUNT)
        except InputError as error:
            self.warn(f"tokens are estimated, because {error}")
            return [*self._flows]
        self.stderr.write(f"Counting tokens at {self._server.server.api.root}.", style_func=str)
        with located("--server-url"):
            return self.parsed(self._recordings, options, counter)

    def _read_files(self, options: Options, chosen: str) -> list[Change]:
        env, config = self.read_env(options), None
        if path := options["provider_config"]:
            with located(path):
                self.config = read_capped(path, limits.PROVIDER_CONFIG)
                config = provider_config.read(self.config)
            for warning in config.warnings:
                self.warn_of_file(f"{path}: {warning}")
        elif env and env.config_path:
            self.warn_of_file(
                f"the .env points to {units.one_line(env.config_path)}. Give that file with "
                "--provider-config, for each agent's model and max_tokens"
            )
        self.file_changes = changes_of_files(env, config)
        if not (chosen and config):
            return self.file_changes
        config, overruled = _under_chosen_model(config, chosen)
        if overruled:
            self.warn(
                f"{path}: --model takes the place of {units.one_line(units.listed(overruled))}"
            )
        return changes_of_files(env, config, chosen)

    def in_force(self, judged: Analysis, *, with_files: bool) -> Scenario:
        """Return what the operator runs now: the flows as they ran, perhaps with their files.

        An option that gives what nothing records is a fact, and is no change to deploy.
        """
        scenario = judged.scenario
        # In any case the files tell that there is a YAML, which no new one may replace.
        of_the_yaml = [c for c in self.file_changes if c.kind in ("config_path", "named_slots")]
        given = replace(scenario, changes=tuple(self.file_changes if with_files else of_the_yaml))
        deployment = with_gaps_filled(given.deployment, scenario.deployment)
        return given.with_changes(changes_of(diff(given.deployment, deployment)))

    def ask_for_windows(self, analysis: Analysis) -> str:
        """Say which windows to give, if any is missing. Warn of a window that serves no model."""
        used = {name for model in analysis.models for name in (model.label, name_of(model))}
        windows = {c.subject: int(c.value) for c in analysis.scenario.changes if _is_window(c)}
        for name in windows.keys() - used:
            if name is not None:
                self.warn(
                    f"--window {units.one_line(name)}=… is ignored: no call goes to that model"
                )
        others = [model.window or 0 for model in analysis.models if name_of(model) not in windows]
        if None in windows and others and min(others) > windows[None]:
            self.refuse("--window serves no model, as each has its own. Write MODEL=TOKENS.")
        if not analysis.unjudged:
            return ""
        named = " ".join(f"--window {name}=TOKENS" for name in analysis.missing_windows)
        return f"Give {named}, or one --window for all." if named else "Give --model or --window."


def _is_window(change: Change) -> bool:
    return change.kind == "window" and change.value.isdecimal() and change.source != SERVER


def _under_chosen_model(config: ProviderConfig, chosen: str) -> tuple[ProviderConfig, list[str]]:
    """Leave out the YAML's models that --model replaces, with their prices, and name them.

    A provider as --model leaves in place those of the YAML's models that are its own.
    """
    slots, overruled = {}, []
    for name, slot in config.slots.items():
        is_the_chosen = not slot.model or is_same_model(slot.model, chosen)
        if f"{chosen}/{slot.model}" in catalogue.MODELS:
            slots[name] = slot
        else:
            slots[name] = SlotConfig("", slot.max_tokens, slot.prices if is_the_chosen else None)
            overruled += [] if is_the_chosen else [slot.model]
    return replace(config, slots=slots), [*dict.fromkeys(overruled)]


def _check_windows(chosen: str, values: dict[str, str], options: Options) -> None:
    if options["no_guard"] and not (options["window"] or options["provider_config"]):
        raise InputError("--no-guard goes with --window")
    model = catalogue.MODELS.get(chosen)
    has_window = model.window if model else chosen in catalogue.PROVIDERS
    if "window" in values and has_window and not options["provider_config"]:
        raise InputError(
            "a bare --window is not allowed with --model. Write --window MODEL=TOKENS."
        )
