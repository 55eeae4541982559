"""Reads which self-hosted model server PentAGI's variables set up."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from summarizer import units
from summarizer.deployment import run_on
from summarizer.deployment.envfile.syntax import Value
from summarizer.errors import InputError, located
from summarizer.pentagi.settings import FALSE, TRUE

_CUSTOM, _OLLAMA = "LLM_SERVER", "OLLAMA_SERVER"
REASONING, PREFIX = f"{_CUSTOM}_PRESERVE_REASONING", f"{_CUSTOM}_PROVIDER"
# Where PentAGI's Compose file mounts the host's configuration.
_MOUNTED_AT = {
    _CUSTOM: "/opt/pentagi/conf/custom.provider.yml",
    _OLLAMA: "/opt/pentagi/conf/ollama.provider.yml",
}
_PREFIXES = {"custom": _CUSTOM, "ollama": _OLLAMA, "bedrock": "BEDROCK"}
_FALLBACK = "LLM_FALLBACK_PROVIDER"
FALLBACK_NOTICE = (
    f"{_FALLBACK} is set, so PentAGI repeats a refused call on another provider, and records it "
    "under the first model. Its refusals are then hidden: a flow may have overflowed although its "
    "record shows no failure."
)
VARIABLES = (
    _FALLBACK,
    REASONING,
    PREFIX,
    *(f"{prefix}_{part}" for prefix in _MOUNTED_AT for part in ("URL", "MODEL", "CONFIG_PATH")),
)
_OF_ANY_PROVIDER = re.compile(
    rf"(?:{_CUSTOM}|{_OLLAMA}|OPEN_AI|ANTHROPIC|GEMINI|BEDROCK|DEEPSEEK|GLM|KIMI|QWEN)_"
)
_OLLAMAS_PORT = re.compile(r"(?:\w+://)?[^/?#]*:11434(?![0-9])[^/@]*(?:/|$)")

_ORIGIN = re.compile(
    r"(https?://)(?:[^/]*@)?((?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::[0-9]{1,5})?)(?:/[^@]*)?$"
)


class ProviderSetup(NamedTuple):
    model: str
    server: str
    config_path: str
    reasoning: bool | None  # only a custom endpoint has the setting
    prefix: str  # which PentAGI puts before each model's name, for LiteLLM
    server_url: str  # only its scheme, host and port, since any other part may be a secret


def pointing_at(provider: str, path: str) -> dict[str, str]:
    """Return the variables that point PentAGI at a YAML. A provider that reads none has none."""
    if not (prefix := _PREFIXES.get(provider)):
        return {}
    inside = f"/opt/pentagi/conf/{provider}.provider.yml"
    return {f"PENTAGI_{prefix}_CONFIG_PATH": path, f"{prefix}_CONFIG_PATH": inside}


def url_variable(provider: str) -> str:
    """Return the variable that holds the address of the operator's own server, if it is one."""
    prefix = _PREFIXES.get(provider)
    return f"{prefix}_URL" if prefix in _MOUNTED_AT else ""


def is_on_the_host(config_path: str) -> bool:
    """Tell whether a YAML that is saved at this path is the one that PentAGI reads."""
    return bool(config_path) and not config_path.startswith("/opt/pentagi/")


def is_ollama(url: str) -> bool:
    """Tell whether a URL has Ollama's port.

    Ollama cuts long prompts in silence, through /v1 too.
    """
    return _OLLAMAS_PORT.match(url[:1000].strip()) is not None


def names_any(values: Mapping[str, Value]) -> bool:
    """Tell whether any provider's variable is set, as in a whole .env."""
    return any(map(_OF_ANY_PROVIDER.match, values))


def has_fallback(values: Mapping[str, Value]) -> bool:
    return bool(_text(values, _FALLBACK).strip())


def setups(values: Mapping[str, Value]) -> list[ProviderSetup]:
    """List the providers that are turned on, which takes a URL.

    If a provider's URL is there but blank, its model and path are leftovers.
    """
    with_url = [prefix for prefix in _MOUNTED_AT if _text(values, f"{prefix}_URL")]
    if with_url:
        return [_setup(values, prefix) for prefix in with_url]
    without_line = (_setup(values, unset) for unset in _MOUNTED_AT if f"{unset}_URL" not in values)
    return [setup for setup in without_line if setup.model or setup.config_path or setup.reasoning]


def _setup(values: Mapping[str, Value], prefix: str) -> ProviderSetup:
    model, path = (_shown(values, name) for name in _shown_names(values, prefix))
    on_ollama = prefix == _OLLAMA or is_ollama(_text(values, f"{prefix}_URL"))
    return ProviderSetup(
        units.one_line(model, 200),
        "ollama" if on_ollama else "vllm",
        units.one_line(path, 500),
        _preserves_reasoning(values) if prefix == _CUSTOM else None,
        units.one_line(_shown(values, PREFIX), 60) if prefix == _CUSTOM else "",
        _origin(_text(values, f"{prefix}_URL")),
    )


def _origin(url: str) -> str:
    found = _ORIGIN.match(url[:1000].strip())
    return found[1] + found[2] if found else ""


def _text(values: Mapping[str, Value], name: str) -> str:
    return values[name].text if name in values else ""


def _shown_names(values: Mapping[str, Value], prefix: str) -> tuple[str, str]:
    """Return the variables that name the model and the YAML.

    The host's file counts only if PentAGI is pointed at it, and not at one inside its image.
    """
    inside, on_host = f"{prefix}_CONFIG_PATH", f"PENTAGI_{prefix}_CONFIG_PATH"
    is_mounted = _text(values, inside) == _MOUNTED_AT[prefix]
    return f"{prefix}_MODEL", on_host if is_mounted and _text(values, on_host) else inside


def _shown(values: Mapping[str, Value], name: str) -> str:
    if name in values:
        with located(f"line {values[name].line}, {name}"):
            run_on.check(values[name].text)
    return _text(values, name)


def _preserves_reasoning(values: Mapping[str, Value]) -> bool:
    text = _shown(values, REASONING)
    if text not in ("", *TRUE, *FALSE):
        raise InputError(
            f"line {values[REASONING].line}, {REASONING}: PentAGI would not start with this "
            "value. Write true or false."
        )
    return text in TRUE
