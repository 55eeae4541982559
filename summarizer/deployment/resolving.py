"""Takes each of a slot's values from the first source that has it."""

from dataclasses import replace

from summarizer.chains.run_log import ModelName
from summarizer.deployment import servers
from summarizer.deployment.installation import Installation
from summarizer.deployment.lineup import ALL, CUSTOM, OWN, Lineup, MaxTokens
from summarizer.deployment.sources import AS_IT_RAN, DEFAULT, INSTALLATION, Origin, Sources
from summarizer.flows.as_it_ran import AsItRan
from summarizer.pentagi import catalogue
from summarizer.pentagi.catalogue import Model, Prices
from summarizer.pentagi.model_names import (
    behind_a_router,
    is_same_model,
    name_of,
    namesakes_input_limit,
)


class ResolvedSlot:
    def __init__(
        self,
        slot: str,
        recorded: ModelName,
        given: Lineup,
        origin: Origin,
        record: AsItRan,
        installation: Installation,
    ) -> None:
        self.slot, self.recorded, self.given, self.origin = slot, recorded, given, origin
        self.record, self.installation, self.installed = record, installation, installation.lineup
        model, self._model_source = self._model()
        self.name = name_of(model)
        self.is_as_recorded = is_same_model(self.name, recorded.name)
        own = installation.models
        self._own = own.get(f"{recorded.provider}/{self.name}") or own.get(self.name)
        self.server, self._server_source = self._server(model)
        model, self._window_source = self._with_window(model)
        if not (model.is_listed or given.overrules):
            model = replace(model, input_limit=namesakes_input_limit(model.label))
        self.model = model if self.server.states_window else replace(model, guard_window=None)

    def sources(self, max_tokens: str) -> Sources:
        return Sources(self._model_source, self._window_source, self._server_source, max_tokens)

    def max_tokens(self, traced: int | None) -> tuple[MaxTokens, str]:
        names = (f"max_tokens.{self.slot}", f"max_tokens.{ALL}")
        ran = self.record.max_tokens(self.slot, self.name, traced) if self.is_as_recorded else None
        installed = self.installed.slot(self.slot).max_tokens if self._is_installed else None
        ranked: list[tuple[MaxTokens | None, str]] = [
            (self.given.slot(self.slot).max_tokens, self.origin.of(*names)),
            (self.model.max_tokens if self._is_chosen else None, self.origin.of("model")),
            (ran, AS_IT_RAN),
            (installed or self.model.max_tokens, INSTALLATION),
        ]
        return next(((value, source) for value, source in ranked if value), ("default", DEFAULT))

    @property
    def default_max_tokens(self) -> int:
        """What PentAGI sends when nothing is configured."""
        if self.model.provider in catalogue.PROVIDERS:
            return catalogue.default_slots(self.model.provider)[self.slot][1]
        return self.server.default_max_tokens

    @property
    def tokens_a_minute(self) -> int | None:
        ran = self.record.tokens_a_minute(self.name) if self.is_as_recorded else None
        installed = self.installed.tokens_a_minute if self._is_installed else None
        return self.given.tokens_a_minute or ran or installed

    def prices(self, billed: Prices | None) -> Prices | None:
        model, installed = self.model, self.installed.slot(self.slot)
        chosen = model.prices if model.is_listed or self._is_chosen else None
        of_slot = installed.prices if is_same_model(installed.model, self.name) else None
        prices = self.given.slot(self.slot).prices or chosen or billed or of_slot or model.prices
        if prices and model.provider == "bedrock":  # PentAGI does not turn on its cache
            return Prices(prices.input, prices.output)
        return prices

    @property
    def _is_chosen(self) -> bool:
        """What the installation says of the model was asked for, and so goes before the record."""
        return self.given.choice.startswith(OWN) or self.origin.label == INSTALLATION

    @property
    def _is_installed(self) -> bool:
        """What is configured for one provider does not reach another's models."""
        chosen = self.installed.choice.partition("/")[0]
        hosts = [each for each in (chosen, self.model.provider) if each in catalogue.PROVIDERS]
        return not hosts or chosen == self.model.provider

    def _model(self) -> tuple[Model, str | None]:
        names = ("model", f"model.{self.slot}", f"model.{ALL}")
        if model := self._model_of(self.given):
            return model, self.origin.of(*names)
        is_told = self.recorded.name or self.record.flow.window
        if not is_told and (model := self._model_of(self.installed)):
            return model, INSTALLATION
        provider, name = self.recorded.provider, self.recorded.name
        listed = catalogue.MODELS.get(f"{provider}/{name}")
        # A given server, or a window in place of a model's own, means a server of the operator's.
        is_moved = self.given.server or (self.given.window and listed and listed.window)
        is_hosted = provider in catalogue.PROVIDERS and not is_moved
        unlisted = self._served(name, provider if is_hosted else CUSTOM)
        return listed if listed and not self.given.window else unlisted, AS_IT_RAN if name else None

    def _model_of(self, lineup: Lineup) -> Model | None:
        """A slot's own model counts only among those of a chosen provider."""
        choice, name = lineup.choice, lineup.slot(self.slot).model
        if choice in catalogue.PROVIDERS:
            default = catalogue.MODELS[f"{choice}/{catalogue.default_slots(choice)[self.slot][0]}"]
            return catalogue.MODELS.get(f"{choice}/{name}", default)
        if choice and not choice.startswith(OWN):
            return catalogue.MODELS[choice]
        return self._served(choice.removeprefix(OWN) or name) if choice or name else None

    def _served(self, name: str, provider: str = CUSTOM) -> Model:
        """Its window is for `_with_window` to find."""
        model = self.installation.models.get(name, Model(name))
        return replace(model, provider=provider, window=None, guard_window=None)

    def _server(self, model: Model) -> tuple[servers.Server, str | None]:
        """A given kind of server is the operator's own, and serves no provider's model."""
        if model.provider in catalogue.PROVIDERS and not self.given.overrules:
            return servers.hosted(model.label), self._model_source
        own = self._own.server if self._own else None
        is_ollama = self.recorded.provider == servers.OLLAMA.key
        ran = self.recorded.provider if is_ollama else self.record.server(self.name)
        ranked = (
            (self.given.server, self.origin.of("server")),
            (own if self._is_chosen else None, self.origin.of("model")),
            # The same model under another name is on another server.
            (ran if self.name == self.recorded.name else None, AS_IT_RAN),
            (own or self.installed.server, INSTALLATION),
        )
        found = ((servers.SERVERS[key], source) for key, source in ranked if key)
        return next(found, (servers.STRICTEST, None))

    def _with_window(self, model: Model) -> tuple[Model, str | None]:
        given, own, flow = self.given, self._own, self.record.flow
        source = self.origin.of("window", f"window.{self.name}", f"window.{model.label}")
        if given.window and given.overrules:
            return replace(_on(model, given.window, given.guard), input_limit=None), source
        named = given.windows.get(self.name) or given.windows.get(model.label)
        if window := named or (None if model.window else given.window):
            return _resized(model, window, given.guard), source
        if own and self._is_chosen and not model.window:
            return _as_own(model, own), self.origin.of("model")
        if flow.window and self._model_source in (AS_IT_RAN, None):
            return _on(model, flow.window, flow.guard), AS_IT_RAN
        if self.is_as_recorded and (window := self.record.window(self.name)):
            return _resized(model, window, bool(self.record.server(self.name))), AS_IT_RAN
        if model.window:
            return model, self._model_source
        if own:
            return _as_own(model, own), INSTALLATION
        if self.installed.window and model.provider not in catalogue.PROVIDERS:
            return _on(model, self.installed.window, self.installed.guard), INSTALLATION
        window = self._routed_window(model)
        return replace(model, window=window), self._model_source if window else None

    def _routed_window(self, model: Model) -> int | None:
        """A router serves a provider's model with its window, but PentAGI does not know that."""
        prefix = self.given.prefix or self.installed.prefix if model.provider == CUSTOM else ""
        hosted = behind_a_router(f"{prefix}/{model.label}" if prefix else model.label)
        is_own_kind = self._server_source and model.provider == CUSTOM
        if not hosted or (is_own_kind and self.server is not servers.STRICTEST):
            return None
        return None if is_own_kind and not prefix and hosted.label == model.label else hosted.window


def _on(model: Model, window: int, guard: bool) -> Model:
    return replace(model, window=window, guard_window=window if guard else None)


def _resized(model: Model, window: int, guard: bool) -> Model:
    """PentAGI goes on believing its catalogue."""
    return replace(model, window=window) if model.window else _on(model, window, guard)


def _as_own(model: Model, own: Model) -> Model:
    return replace(model, window=own.window, guard_window=own.guard_window)
