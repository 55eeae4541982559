"""The changes that an operator's .env and their provider's YAML make to a deployment."""

from collections.abc import Iterator

from summarizer.deployment import servers
from summarizer.deployment.applying import CUSTOM_ENDPOINT, OLLAMA_AS_CUSTOM, OLLAMA_ENDPOINT
from summarizer.deployment.changes import (
    UNKNOWN,
    Change,
    in_order,
    of_settings,
    spell_prices,
    spell_switch,
)
from summarizer.deployment.envfile import EnvFile
from summarizer.deployment.models import HOSTED, OWN
from summarizer.deployment.provider_config import ProviderConfig
from summarizer.deployment.sources import FILE
from summarizer.pentagi import catalogue
from summarizer.pentagi.catalogue import SLOTS

BEDROCK = "bedrock"  # the one built-in provider that can read a YAML


def changes_of_files(
    env: EnvFile | None, config: ProviderConfig | None, provider: str = BEDROCK
) -> list[Change]:
    """Read either file, or both, as changes.

    A model of the YAML is the operator's own, unless `provider` has one of that name.
    """
    changes = [*(_of_env(env) if env else ()), *(_of_config(config, provider) if config else ())]
    return in_order(change._replace(source=FILE) for change in changes)


def _of_env(env: EnvFile) -> Iterator[Change]:
    """Yield a .env's changes. It decides all settings, since a missing one takes its default."""
    yield from of_settings(env.preset)
    if not env.server:
        return
    is_custom = env.reasoning is not None  # only a custom endpoint has that variable
    on_ollama = OLLAMA_AS_CUSTOM if is_custom else OLLAMA_ENDPOINT
    yield Change("endpoint", on_ollama if env.server == servers.OLLAMA.key else CUSTOM_ENDPOINT)
    yield Change("default_model", env.model)
    yield Change("prefix", env.prefix or UNKNOWN)
    yield Change("reasoning", spell_switch(env.reasoning))
    yield Change("config_path", env.config_path)


def _of_config(config: ProviderConfig, provider: str) -> Iterator[Change]:
    yield Change("in_pages", "false")
    yield Change("named_slots", " ".join(name for name, slot in config.slots.items() if slot.model))
    for name in SLOTS:
        if not (slot := config.slots.get(name)):
            yield Change(f"max_tokens.{name}", "default")
            continue
        yield Change(f"max_tokens.{name}", str(slot.max_tokens or "none"))
        if slot.model:
            key = f"{provider}/{slot.model}"
            model = HOSTED + key if key in catalogue.MODELS else OWN + slot.model
            yield Change(f"model.{name}", model)
        if slot.prices:
            yield Change(f"price.{name}", spell_prices(slot.prices))
