"""From a name as an operator types it to the catalogue's keys, which are `provider/name`."""

import difflib
import re
from collections.abc import Iterable

from summarizer.catalogue import MODELS, Model

_HOSTED = frozenset(model.provider for model in MODELS.values())
_OLLAMA_TAG = re.compile(r":(?![0-9]+$)")  # Bedrock's names end in a colon and a bare number
_WEIGHTS = re.compile(r"[-_.](gguf|awq|gptq|mlx|fp8|fp16|bf16|int[48]|q[2-8]_\w+)\b", re.IGNORECASE)
_PARAMETERS = re.compile(r"(?<![a-z0-9])[0-9.]+b\b", re.IGNORECASE)
_LONGEST_NAME = 200


def matches(name: str, keys: Iterable[str]) -> list[str]:
    """The key itself, or else those that equal it but for letter case and a missing provider."""
    keys = list(keys)
    if name in keys:
        return [name]
    if looks_self_hosted(name):
        return []
    wanted = name.strip().lower()
    return [key for key in keys if wanted in (key.lower(), _bare(key))]


def suggestions(name: str, keys: Iterable[str]) -> list[str]:
    """None for a self-hosted model: a hosted namesake's window is not the one that is served."""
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
    """An Ollama tag, a file of weights, or a Hugging Face repository.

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


def behind_a_router(name: str) -> Model | None:
    """The hosted model that a router means by `provider/name`.

    LM Studio names open weights in that way too, so a name with a count of parameters is none.
    """
    return None if _PARAMETERS.search(name) else MODELS.get(name)


def _bare(key: str) -> str:
    return key.split("/", 1)[-1].lower()
