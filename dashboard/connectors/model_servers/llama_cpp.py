"""llama.cpp's server, with one model or as a router in front of several."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from dashboard.connectors.model_servers.api import (
    Api,
    DeclinedError,
    entries_at,
    number_at,
    text_at,
    value_at,
)
from dashboard.connectors.model_servers.kind import (
    MOST_LOOKUPS,
    NOT_LOADED,
    Identity,
    Kind,
    ListedModel,
)
from dashboard.connectors.model_servers.openai_like import COUNTING_SECONDS, stated_window
from summarizer.chains.messages import Json


def _identify(api: Api) -> Identity | None:
    return Identity("llama.cpp") if api.lists_owner("llamacpp") else None


def _list_models(api: Api) -> Iterator[ListedModel]:
    server_props = api.peek("/props")
    for number, entry in enumerate(api.listed):
        props = server_props
        if value_at(server_props, "role") == "router":
            props = _routed_props(api, entry) if number < MOST_LOOKUPS else None
        # A proxy may pass on only /v1. Newer builds state the window there too.
        window = number_at(props, "default_generation_settings", "n_ctx")
        window = window or number_at(entry, "meta", "n_ctx")
        slots = number_at(props, "total_slots")
        yield ListedModel(
            text_at(entry, "id"),
            window,
            guard_window=stated_window(entry),
            trained_length=number_at(entry, "meta", "n_ctx_train"),
            parallel_slots=slots if slots != 1 else None,
            aliases=tuple(map(str, entries_at(entry, "aliases"))),
            note="" if window else NOT_LOADED,
        )


def _routed_props(api: Api, entry: Any) -> Any:
    """Ask a router about one model. Left to itself it would load it, and unload another."""
    if value_at(entry, "status", "value") in ("unloaded", "loading"):
        return None
    return api.peek(f"/props?{urlencode({'model': text_at(entry, 'id'), 'autoload': 'false'})}")


def _count_prompt(api: Api, request: Json) -> int:
    """Have the request put into the chat template, and then have that text tokenized."""
    prompt = value_at(api.get("/apply-template", request, COUNTING_SECONDS), "prompt")
    # A completion adds the model's start token too.
    text = {"model": request["model"], "content": prompt, "add_special": True}
    if tokens := entries_at(api.get("/tokenize", text, COUNTING_SECONDS), "tokens"):
        return len(tokens)
    raise DeclinedError(f"{api.root}/tokenize answered with no tokens.")


LLAMA_CPP = Kind("llama.cpp", _identify, _list_models, _count_prompt)
