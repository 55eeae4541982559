"""LM Studio, from 0.4 on. Its REST API has no route that counts."""

from collections.abc import Iterator

from dashboard.connectors.model_servers.api import Api, entries_at, number_at, text_at, value_at
from dashboard.connectors.model_servers.kind import NOT_LOADED, Identity, Kind, ListedModel


def _identify(api: Api) -> Identity | None:
    models = entries_at(api.peek("/api/v1/models"), "models")
    return Identity("lm-studio") if any(text_at(entry, "key") for entry in models) else None


def _list_models(api: Api) -> Iterator[ListedModel]:
    """A request may go to any loaded instance of a model, so the smallest window counts."""
    for entry in entries_at(api.get("/api/v1/models"), "models"):
        if value_at(entry, "type") == "embedding":
            continue
        instances = entries_at(entry, "loaded_instances")
        windows = (number_at(instance, "config", "context_length") for instance in instances)
        window = min(filter(None, windows), default=None)
        yield ListedModel(
            text_at(entry, "key"),
            window,
            trained_length=number_at(entry, "max_context_length"),
            aliases=tuple(text_at(instance, "id") for instance in instances),
            note="" if window else NOT_LOADED,
        )


LM_STUDIO = Kind("LM Studio", _identify, _list_models)
