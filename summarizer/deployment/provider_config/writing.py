"""A new provider's configuration, for an operator who has none."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from decimal import Decimal

from summarizer import units
from summarizer.deployment.provider_config.reading import JSON_SLOT, MAX_TOKENS, SlotConfig
from summarizer.deployment.yaml_tree import quoted
from summarizer.pentagi.catalogue import SLOTS, Prices

Options = Mapping[str, str]  # keys, and their values as text

# What PentAGI sends for a slot that a file lacks. Up to v2.1.0, one that is there gets none of it.
CUSTOM_DEFAULTS: Options = {"temperature": "1.0", "top_p": "1.0", "n": "1"}
OLLAMA_DEFAULTS: Options = {"n": "1"}
_NARROWER_ON_OLLAMA = ("simple", "primary_agent", "assistant", "installer")


def write(
    slots: Mapping[str, SlotConfig], comments: Iterable[str] = (), *, provider: str = ""
) -> str:
    """Write a new YAML.

    On "custom" and "ollama", slots keep the sampling that they had with no file.
    """
    blocks = [[f"# {_printable(comment)}" for comment in comments]]
    for name in sorted(slots, key=SLOTS.index):
        lines = _lines(name, slots[name], _sampling(provider, name))
        blocks.append([f"{name}:", *(f"  {line}" for line in lines)])
    return "\n".join("\n".join(block) + "\n" for block in blocks if block)


def defaults_of(provider: str) -> Options:
    return {"custom": CUSTOM_DEFAULTS, "ollama": OLLAMA_DEFAULTS}.get(provider, {})


def _sampling(provider: str, slot: str) -> Options:
    if provider == "ollama":  # PentAGI has a file of its own for it
        top_p = "0.9" if slot in _NARROWER_ON_OLLAMA else "0.95"
        return {"temperature": "1.0", "top_p": top_p, **OLLAMA_DEFAULTS}
    return defaults_of(provider) or {"n": "1"}


def _printable(comment: str) -> str:
    return "".join(
        character if character.isprintable() else " " for character in units.one_line(comment, 500)
    )


def _lines(name: str, slot: SlotConfig, sampling: Options) -> list[str]:
    lines = [f"model: {quoted(units.encodable(slot.model))}"] if slot.model else []
    if slot.max_tokens:
        lines.append(f"{MAX_TOKENS}: {slot.max_tokens}")
    lines += [f"{key}: {value}" for key, value in sampling.items()]
    if name == JSON_SLOT:
        lines.append("json: true")
    if slot.prices:
        amounts = price_entries(slot.prices).items()
        lines += ["price:", *(f"  {kind}: {amount}" for kind, amount in amounts)]
    return lines


def price_entries(prices: Prices) -> dict[str, str]:
    """Spell each amount that is known, with no exponent."""
    amounts = {kind: amount for kind, amount in asdict(prices).items() if amount is not None}
    return {kind: f"{Decimal(str(amount)):f}" for kind, amount in amounts.items()}
