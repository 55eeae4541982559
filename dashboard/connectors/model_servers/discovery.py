"""Finds out, from its address alone, what a server is and which models it serves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dashboard.connectors.model_servers.api import Api
from dashboard.connectors.model_servers.kind import Kind, ListedModel
from dashboard.connectors.model_servers.llama_cpp import LLAMA_CPP
from dashboard.connectors.model_servers.lm_studio import LM_STUDIO
from dashboard.connectors.model_servers.ollama import OLLAMA
from dashboard.connectors.model_servers.openai_like import ANY_OTHER, LITELLM, SGLANG, VLLM
from summarizer import units
from summarizer.deployment.changes import UNKNOWN, Change
from summarizer.deployment.sources import SERVER
from summarizer.errors import InputError

# Those that the list of models gives away come first, since the others take a request each.
KINDS = (LLAMA_CPP, VLLM, SGLANG, OLLAMA, LM_STUDIO, LITELLM, ANY_OTHER)
_MOST_MODELS = 1000
_MOST_NAMED = 8


@dataclass(frozen=True)
class ModelServer:
    api: Api
    kind: Kind
    key: str | None  # of `servers.SERVERS`, unless nothing tells what serves the models
    version: str
    models: list[ListedModel]

    @property
    def title(self) -> str:
        return f"{self.kind.name} {self.version}".strip()

    def model_named(self, name: str) -> ListedModel | None:
        """Find the model that a request with this name goes to."""
        exact = (model for model in self.models if model.name == name)
        aliased = (model for model in self.models if name in model.aliases)
        return next(exact, None) or next(aliased, None) if name else None

    def model_for(self, name: str) -> ListedModel:
        """Return the model of that name. For a model with no name, a server's only one will do."""
        if not name and len(self.models) == 1:
            return self.models[0]
        if model := self.model_named(name):
            return model
        lacks = f"has no model “{units.one_line(name, 60)}”" if name else "has several models"
        raise InputError(f"That server {lacks}. It lists {self.names}.")

    @property
    def names(self) -> str:
        """The first few models' names, for a message."""
        names = [units.one_line(model.name, 60) for model in self.models[:_MOST_NAMED]]
        more = len(self.models) - len(names)
        return units.listed([*names, f"{more:,} more"] if more else names)

    def changes_for(self, names: Iterable[str]) -> list[Change]:
        """Return what the server tells of these models, as changes to a deployment."""
        return [
            Change(f"{kind}.{name}", str(value), SERVER)
            for name in names
            if (model := self.model_named(name))
            for kind, value in self._values_of(model)
        ]

    def _values_of(self, model: ListedModel) -> Iterator[tuple[str, object]]:
        if self.key:
            yield "server", self.key
        if model.window:
            yield "window", model.window
            yield "guard", model.guard_window or "false"
            yield "parallel_slots", model.parallel_slots or UNKNOWN
        if model.trained_length:
            yield "trained_length", model.trained_length


def discover(api: Api) -> ModelServer:
    """Ask a server what it is and what it serves. This sends no text, and loads no model."""
    kind, identity = next((kind, found) for kind in KINDS if (found := kind.identify(api)))
    models = sorted((m for m in kind.list_models(api) if m.name), key=lambda model: model.name)
    if not models:
        raise InputError("The server answered, but lists no models.")
    return ModelServer(api, kind, identity.server, identity.version, models[:_MOST_MODELS])
