"""Looks models up by name, and tells a hosted model from one that the operator serves.

The catalogue's keys have the form `provider/name`.
"""

import difflib
import re
from collections.abc import Iterable
from functools import lru_cache

from summarizer.pentagi.catalogue import MODELS, Model

_HOSTED = frozenset(model.provider for model in MODELS.values())
_OLLAMA_TAG = re.compile(r":(?![0-9]+$)")  # Bedrock's names end in a colon and a bare number
_WEIGHTS = re.compile(r"[-_.](gguf|awq|gptq|mlx|fp8|fp16|bf16|int[48]|q[2-8]_\w+)\b", re.IGNORECASE)
_PARAMETERS = re.compile(r"(?<![a-z0-9])[0-9.]+b\b", re.IGNORECASE)
_OPEN_WEIGHTS = re.compile(rf"{_PARAMETERS.pattern}|-next\b", re.IGNORECASE)
_LONGEST_NAME = 200
# LiteLLM's prefixes, and whose models each reaches. No server of the operator's is among them.
_ROUTES = {
    **{name: (name,) for name in ("anthropic", "bedrock", "gemini", "mistral", "openai", "xai")},
    **{"azure": ("openai",), "dashscope": ("qwen",), "moonshot": ("kimi",), "zai": ("glm",)},
    "vertex_ai": ("gemini", "anthropic"),
    "openrouter": tuple(_HOSTED - {"bedrock"}),
}


def name_of(model: Model) -> str:
    """Return the model's name as its provider knows it, without the catalogue's prefix."""
    return model.label.partition("/")[2] if model.is_listed else model.label


def is_same_model(one: str, other: str) -> bool:
    """Tell whether two names mean one model, as `Qwen/Qwen3-32B` and `qwen3:32b` do."""
    return _letters(one) == _letters(other)


@lru_cache(maxsize=256)
def namesakes_input_limit(name: str) -> int | None:
    """Return the lowest input limit of any catalogue model with this name.

    A limit can only take room away, so it is safe to assume a namesake's.
    """
    alike = [MODELS.get(name), behind_a_router(name), *map(MODELS.get, matches(name, MODELS))]
    return min((model.input_limit for model in alike if model and model.input_limit), default=None)


def matches(name: str, keys: Iterable[str]) -> list[str]:
    """Find the keys that a name means.

    That is the exact key if there is one. Otherwise it is every key that differs only in letter
    case, or in a provider that the name leaves out.
    """
    keys = list(keys)
    if name in keys:
        return [name]
    if looks_self_hosted(name):
        return []
    wanted = name.strip().lower()
    return [key for key in keys if wanted in (key.lower(), _bare(key))]


def suggestions(name: str, keys: Iterable[str]) -> list[str]:
    """Find up to three keys that the name may be a misspelling of.

    A self-hosted model gets none, because a hosted namesake's window is not the one served.
    """
    if looks_self_hosted(name):
        return []
    wanted = name.strip().lower()[:_LONGEST_NAME]

    def likeness(key: str) -> float:
        known = key.lower() if "/" in wanted else _bare(key)
        return difflib.SequenceMatcher(None, wanted, known).ratio() + (_bare(wanted) in _bare(key))

    scores = {key: likeness(key) for key in keys} if _bare(wanted) else {}
    near = [key for key, score in scores.items() if score >= 0.6]
    return sorted(near, key=lambda key: -scores[key])[:3]


def looks_self_hosted(name: str) -> bool:
    """Tell whether a name is an Ollama tag, a file of weights or a Hugging Face repository.

    Letter case counts: `Qwen/Qwen3.5-27B` is a repository, and `qwen/qwen3.5-27b` is hosted.
    """
    name = name.strip()[:_LONGEST_NAME]
    if name in MODELS:
        return False
    if _OLLAMA_TAG.search(name) or _WEIGHTS.search(name):
        return True
    owner, slash, rest = name.partition("/")
    if not slash:
        return False
    is_provider = difflib.get_close_matches(owner.lower(), _HOSTED, cutoff=0.82)
    return not is_provider or (owner.lower() != "bedrock" and bool(_PARAMETERS.search(rest)))


def may_be_served(name: str, keys: Iterable[str]) -> bool:
    """Tell whether an unknown name can be taken for a model on the operator's own server.

    A name that is plainly meant for one of the keys cannot, so that it is reported as a mistake.
    """
    return looks_self_hosted(name) or bool(name and "/" not in name and not matches(name, keys))


@lru_cache(maxsize=256)
def behind_a_router(name: str) -> Model | None:
    """Find the hosted model that a router such as LiteLLM means by this name.

    Models with open weights are left out. LM Studio names those `provider/name` too, and OpenRouter
    passes them to hosts with different windows.
    """
    route, slash, _ = name.partition("/")
    if not slash or (route in ("qwen", "openrouter") and _OPEN_WEIGHTS.search(name)):
        return None
    undated = name.partition("@")[0]  # Vertex adds a date
    alike = (model for key, model in MODELS.items() if is_same_model(key, undated))
    routed = (model for model in alike if model.provider in _ROUTES.get(route, ()))
    return MODELS.get(name) or min(routed, key=lambda model: model.window or 0, default=None)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.rpartition("/")[2].lower())


def _bare(key: str) -> str:
    return key.split("/", 1)[-1].lower()
