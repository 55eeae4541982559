"""A new provider's configuration, for an operator who has none."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from decimal import Decimal

from summarizer import units
from summarizer.catalogue import SLOTS
from summarizer.provider_config.document import quoted
from summarizer.provider_config.reading import JSON_SLOT, MAX_TOKENS, SlotConfig

# What PentAGI sends for a missing slot. Up to v2.1.0, a slot that is present gets none of it.
_CUSTOM_SAMPLING = ("temperature: 1.0", "top_p: 1.0")
_ONE_ANSWER = "n: 1"


def write(
    slots: Mapping[str, SlotConfig], comments: Iterable[str] = (), *, custom: bool = False
) -> str:
    """With `custom`, for LLM_SERVER_CONFIG_PATH, the slots keep that endpoint's sampling."""
    blocks = [[f"# {_printable(comment)}" for comment in comments]]
    for name in sorted(slots, key=SLOTS.index):
        blocks.append([f"{name}:", *(f"  {line}" for line in _lines(name, slots[name], custom))])
    return "\n".join("\n".join(block) + "\n" for block in blocks if block)


def _printable(comment: str) -> str:
    return "".join(each if each.isprintable() else " " for each in units.one_line(comment, 500))


def _lines(name: str, slot: SlotConfig, custom: bool) -> list[str]:
    lines = [f"model: {quoted(units.encodable(slot.model))}"] if slot.model else []
    if slot.max_tokens:
        lines.append(f"{MAX_TOKENS}: {slot.max_tokens}")
    lines += [*(_CUSTOM_SAMPLING if custom else ()), _ONE_ANSWER]
    if name == JSON_SLOT:
        lines.append("json: true")
    if slot.prices:
        prices = {kind: price for kind, price in asdict(slot.prices).items() if price is not None}
        lines += ["price:", *(f"  {kind}: {Decimal(str(n)):f}" for kind, n in prices.items())]
    return lines
