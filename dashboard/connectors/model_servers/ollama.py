"""Ollama, which tells its windows only through routes of its own, and has none that counts."""

import re
from collections.abc import Iterator
from typing import Any

from dashboard.connectors.model_servers.api import (
    Api,
    as_count,
    entries_at,
    number_at,
    text_at,
    value_at,
)
from dashboard.connectors.model_servers.kind import MOST_LOOKUPS, Identity, Kind, ListedModel

# Go prints a million and more with an exponent.
_NUM_CTX = re.compile(r"^num_ctx\s+([0-9]+(?:\.[0-9]+)?(?:e\+[0-9]+)?)\s*$", re.MULTILINE)


def _identify(api: Api) -> Identity | None:
    if not isinstance(value_at(api.peek("/api/tags"), "models"), list):
        return None
    return Identity("ollama", text_at(api.peek("/api/version"), "version"))


def _list_models(api: Api) -> Iterator[ListedModel]:
    loaded = {
        text_at(entry, "name"): number_at(entry, "context_length")
        for entry in entries_at(api.peek("/api/ps"), "models")
    }
    installed = [text_at(entry, "name") for entry in entries_at(api.get("/api/tags"), "models")]
    for number, name in enumerate(dict.fromkeys([*loaded, *installed])):
        shown = api.peek("/api/show", {"model": name}) if number < MOST_LOOKUPS else None
        info = value_at(shown, "model_info")
        trained = number_at(info, f"{value_at(info, 'general.architecture')}.context_length")
        if is_in_the_cloud := _is_in_the_cloud(api, name, shown):
            window, note = trained, "It is a cloud model, which Ollama serves at its maximum."
        else:
            window, note = _local_window(loaded.get(name), _num_ctx(shown, trained))
        yield ListedModel(
            name,
            window,
            trained_length=trained,
            aliases=(name.removesuffix(":latest"),),
            is_forwarded=is_in_the_cloud,
            note=note,
        )


def _is_in_the_cloud(api: Api, name: str, shown: Any) -> bool:
    is_asked_directly = api.root == "https://ollama.com"
    is_named_so = name.endswith((":cloud", "-cloud")) and ":" in name
    return is_asked_directly or is_named_so or bool(value_at(shown, "remote_host"))


def _num_ctx(shown: Any, trained: int | None) -> int | None:
    """Read the window that the model sets for itself. Ollama serves at most the trained length."""
    found = _NUM_CTX.search(str(value_at(shown, "parameters")))
    asked = as_count(float(found[1])) if found else None
    return min(asked, trained) if asked and trained else asked


def _local_window(loaded: int | None, num_ctx: int | None) -> tuple[int | None, str]:
    """Return the window that PentAGI's requests would get, and a note if that is in doubt."""
    if loaded and num_ctx and loaded != num_ctx:
        # Another client may have asked for its own size, or memory was short.
        note = f"It is loaded with {loaded:,}, but its num_ctx is {num_ctx:,}. The smaller counts."
        return min(loaded, num_ctx), note
    if loaded:
        return loaded, ""
    if num_ctx:
        return num_ctx, "It is not loaded, so its num_ctx is taken for its window."
    return (
        None,
        "It is not loaded, and has no num_ctx. Load it and ask again: it may get only 4096.",
    )


OLLAMA = Kind("Ollama", _identify, _list_models)
