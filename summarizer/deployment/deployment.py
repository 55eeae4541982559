"""A deployment: everything about one PentAGI that decides whether its requests fit.

A deployment is complete, so a replay looks nothing up elsewhere. It is also frozen: to try other
values, `applying.apply` makes a new one from a base and a list of changes, and
`differences.diff` says how two of them differ.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from propcache.api import cached_property

from summarizer.deployment import servers
from summarizer.deployment.models import UNNAMED, is_hosted, with_known_limits
from summarizer.deployment.sources import DEFAULT, INSTALLATION, Sources
from summarizer.pentagi import catalogue, releases
from summarizer.pentagi.catalogue import SLOTS, Model
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.releases import Release
from summarizer.pentagi.settings import DEFAULT_PRESET, Preset

# "none": the slot is configured, and states no max_tokens. "default": it is not configured.
MaxTokens = int | Literal["none", "default"]


@dataclass(frozen=True)
class Slot:
    """One entry of a provider's configuration: the model that serves an agent, and its answers."""

    model: Model = UNNAMED
    max_tokens: MaxTokens = "default"


@dataclass(frozen=True)
class Provider:
    """How PentAGI is set up to reach its models."""

    is_ollama: bool = False  # it uses the OLLAMA_SERVER variables, and not the LLM_SERVER ones
    server: str | None = None  # the kind behind the endpoint, which a new model is then on too
    default_model: str = ""  # the .env's, for each slot whose model the YAML does not name
    prefix: str = ""  # LLM_SERVER_PROVIDER, which PentAGI puts before each name for LiteLLM
    reasoning: bool | None = None  # LLM_SERVER_PRESERVE_REASONING
    in_pages: bool = False  # it was made in PentAGI's own pages, and ignores any YAML
    config_path: str | None = None  # of the YAML. Blank if there is none, and None if unknown.
    named_slots: frozenset[str] | None = None  # those whose model the YAML names, once it is read

    @property
    def has_config(self) -> bool:
        """Whether the operator is known to have a YAML of their own."""
        return bool(self.config_path) or self.named_slots is not None


@dataclass(frozen=True)
class Deployment:
    settings: Preset = DEFAULT_PRESET
    slots: Mapping[str, Slot] = field(default_factory=lambda: dict.fromkeys(SLOTS, Slot()))
    release: Release = releases.UNSTATED
    provider: Provider = Provider()
    spare_models: Mapping[str, Model] = field(default_factory=dict)  # served, but in no slot
    # Why calls were refused, where the operator had to be asked. By the mark of the error.
    answers: Mapping[str, str] = field(default_factory=dict)
    # Where the values came from: `origin`, but for those that have an entry in `sources`.
    origin: str = field(default=DEFAULT, compare=False)
    sources: Mapping[str, str] = field(default_factory=dict, compare=False)

    @cached_property
    def own_models(self) -> dict[str, Model]:
        """The named models on the operator's own servers, those in use first."""
        models: dict[str, Model] = {}
        in_use = (slot.model for slot in self.slots.values())
        for model in in_use:
            if model.label and not is_hosted(model):
                models.setdefault(model.label, model)
        spare = {name: model for name, model in self.spare_models.items() if name not in models}
        return models | spare

    @property
    def own_models_in_use(self) -> list[str]:
        """The names of the operator's own models that some slot has."""
        models = (slot.model for slot in self.slots.values() if not is_hosted(slot.model))
        return [*dict.fromkeys(model.label for model in models if model.label)]

    def model_named(self, name: str) -> Model | None:
        in_use = (slot.model for slot in self.slots.values() if name_of(slot.model) == name)
        return next(in_use, None) or self.spare_models.get(name)

    def server_of(self, slot: str) -> servers.Server:
        model = self.slots[slot].model
        if is_hosted(model):
            return servers.hosted(model.label)
        return servers.SERVERS[model.server] if model.server else servers.STRICTEST

    def model_of(self, slot: str) -> Model:
        """Return the slot's model as requests meet it, with a guard only where one can act."""
        model = with_known_limits(self.slots[slot].model, self.provider.prefix)
        server, trained_length = self.server_of(slot), model.trained_length
        if model.window and trained_length and not server.stretching:
            # Asked for more, such a server serves the trained length, and does not say so.
            model = replace(model, window=min(model.window, trained_length))
        has_guard = self.release.has_guard and server.states_window
        return model if has_guard else replace(model, guard_window=None)

    def default_max_tokens(self, slot: str) -> int:
        """Return what PentAGI sends for a slot that nothing configures."""
        model = self.slots[slot].model
        if is_hosted(model):
            return catalogue.default_slots(model.provider)[slot][1]
        return self.server_of(slot).default_max_tokens

    def max_tokens_of(self, slot: str) -> int | None:
        """Return the max_tokens that PentAGI sends, or None if it sends none."""
        return self.sent_for(slot, self.slots[slot].max_tokens)

    def sent_for(self, slot: str, configured: MaxTokens) -> int | None:
        """Return the max_tokens that PentAGI would send if a slot were configured so."""
        if configured == "none" and not self.release.fills_max_tokens:
            return None
        tokens = configured if isinstance(configured, int) else self.default_max_tokens(slot)
        return min(tokens, self.slots[slot].model.output_limit or tokens)

    def is_max_tokens_assumed(self, slot: str) -> bool:
        """Tell whether a YAML that nobody has shown us may give this slot another max_tokens."""
        may_have_unread_yaml = self.provider.config_path != "" and self.provider.named_slots is None
        is_own = not is_hosted(self.slots[slot].model)
        return self.slots[slot].max_tokens == "default" and is_own and may_have_unread_yaml

    def source_of(self, name: str) -> str:
        return self.sources.get(name, self.origin)

    @property
    def release_source(self) -> str | None:
        return None if self.release == releases.UNSTATED else self.source_of("pentagi")

    def sources_of(self, slot: str) -> Sources:
        model, of_model = self.model_of(slot), self.source_of(f"model.{slot}")
        is_configured = self.slots[slot].max_tokens != "default"
        return Sources(
            of_model if model.label else None,
            self.sources.get(f"window.{slot}", of_model) if model.window else None,
            self.sources.get(f"server.{slot}", of_model)
            if model.server or is_hosted(model)
            else None,
            self.sources.get(f"max_tokens.{slot}", self.origin if is_configured else DEFAULT),
        )

    def as_installation(self) -> "Deployment":
        """Return the same values, as those that the operator runs now."""
        return replace(self, origin=INSTALLATION, sources={})


# Of a PentAGI about which nothing is known.
BLANK = Deployment()
