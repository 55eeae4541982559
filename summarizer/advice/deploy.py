"""The files to deploy, and the steps that make them take effect. Every output has these."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from propcache.api import cached_property

from summarizer import units
from summarizer.advice import files
from summarizer.analysis import notes
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.report import Report
from summarizer.deployment import envfile, provider_config, servers
from summarizer.deployment.envfile.provider import is_on_the_host, pointing_at
from summarizer.deployment.provider_config.keys import PLACEHOLDER
from summarizer.pentagi.catalogue import SLOTS

ENV_NAME, CONFIG_NAME = "summarizer.env", "chaintune.provider.yml"  # browsers rename a ".env"
RECREATE = "docker compose up -d --force-recreate pentagi"


class Step(NamedTuple):
    text: str
    code: str = ""
    table: Sequence[tuple[str, int]] = ()  # of max_tokens, by agent
    file: str = ""  # "env" or "config"


@dataclass(frozen=True, eq=False)
class Deploy:
    analysis: Analysis
    own: bytes | None = None  # the operator's YAML
    own_path: str = ""  # as their .env has it
    name: str | None = CONFIG_NAME  # of the YAML; None where none comes with the .env

    @classmethod
    def remembering(cls, analysis: Analysis) -> "Deploy":
        """With the installation's YAML, if it is for these models."""
        its = analysis.scenario.installation
        own = its.config if its.config and files.serves(its.config, analysis) else None
        return cls(analysis, own, its.config_path)

    @cached_property
    def provider(self) -> str:
        return files.provider_of(self.analysis)

    @cached_property
    def max_tokens(self) -> dict[str, int]:
        """By slot, where the scenario gives a number."""
        lineup = self.analysis.scenario.lineup
        given = {slot: lineup.slot(slot).max_tokens for slot in SLOTS if self.analysis.chains}
        return {slot: value for slot, value in given.items() if isinstance(value, int)}

    @property
    def could_use_a_file(self) -> bool:
        """Most hosted providers read none, and a new one would harm Bedrock's."""
        return bool(pointing_at(self.provider, "") and (self.own or self.provider != files.BEDROCK))

    @cached_property
    def in_pages(self) -> bool:
        """Whether max_tokens is typed into PentAGI's pages, since no YAML would be read."""
        scenario = self.analysis.scenario
        if not self.could_use_a_file:
            return True
        if scenario.lineup.in_pages is not None:
            return scenario.lineup.in_pages
        ran = scenario.lead.log.provider if scenario.lead else None
        return bool((ran and ran.made_in_pages) or scenario.installation.lineup.in_pages)

    @cached_property
    def config(self) -> bytes | None:
        return self.any_config() if self.max_tokens and not self.in_pages else None

    def any_config(self) -> bytes:
        if self.own:
            return provider_config.patch(self.own, self.max_tokens, provider=self.provider)
        return files.new_config(self.analysis)

    @property
    def config_changes(self) -> list[provider_config.Change]:
        return provider_config.changes(self.own, self.config) if self.config else []

    @property
    def _is_in_place(self) -> bool:
        return bool(self.own) and is_on_the_host(self.own_path)

    @property
    def pointing(self) -> dict[str, str]:
        """The variables without which PentAGI would not read the YAML."""
        if not self.config or not self.name or self._is_in_place:
            return {}
        return pointing_at(self.provider, f"./{self.name}")

    def env(self, *first: str) -> str:
        """With comments: those that are given, and then the verdict."""
        analysis = self.analysis
        comments = [*first, f"Chaintune's estimate: {Report(analysis).headline}"]
        comments += [notes.lower_bound(analysis), notes.release_needed(analysis)]
        if self.max_tokens and not (self.config and self.name):
            where = "PentAGI's pages" if self.in_pages else "the provider's YAML"
            comments.append(f"Set max_tokens in {where} too: {self._max_tokens_in_brief}.")
        return envfile.write(analysis.scenario.preset, filter(None, comments), self.pointing)

    @property
    def _max_tokens_in_brief(self) -> str:
        alike: dict[int, list[str]] = {}
        for slot, value in files.deployed_max_tokens(self.analysis).items():
            alike.setdefault(value, []).append(slot)
        *others, (usual, slots) = sorted(alike.items(), key=lambda each: len(each[1]))
        said = [f"{value} for {', '.join(slots)}" for value, slots in others]
        return "; ".join(
            [*said, f"{usual} for {'all' if len(slots) == len(SLOTS) else 'the rest'}"]
        )

    @cached_property
    def steps(self) -> list[Step]:
        env = (
            f"Put the lines of {ENV_NAME} into the .env beside PentAGI's docker-compose.yml, in "
            "place of those with the same names."
        )
        return [
            *self._serving_steps(),
            *([self._config_step()] if self.max_tokens else []),
            Step(env, file="env"),
            Step("In that folder, start PentAGI anew. This stops its running flows.", RECREATE),
        ]

    def _serving_steps(self) -> Iterator[Step]:
        servings = (each.requests.serving for each in self.analysis.series)
        served = {(each.server, each.model.window): each.model.label for each in servings}
        for (server, window), model in served.items():
            if server.flag and window:
                how = f"start {server.label.partition(' ')[0]} with this"
                if server is servers.OLLAMA:
                    how = "restart Ollama with this, and see that the model sets no num_ctx"
                whose, size = model or "the model", units.window(window)
                said = f"To serve {whose} with a window of {size}, {how}."
                yield Step(said, server.flag.format(window))

    def _config_step(self) -> Step:
        table = [*files.deployed_max_tokens(self.analysis).items()]
        if self.in_pages:
            said = (
                "No YAML sets this provider up. In PentAGI's pages, under Settings, Providers, "
                "give each agent this “Max Tokens”."
            )
            return Step(said, table=table)
        if not self.name:
            return Step("In the provider's YAML, give each agent this max_tokens.", table=table)
        where = f"in place of {self.own_path}" if self._is_in_place else "beside docker-compose.yml"
        said = f"Save {self.name} {where}."
        if self.own and PLACEHOLDER.encode() in self.own:
            said += f" Chaintune keeps no key, so put yours back where it says {PLACEHOLDER}."
        elif not self.own:
            theirs = self.own_path or "a YAML of your own"
            said += f" It is a new file: if PentAGI reads {theirs}, have that one patched instead."
        return Step(said, file="config")
