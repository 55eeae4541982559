"""Servers whose OpenAI-compatible list says it all: vLLM, SGLang, LiteLLM and any other."""

import math
import re
from contextlib import suppress
from typing import Any

from dashboard.connectors.model_servers.api import (
    Api,
    DeclinedError,
    number_at,
    text_at,
    value_at,
)
from dashboard.connectors.model_servers.kind import Identity, Kind, ListedModel
from summarizer.chains.messages import Json
from summarizer.pentagi.catalogue import Prices

COUNTING_SECONDS = 60
_WINDOW_FIELDS = ("max_input_tokens", "max_model_len", "context_window", "context_length")
_PRICE_FIELDS = ("prompt", "completion", "input_cache_read", "input_cache_write")
_NO_WINDOW = "It states no window, so PentAGI has no guard for it."
_VERSION = re.compile(r"v?([0-9]{1,4})\.([0-9]{1,4})")
_FIRST_VLLM_TO_SHORTEN = (0, 32)


def stated_window(entry: Any) -> int | None:
    """Read the window of a list's entry as PentAGI does, for its guard."""
    return next(filter(None, (number_at(entry, field) for field in _WINDOW_FIELDS)), None)


def _list_models(api: Api) -> list[ListedModel]:
    """Of two entries with one name, the smaller window counts, as it does for PentAGI."""
    models: dict[str, ListedModel] = {}
    for entry in api.listed:
        name, window = text_at(entry, "id"), stated_window(entry)
        earlier = models.get(name)
        if not earlier or (window or math.inf) < (earlier.window or math.inf):
            note = "" if window else _NO_WINDOW
            models[name] = ListedModel(name, window, window, prices=_prices(entry), note=note)
    return [*models.values()]


def _list_forwarded_models(api: Api) -> list[ListedModel]:
    return [model._replace(is_forwarded=True) for model in _list_models(api)]


def _prices(entry: Any) -> Prices | None:
    """Read OpenRouter's prices, which are dollars for one token, as text."""

    def price(field: str) -> float | None:
        with suppress(TypeError, ValueError, OverflowError):
            if 0 <= (dollars := float(value_at(entry, "pricing", field)) * 1_000_000) < math.inf:
                return round(dollars, 6)
        return None

    read, written, *cache = map(price, _PRICE_FIELDS)
    return None if read is None or written is None else Prices(read, written, *cache)


def _count_prompt(api: Api, request: Json) -> int:
    """Have /tokenize apply the chat template and count. vLLM and SGLang answer alike."""
    if count := number_at(api.get("/tokenize", request, COUNTING_SECONDS), "count"):
        return count
    raise DeclinedError(f"{api.root}/tokenize answered with no count.")


def _identify_vllm(api: Api) -> Identity | None:
    """A vLLM that does not tell its version is taken for an older one, which is stricter."""
    if not api.lists_owner("vllm"):
        return None
    version = text_at(api.peek("/version"), "version")
    numbers = _VERSION.match(version)
    shortens = numbers and (int(numbers[1]), int(numbers[2])) >= _FIRST_VLLM_TO_SHORTEN
    return Identity("vllm-0.32" if shortens else "vllm", version)


def _identify_sglang(api: Api) -> Identity | None:
    return Identity("sglang") if api.lists_owner("sglang") else None


def _identify_litellm(api: Api) -> Identity | None:
    return Identity(None) if api.peek("/health/liveliness") == "I'm alive!" else None


VLLM = Kind("vLLM", _identify_vllm, _list_models, _count_prompt)
SGLANG = Kind("SGLang", _identify_sglang, _list_models, _count_prompt)
LITELLM = Kind("LiteLLM", _identify_litellm, _list_forwarded_models)
# It may be a hosted service, so its models count as someone else's.
ANY_OTHER = Kind("an OpenAI-compatible server", lambda _: Identity(None), _list_forwarded_models)
