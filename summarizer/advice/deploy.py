"""The files to deploy, and the steps that make them take effect. Every output has these.

The steps hold only what differs between the installation and the deployment that was judged.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from propcache.api import cached_property

from summarizer import units
from summarizer.advice import files
from summarizer.advice.changes import ChangeRow
from summarizer.advice.server_trial import ServerTrial, trial_of
from summarizer.analysis import notes
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.report import Report
from summarizer.deployment import envfile, provider_config, servers
from summarizer.deployment.deployment import Deployment
from summarizer.deployment.differences import Difference, diff
from summarizer.deployment.envfile.provider import (
    PREFIX,
    REASONING,
    is_on_the_host,
    pointing_at,
    url_variable,
)
from summarizer.deployment.files import BEDROCK
from summarizer.deployment.models import is_hosted
from summarizer.errors import InputError
from summarizer.pentagi import catalogue, releases
from summarizer.pentagi.catalogue import SLOTS, Model
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.settings import BY_NAME

ENV_NAME, CONFIG_NAME = "summarizer.env", "chaintune.provider.yml"  # browsers rename a ".env"
RECREATE = "docker compose up -d --force-recreate pentagi"
_OF_THE_PROVIDER = ("model", "price", "max_tokens")
_RESTART = (
    "In the folder of docker-compose.yml, start PentAGI anew. It then resumes every running flow "
    "by itself, and runs the current subtask against its target again from the beginning. If you "
    "do not want that, stop the flow in PentAGI first."
)


class SlotValue(NamedTuple):
    """One line of a step's table: what to type into the provider's configuration."""

    slots: str
    field: str
    value: str


class Step(NamedTuple):
    text: str
    code: str = ""
    table: Sequence[SlotValue] = ()
    # What the page offers with it: a download, or a field for the operator's YAML.
    file: Literal["", "env", "config", "own config"] = ""


@dataclass(frozen=True, eq=False)
class Deploy:
    analysis: Analysis  # under the deployment that was judged
    installed: Deployment
    own: bytes | None = None  # the operator's YAML, where its text is at hand
    name: str | None = CONFIG_NAME  # of the YAML that is handed back; None if none is

    @property
    def judged(self) -> Deployment:
        return self.analysis.scenario.deployment

    @cached_property
    def differences(self) -> list[Difference]:
        return diff(self.installed, self.judged)

    def _changed(self, *kinds: str) -> list[Difference]:
        return [row for row in self.differences if row.kind in kinds]

    # The provider's configuration

    @cached_property
    def provider(self) -> str:
        return files.provider_of(self.judged)

    @cached_property
    def _is_new_provider(self) -> bool:
        return self.provider != files.provider_of(self.installed)

    @property
    def _has_own_config(self) -> bool:
        """Whether the operator has a YAML. One for the provider that they leave does not count."""
        is_for_another = self._is_new_provider and self._was_provider_known
        return bool(self.own or self.installed.provider.has_config) and not is_for_another

    @property
    def _was_provider_known(self) -> bool:
        return any(slot.model.label for slot in self.installed.slots.values())

    @property
    def could_use_a_file(self) -> bool:
        """Most hosted providers read no YAML, and Bedrock reads one only from v2.2 on."""
        if self.provider != BEDROCK:
            return bool(pointing_at(self.provider, ""))
        return self._has_own_config and self.judged.release.has_guard  # both came with v2.2

    @cached_property
    def in_pages(self) -> bool:
        """Whether the slots' values are typed into PentAGI's pages, since no YAML would be read."""
        return self.judged.provider.in_pages or not self.could_use_a_file

    @cached_property
    def slot_values(self) -> list[SlotValue]:
        """The values that change in the provider's configuration."""
        rows = self._changed(*_OF_THE_PROVIDER)
        if self._is_new_provider and self.provider in catalogue.PROVIDERS:
            rows = self._unlike_the_built_in_provider()
        values = []
        for row in rows:
            slots = "every agent" if len(row.slots) == len(SLOTS) else ", ".join(row.slots)
            value = row.after.removesuffix(" (assumed)")
            if row.kind == "model":
                value = name_of(self.judged.slots[row.slots[0]].model)
            if row.kind != "price" or self.judged.model_of(row.slots[0]).prices:
                values.append(SlotValue(slots, row.kind, value))
        return values

    def _unlike_the_built_in_provider(self) -> list[Difference]:
        built_in = self.analysis.scenario.unchanged.on_model(self.provider).deployment
        return [row for row in diff(built_in, self.judged) if row.kind in ("model", "max_tokens")]

    @property
    def _has_a_file_to_change(self) -> bool:
        return bool(self.slot_values) and not self.in_pages

    @cached_property
    def config(self) -> bytes | None:
        """The YAML to deploy, if one changes and its text can be had."""
        is_withheld = self._has_own_config and not self.own
        return self.any_config() if self._has_a_file_to_change and not is_withheld else None

    def any_config(self) -> bytes:
        if not self._has_own_config:
            return files.new_config(self.analysis)
        if not self.own:
            raise InputError(
                "Chaintune has not kept the text of your YAML, so it cannot hand that back. "
                "Choose the file under “Patch my own .env or YAML”"
            )
        return files.patched_config(self.own, self.installed, self.judged)

    @property
    def config_changes(self) -> list[provider_config.Change]:
        own = self.own if self._has_own_config else None
        return provider_config.changes(own, self.config) if self.config else []

    @property
    def own_path(self) -> str:
        """Where the operator's YAML is on the host. Blank if a file saved there is not read."""
        path = self.installed.provider.config_path or ""
        return path if self._has_own_config and is_on_the_host(path) else ""

    # The .env

    @cached_property
    def pointing(self) -> dict[str, str]:
        """The variables without which PentAGI would not read the YAML."""
        is_path_unknown = self._has_own_config and self.installed.provider.config_path is None
        if not (self._has_a_file_to_change and self.name) or self.own_path or is_path_unknown:
            return {}
        return pointing_at(self.provider, f"./{self.name}")

    @cached_property
    def other_variables(self) -> dict[str, str]:
        """What changes in the .env besides the summarizer's settings."""
        provider, variables = self.judged.provider, {}
        if self._changed("reasoning") and provider.reasoning is not None:
            variables[REASONING] = str(provider.reasoning).lower()
        if self._changed("prefix"):
            variables[PREFIX] = provider.prefix
        return variables | self.pointing

    @property
    def pointing_rows(self) -> list[ChangeRow]:
        """Rows for the table of changes, since no difference of the deployments shows these."""
        path = self.installed.provider.config_path
        before = "not known" if path is None else path or "not set"
        reason = "Without it, PentAGI does not read the YAML."
        return [
            ChangeRow(name, before, value, reason, "So that the YAML is read")
            for name, value in self.pointing.items()
        ]

    @cached_property
    def env_lines(self) -> list[str]:
        settings = [f"{row.kind}={row.after}" for row in self._changed(*BY_NAME)]
        return settings + [f"{name}={value}" for name, value in self.other_variables.items()]

    def env(self, *first: str) -> str:
        """Write all the settings, under comments: those that are given, and then the verdict."""
        analysis = self.analysis
        comments = [*first, f"Chaintune's estimate: {Report(analysis).headline}"]
        comments += [notes.lower_bound(analysis), notes.release_needed(analysis)]
        if self.slot_values and not (self.config and self.name):
            where = "PentAGI's pages" if self.in_pages else "the provider's YAML"
            values = (f"{field} {value} for {slots}" for slots, field, value in self.slot_values)
            comments.append(f"Set these in {where} too: {'; '.join(values)}.")
        return envfile.write(self.judged.settings, filter(None, comments), self.other_variables)

    def patched_env(self, data: bytes, found: envfile.EnvFile) -> envfile.Patch:
        """Change the operator's own .env. If it mounts a YAML of theirs, it goes on doing so."""
        variables = self.other_variables
        if is_on_the_host(found.config_path) and not self._is_new_provider:
            variables = {name: v for name, v in variables.items() if name not in self.pointing}
        return envfile.patch(data, self.judged.settings, variables)

    # The steps

    @cached_property
    def trial(self) -> ServerTrial | None:
        """The request with which the operator can test the verdict on their own server."""
        return trial_of(self.analysis)

    @cached_property
    def steps(self) -> list[Step]:
        steps = [*self._release_steps(), *self._server_steps(), *self._provider_steps()]
        if self.slot_values:
            steps.append(self._pages_step() if self.in_pages else self._config_step())
        if self.env_lines:
            said = (
                "Put these lines into the .env beside PentAGI's docker-compose.yml, in place of "
                "those with the same names."
            )
            steps.append(Step(said, "\n".join(self.env_lines), file="env"))
        is_read_at_start = self.env_lines or self._has_a_file_to_change or self._is_new_provider
        return [*steps, Step(_RESTART, RECREATE)] if is_read_at_start else steps

    def _release_steps(self) -> Iterator[Step]:
        for row in self._changed("pentagi"):
            if row.fills_a_gap:
                yield Step(f"Check that your PentAGI is {row.after}, as this verdict assumes.")
            else:
                yield Step(f"Change PentAGI from {row.before} to {row.after}.")

    def _server_steps(self) -> Iterator[Step]:
        """Yield a step for each of the operator's own models that is to be served otherwise."""
        changed = (slot for row in self._changed("model", "server", "window") for slot in row.slots)
        by_model = {self.judged.slots[slot].model.label: slot for slot in changed}
        for name, slot in by_model.items():
            model, server = self.judged.slots[slot].model, self.judged.server_of(slot)
            served = self.installed.model_named(name) if name else self.installed.slots[slot].model
            is_served = served and (served.window, served.server) == (model.window, model.server)
            if is_hosted(model) or not model.window or is_served:
                continue
            yield _serving_step(model, model.window, server)

    def _provider_steps(self) -> Iterator[Step]:
        providers = {slot.model.provider for slot in self.judged.slots.values()}
        if len(providers) > 1 and self._changed("model"):
            yield Step(
                "PentAGI runs a flow on one provider, and these models belong to several. Put a "
                "router such as LiteLLM in front of them, and make that PentAGI's custom endpoint."
            )
        if not self._is_new_provider:
            return
        if variable := url_variable(self.provider):
            needed = f"Set {variable} in PentAGI's .env to the address of that server"
        else:
            needed = f"See that PentAGI's .env has your key for {self.provider}"
        yield Step(f"{needed}, and choose the provider “{self.provider}” when you start a flow.")

    def _pages_step(self) -> Step:
        if self.judged.provider.in_pages:
            said = (
                "Your provider was made in PentAGI's pages, so no YAML reaches it. Open it there, "
                "under Settings, Providers, and set these values (max_tokens is “Max Tokens”)."
            )
        else:
            said = (
                f"PentAGI's built-in {self.provider} provider cannot be edited. Under Settings, "
                f"Providers, make a provider of that type with these values (max_tokens is “Max "
                f"Tokens”). Then choose it for new flows, or name it “{self.provider}”, so that it "
                "takes the built-in one's place."
            )
        return Step(said, table=self.slot_values)

    def _config_step(self) -> Step:
        said, file = self._config_instruction()
        providers = [flow.log.provider for flow in self.analysis.flows]
        if any(provider and provider.made_in_pages for provider in providers):
            which = "This flow" if len(providers) == 1 else "One of these flows"
            said += (
                f" {which} ran on a provider that was made in PentAGI's pages, which ignores the "
                f"YAML, so start new flows on the provider “{self.provider}”."
            )
        if self.provider == BEDROCK:
            said += (
                f" PentAGI reads a YAML for Bedrock only from {releases.FIRST_GUARDED.label} on."
            )
        return Step(said, table=self.slot_values, file=file if self.name else "")

    def _config_instruction(self) -> tuple[str, Literal["config", "own config"]]:
        if self._has_own_config or not self.name:
            said = f"Set these values in {self.own_path or 'the YAML of your provider'}."
            if self.pointing:
                said = f"Set these values in a copy of your YAML, named {self.name}."
            return said, "config" if self.own else "own config"
        save = f"save {self.name}, which has them, beside docker-compose.yml"
        if self.installed.provider.config_path == "" or self._is_new_provider:
            return f"These values need a YAML, and PentAGI reads none yet. So {save}.", "config"
        return (
            "If PentAGI already reads a YAML of yours, set these values in it, and leave out the "
            f"two CONFIG_PATH lines of the next step. If it reads none, {save}."
        ), "config"


def _serving_step(model: Model, window: int, server: servers.Server) -> Step:
    """Say how to serve a model with a window, or why a flag does not do it."""
    name, size = model.label or "the model", units.window(window)
    caveat = servers.past_trained_length(server, model.trained_length, window)
    if caveat and not server.stretching:
        return Step(f"A window of {size} is more than {name} can be served with. {caveat}")
    how = f"start {server.name if model.server else 'vLLM, for example,'} with this"
    if server is servers.OLLAMA:
        how = "restart Ollama with this, and see that the model sets no num_ctx"
    if not model.trained_length:
        caveat = "Check that the model was trained for that length, or the flag is not enough."
    said = f"To serve {name} with a window of {size}, {how}. {caveat}"
    return Step(said.strip(), server.flag.format(window))
