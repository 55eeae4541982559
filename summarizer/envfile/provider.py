"""Which self-hosted model server PentAGI's variables set up."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from summarizer import units
from summarizer.envfile.syntax import Value

ServerKind = Literal["vllm", "ollama"]


class ProviderSetup(NamedTuple):
    model: str
    server: ServerKind
    config_path: str


# Each server's prefix, and where PentAGI's Compose file mounts the host's configuration.
_SERVERS: dict[ServerKind, tuple[str, str]] = {
    "vllm": ("LLM_SERVER", "/opt/pentagi/conf/custom.provider.yml"),
    "ollama": ("OLLAMA_SERVER", "/opt/pentagi/conf/ollama.provider.yml"),
}


def setups(values: Mapping[str, Value]) -> list[ProviderSetup]:
    """A URL turns a provider on. With its URL left blank, a model or a path is a leftover."""
    texts = {name: value.text for name, value in values.items()}
    with_url, without_line = [], []
    for server, (prefix, mounted_at) in _SERVERS.items():
        model = units.one_line(texts.get(f"{prefix}_MODEL", ""), 200)
        path = units.one_line(_config_path(texts, prefix, mounted_at), 500)
        if texts.get(f"{prefix}_URL"):
            with_url.append(ProviderSetup(model, server, path))
        elif f"{prefix}_URL" not in texts and (model or path):
            without_line.append(ProviderSetup(model, server, path))
    return with_url or without_line


def _config_path(texts: Mapping[str, str], prefix: str, mounted_at: str) -> str:
    """The host's file counts only if PentAGI is pointed at it, and not at one in its image."""
    inside = texts.get(f"{prefix}_CONFIG_PATH")
    on_host = texts.get(f"PENTAGI_{prefix}_CONFIG_PATH")
    return on_host if on_host and inside in (None, mounted_at) else inside or ""
