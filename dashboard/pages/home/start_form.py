"""The form that needs no flow. Its two files hold API keys, and are only ever in memory."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from dashboard.pages.home.deployment_form import FIELDS, read_deployment
from summarizer import units
from summarizer.analysis.analysis import Analysis, analyse
from summarizer.analysis.longer_run import parsed_builtin_flows
from summarizer.deployment import envfile, provider_config
from summarizer.deployment.files import after_config, with_env
from summarizer.deployment.lineup import ALL, Shelf
from summarizer.errors import InputError
from summarizer.pentagi import model_names as lookup
from summarizer.pentagi.model_names import is_same_model, name_of


class StartForm:
    def __init__(
        self,
        typed: Mapping[str, str],
        shelf: Shelf,
        env: bytes | None = None,
        config: bytes | None = None,
    ) -> None:
        self.typed, self.shelf, self.env, self.config = typed, shelf, env, config
        self.scenario, self.errors = read_deployment(typed, shelf)
        self.served_name = self.scenario.lineup.slot(ALL).model
        self.warnings: list[str] = []
        self.config_path = ""  # as their .env has it
        if env is not None:
            with self._reading("env"):
                self._take_env(envfile.read(env))
        if config is not None:
            with self._reading("config"):
                self._take_config(provider_config.read(config))

    def analysed(self) -> Analysis | None:
        """The built-in flows under the operator's present settings. None if there are errors."""
        if self.errors:
            return None
        now = analyse(parsed_builtin_flows(), self.scenario)
        if problem := self._window_problem(now):
            self.errors["window"] = problem
            return None
        self.warnings += self._doubts(now)
        return now

    @property
    def errors_by_field(self) -> dict[str, str]:
        """Blank for a field that has none, which clears its last one."""
        return dict.fromkeys((*FIELDS, "env", "config"), "") | self.errors

    @contextmanager
    def _reading(self, field: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.errors[field] = "\n".join(map(units.sentence, str(error).splitlines()))

    def _take_env(self, env: envfile.EnvFile) -> None:
        """What was typed goes before what the file says."""
        self.scenario = with_env(self.scenario, env)
        self.config_path = env.config_path
        self.warnings += [f"Your .env: {each}" for each in env.warnings]

    def _take_config(self, config: provider_config.ProviderConfig) -> None:
        """It comes back with its own models, so the answer has to be for those."""
        self.scenario = replace(self.scenario, lineup=after_config(self.scenario.lineup, config))
        self.warnings += [f"Your YAML: {each}" for each in config.warnings]

    def _window_problem(self, now: Analysis) -> str:
        if now.missing_windows:
            return (
                f"Give the window that your server runs {units.listed(now.missing_windows)} with."
            )
        if now.unjudged:
            return "Give a model, or the window that yours is served with."
        window = self.scenario.lineup.window
        if window and all(model.window != window for model in now.models):
            return f"Leave this blank: the window is known for {now.target}."
        return ""

    def _doubts(self, now: Analysis) -> Iterator[str]:
        if self.config is not None and self.typed["model"]:
            named = [slot.model for slot in self.scenario.lineup.slots.values() if slot.model]
            typed = self.typed["model"]
            others = [each for each in dict.fromkeys(named) if not is_same_model(each, typed)]
            if others:
                yield f"Your YAML's models stay as they are: {units.listed(others)}"
        if ":" in self.served_name and not self.scenario.lineup.server:
            yield "If the server is Ollama, say so under Server: it needs another YAML"
        is_used = self.served_name in map(name_of, now.models)
        if is_used and (near := lookup.suggestions(self.served_name, self.shelf.choices)):
            yield (
                f"“{self.served_name}” is taken as a model that you serve yourself. If you meant "
                f"{' or '.join(near)}, give that and no window"
            )
