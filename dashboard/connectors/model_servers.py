"""Asks a model server for its models: the window that each really has, and what PentAGI sees."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlencode

from summarizer import limits, units
from summarizer.condensing.http import Endpoint, UnreachableError, checked_url
from summarizer.errors import InputError
from summarizer.pentagi.catalogue import Prices

_SECONDS = 5
_MOST_MODELS = 1000
_MOST_LOOKUPS = 100
_WINDOW_FIELDS = ("max_input_tokens", "max_model_len", "context_window", "context_length")
_NOT_LOADED = "Not loaded, so the window being served is unknown."
# Go prints a million and more with an exponent.
_NUM_CTX = re.compile(r"^num_ctx\s+([0-9]+(?:\.[0-9]+)?(?:e\+[0-9]+)?)\s*$", re.MULTILINE)


class Found(NamedTuple):
    name: str
    window: int | None
    guard_window: int | None = None
    prices: Prices | None = None
    note: str = ""


def discover(kind: str, base_url: str, api_key: str) -> list[Found]:
    url = checked_url(base_url)
    # Only the OpenAI-compatible list lives under /v1.
    endpoint = Endpoint(url if kind == "openai" else url.removesuffix("/v1"), api_key, _SECONDS)
    try:
        found = [each for each in SERVERS[kind][1](endpoint) if each.name]
    except UnreachableError as error:
        raise InputError(str(error)) from None
    if not found:
        raise InputError("The server answered, but lists no models. Is the kind of server right?")
    return sorted(found, key=lambda each: each.name)[:_MOST_MODELS]


def _get(endpoint: Endpoint, path: str, payload: Any = None) -> Any:
    answer = endpoint.ask(path, payload)
    if answer.status in (401, 403):
        raise InputError(f"The server answered {answer.status}. Check the API key.")
    if answer.status != 200 or answer.body is None:
        raise InputError(
            f"{endpoint.url}{path} answered {answer.status} with no list of models. "
            "Check the address and the kind of server."
        )
    return answer.body


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _entries(value: Any, key: str) -> list[Any]:
    entries = _at(value, key)
    return entries if isinstance(entries, list) else []


def _name(entry: Any, key: str) -> str:
    name = _at(entry, key)
    return units.one_line(name) if isinstance(name, str) else ""


def _window(value: Any) -> int | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return int(value) if is_number and 1 <= value <= limits.NUMBER.most else None


def _stated_window(entry: Any) -> int | None:
    return next(filter(None, (_window(_at(entry, field)) for field in _WINDOW_FIELDS)), None)


def _prices(entry: Any) -> Prices | None:
    """OpenRouter gives dollars per token, as text."""

    def price(kind: str) -> float | None:
        with suppress(TypeError, ValueError, OverflowError):
            if 0 <= (dollars := float(_at(entry, "pricing", kind)) * 1_000_000) < math.inf:
                return round(dollars, 6)
        return None

    read, written, *cache = map(
        price, ("prompt", "completion", "input_cache_read", "input_cache_write")
    )
    return None if read is None or written is None else Prices(read, written, *cache)


def _openai(endpoint: Endpoint) -> Iterator[Found]:
    found: dict[str, Found] = {}
    for entry in _entries(_get(endpoint, "/models"), "data"):
        name, window = _name(entry, "id"), _stated_window(entry)
        earlier = found.get(name)
        if not earlier or (window or math.inf) < (earlier.window or math.inf):
            note = "" if window else "It states no window, so PentAGI has no guard for it."
            found[name] = Found(name, window, window, _prices(entry), note)
    yield from found.values()


def _ollama(endpoint: Endpoint) -> Iterator[Found]:
    loaded = {
        _name(entry, "name"): _window(_at(entry, "context_length"))
        for entry in _entries(_get(endpoint, "/api/ps"), "models")
    }
    installed = [
        _name(entry, "name") for entry in _entries(endpoint.ask("/api/tags").body, "models")
    ]
    for number, name in enumerate(dict.fromkeys([*loaded, *installed])):
        shown = endpoint.ask("/api/show", {"model": name}).body if number < _MOST_LOOKUPS else None
        info = _at(shown, "model_info")
        trained = _window(_at(info, f"{_at(info, 'general.architecture')}.context_length"))
        if _is_in_the_cloud(endpoint, name, shown):
            served, note = trained, "A cloud model, which Ollama serves at its maximum."
        else:
            served, note = _local_window(loaded.get(name), _num_ctx(shown, trained))
        yield Found(name, served, note=note)


def _is_in_the_cloud(endpoint: Endpoint, name: str, shown: Any) -> bool:
    is_asked_directly = endpoint.url == "https://ollama.com"
    is_named_so = name.endswith((":cloud", "-cloud")) and ":" in name
    return is_asked_directly or is_named_so or bool(_at(shown, "remote_host"))


def _num_ctx(shown: Any, trained: int | None) -> int | None:
    """Ollama serves no more than the model was trained for."""
    found = _NUM_CTX.search(str(_at(shown, "parameters")))
    asked = _window(float(found[1])) if found else None
    return min(asked, trained) if asked and trained else asked


def _local_window(loaded: int | None, num_ctx: int | None) -> tuple[int | None, str]:
    if loaded and num_ctx and loaded != num_ctx:
        # Another client may have asked for its own size, or memory was short.
        note = f"Loaded with {loaded:,}, but its num_ctx is {num_ctx:,}. This is the smaller."
        return min(loaded, num_ctx), note
    if loaded:
        return loaded, ""
    if num_ctx:
        return num_ctx, "Not loaded. This is its num_ctx."
    return None, "Not loaded, and with no num_ctx. Load it and ask again: it may get only 4096."


def _llama_cpp(endpoint: Endpoint) -> Iterator[Found]:
    props = _get(endpoint, "/props")
    for number, entry in enumerate(_entries(_get(endpoint, "/v1/models"), "data")):
        name, its_props = _name(entry, "id"), props
        if _at(props, "role") == "router" and number < _MOST_LOOKUPS:
            its_props = _routed_props(endpoint, name, _at(entry, "status", "value"))
        served = _window(_at(its_props, "default_generation_settings", "n_ctx"))
        yield Found(name, served, _stated_window(entry), note="" if served else _NOT_LOADED)


def _routed_props(endpoint: Endpoint, name: str, status: Any) -> Any:
    """Left to itself the router would load the model to answer, and unload another for room."""
    if status in ("unloaded", "loading"):
        return None
    return endpoint.ask(f"/props?{urlencode({'model': name, 'autoload': 'false'})}").body


def _lm_studio(endpoint: Endpoint) -> Iterator[Found]:
    for entry in _entries(_get(endpoint, "/api/v1/models"), "models"):
        if _at(entry, "type") != "embedding":
            instances = _entries(entry, "loaded_instances")
            windows = (_window(_at(each, "config", "context_length")) for each in instances)
            served = min(filter(None, windows), default=None)
            yield Found(_name(entry, "key"), served, note="" if served else _NOT_LOADED)


SERVERS: dict[str, tuple[str, Callable[[Endpoint], Iterator[Found]]]] = {
    "ollama": ("Ollama", _ollama),
    "openai": ("OpenAI-compatible (vLLM, LiteLLM, OpenRouter)", _openai),
    "llama.cpp": ("llama.cpp", _llama_cpp),
    "lmstudio": ("LM Studio", _lm_studio),
}
