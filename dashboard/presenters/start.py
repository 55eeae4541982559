"""The start form's answer: the recommended pick, its two files, and where they go."""

from base64 import b64encode
from typing import NamedTuple

from django.urls import reverse

from dashboard.forms.start import StartForm
from dashboard.pages.links import encoded
from dashboard.presenters.picks import value_changes
from summarizer import envfile, units
from summarizer.advice import files
from summarizer.advice.recommend import recommend
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.report import Report
from summarizer.errors import InputError
from summarizer.scenario.lineup import CUSTOM
from summarizer.scenario.query import scenario_params

_NEW_CONFIG = "chaintune.provider.yml"


class Deliverable(NamedTuple):
    key: str
    title: str
    name: str
    content: bytes
    is_theirs: bool  # then it holds secrets, and is not shown
    where: str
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
        self.files = [self._env(), self._config()]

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

    def _env(self) -> Deliverable:
        if self.form.env is not None:
            try:
                content = envfile.patch(self.form.env, self.pick.preset).content
            except InputError as error:
                self._warnings.append(f"You get a new .env, since {error}")
            else:
                where = (
                    "Only the summarizer's settings have changed. Save it as .env beside "
                    "PentAGI's docker-compose.yml, in place of yours."
                )
                return Deliverable("env", "Your .env", "patched.env", content, True, where)
        content = files.pick_env_text(self.found, self.pick, self.picked).encode()
        where = (
            "Copy its lines into the .env beside PentAGI's docker-compose.yml, in place of those "
            "with the same names."
        )
        return Deliverable("env", "Settings for the .env", "summarizer.env", content, False, where)

    def _config(self) -> Deliverable:
        if self.form.config is not None:
            try:
                content = files.config_bytes(self.picked, self.form.config)
            except InputError as error:
                self._warnings.append(f"You get a new YAML, since {error}")
            else:
                is_json = content.lstrip().startswith(b"{")
                name = f"patched.provider.{'json' if is_json else 'yml'}"
                path = self.form.config_path or "the file that you gave"
                where = f"Only max_tokens has changed. Save it in place of {path}."
                return Deliverable("config", "Your YAML", name, content, True, where)
        lines = self._pointing_lines()
        where = (
            "It has each agent's max_tokens. Save it in the same folder, and set these in the .env:"
            if lines
            else "PentAGI reads no file for this provider. Enter these models and max_tokens in "
            "its web interface, under Settings, Providers."
        )
        content = files.config_bytes(self.picked)
        return Deliverable(
            "config", "The provider's YAML", _NEW_CONFIG, content, False, where, lines
        )

    def _pointing_lines(self) -> str:
        """PentAGI's Compose file mounts the host's file at a fixed path."""
        providers = {model.provider for model in self.picked.models}
        if self.picked.scenario.lineup.server == "ollama":
            prefix, mounted = "OLLAMA_SERVER", "ollama"
        elif providers <= {CUSTOM, ""}:
            prefix, mounted = "LLM_SERVER", "custom"
        elif providers == {"bedrock"}:
            prefix, mounted = "BEDROCK", "bedrock"
        else:
            return ""
        return (
            f"PENTAGI_{prefix}_CONFIG_PATH=./{_NEW_CONFIG}\n"
            f"{prefix}_CONFIG_PATH=/opt/pentagi/conf/{mounted}.provider.yml"
        )
