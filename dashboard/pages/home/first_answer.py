"""The start form's answer: the recommended pick, its two files, and where they go."""

from base64 import b64encode
from collections.abc import Sequence
from typing import NamedTuple

from django.urls import reverse

from dashboard.pages.home.start_form import StartForm
from dashboard.state.links import encoded
from dashboard.state.picks import value_changes
from summarizer import units
from summarizer.advice import files
from summarizer.advice.recommend import recommend
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.report import Report
from summarizer.deployment import envfile
from summarizer.deployment.query import scenario_params
from summarizer.errors import InputError

_NEW_CONFIG = "chaintune.provider.yml"
_PREFIXES = {"custom": "LLM_SERVER", "ollama": "OLLAMA_SERVER"}  # of a provider's variables


class Deliverable(NamedTuple):
    key: str
    title: str
    name: str
    content: bytes  # empty where no file can be given
    is_theirs: bool  # then it holds secrets, and is not shown
    where: str
    changes: Sequence[object] = ()
    env_lines: str = ""  # that point PentAGI to it

    @property
    def packed(self) -> str:
        """A patched file keeps its encoding, so it travels as bytes."""
        return b64encode(self.content).decode()

    @property
    def preview(self) -> str:
        return "" if self.is_theirs else self.content.decode()


class FirstAnswer:
    basis = files.BUILT_IN_BASIS

    def __init__(self, form: StartForm, now: Analysis) -> None:
        self.form = form
        self.found = recommend(now.flows, now.scenario)
        self.pick = self.found.picks[0]
        self.picked = now.under(self.pick.applied_to(now.scenario))
        self.report = Report(self.picked)
        self.changes = value_changes(self.pick, now)
        self._warnings = list(form.warnings)
        config = self._config()
        self.files = [self._env(config.changes), config]

    @property
    def warnings(self) -> list[str]:
        return [*map(units.sentence, self._warnings)]

    @property
    def models(self) -> list[str]:
        return [*self.picked.by_model]

    @property
    def workbench_link(self) -> str:
        return f"{reverse('start-workbench')}?{encoded(scenario_params(self.picked.scenario))}"

    @property
    def own_link(self) -> str:
        """Where this answer can be had again. There is none for one made from their files."""
        if self.form.env is not None or self.form.config is not None:
            return reverse("home")
        given = {name: value or None for name, value in self.form.typed.items()}
        return f"{reverse('start')}?{encoded(given)}"

    def _env(self, yaml_changes: Sequence[object]) -> Deliverable:
        if self.form.env is not None:
            try:
                content, changes, _ = envfile.patch(self.form.env, self.pick.preset)
            except InputError as error:
                self._warnings.append(f"You get a new .env, since {error}")
            else:
                where = (
                    "Only the summarizer's settings have changed. Save it as .env beside "
                    "PentAGI's docker-compose.yml, in place of yours."
                )
                return Deliverable("env", "Your .env", "patched.env", content, True, where, changes)
        content = files.pick_env_text(self.found, self.pick, self.picked, yaml_changes).encode()
        where = (
            "Copy its lines into the .env beside PentAGI's docker-compose.yml, in place of those "
            "with the same names."
        )
        return Deliverable("env", "Settings for the .env", "summarizer.env", content, False, where)

    def _config(self) -> Deliverable:
        try:
            if self.form.config is not None:
                return self._patched_config(self.form.config)
            if path := self.form.config_path:
                raise InputError(f"a new YAML would replace {path}. Add that file above")
            return self._new_config()
        except InputError as error:
            where = f"{units.sentence(error)} The max_tokens to set are under “What changes”."
            return Deliverable("config", "The provider's YAML", "", b"", False, where)

    def _patched_config(self, own: bytes) -> Deliverable:
        config = files.patched_config(self.picked, own)
        name = f"patched.provider.{'json' if own.lstrip().startswith(b'{') else 'yml'}"
        where = f"Save it in place of {self.form.config_path or 'the file that you gave'}."
        return Deliverable("config", "Your YAML", name, config.content, True, where, config.changes)

    def _new_config(self) -> Deliverable:
        content, changes, _ = files.new_config(self.picked)
        lines = self._pointing_lines()
        where = (
            "It has each agent's max_tokens. Save it in the same folder, and set these in the .env:"
            if lines
            else "PentAGI reads no file for this provider. Enter these models and max_tokens in "
            "its web interface, under Settings, Providers."
        )
        return Deliverable(
            "config", "The provider's YAML", _NEW_CONFIG, content, False, where, changes, lines
        )

    def _pointing_lines(self) -> str:
        """PentAGI's Compose file mounts the host's file at a fixed path."""
        provider = files.provider_of(self.picked)
        if not (prefix := _PREFIXES.get(provider)):
            return ""
        return (
            f"PENTAGI_{prefix}_CONFIG_PATH=./{_NEW_CONFIG}\n"
            f"{prefix}_CONFIG_PATH=/opt/pentagi/conf/{provider}.provider.yml"
        )
