"""What a provider's configuration comes to for each slot, by PentAGI's rules."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from summarizer import limits, units
from summarizer.deployment import run_on
from summarizer.deployment.yaml_tree import Node, Source, mend_for, parse
from summarizer.errors import InputError, located
from summarizer.pentagi.catalogue import SLOTS, Prices, slot_of

MAX_TOKENS = "max_tokens"
JSON_SLOT = "simple_json"
_OLD_NAME = "agent"
_FALLBACKS = {"assistant": "primary_agent", JSON_SLOT: "simple"}
_PRICES = ("input", "output", "cache_read", "cache_write")
_TEXTS = ("model", "response_mime_type")
_NUMBERS = (
    *(MAX_TOKENS, "temperature", "top_k", "top_p", "min_p", "n", "min_length", "max_length"),
    *("repetition_penalty", "frequency_penalty", "presence_penalty"),
)
_BLOCKS = ("reasoning", "price", "extra_body")
_KEYS = (*_TEXTS, *_NUMBERS, *_BLOCKS, "json")
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_OTHER_BASE = re.compile(r"0x[0-9a-f]{1,15}|0o?[0-7]{1,20}|0b[01]{1,62}", re.IGNORECASE)
_SWITCH = ("true", "false", "yes", "no", "y", "n", "on", "off")


@dataclass(frozen=True)
class SlotConfig:
    model: str  # blank: the one that the .env names
    max_tokens: int | None  # None: the slot is there, and states none
    prices: Prices | None = None


@dataclass(frozen=True)
class ProviderConfig:
    slots: dict[str, SlotConfig]  # without those that PentAGI gives its defaults
    warnings: list[str]


def read(data: bytes) -> ProviderConfig:
    text = Source.of(data).text
    return config_of(parse(text), text)


def config_of(root: Node, text: str) -> ProviderConfig:
    top = root.entries() if root.kind == "mapping" else {}
    named = [name for name in top if name in (*SLOTS, _OLD_NAME)]
    warnings = list(_misspelt_slots(root, top))
    if not named:
        expected = "It has none of PentAGI's slots, such as “pentester:”, at the top level."
        cause = mend_for(text, root.line) or expected
        fault = f"line {root.line}: this is not a provider's configuration. {cause}"
        raise InputError("\n".join([fault, *warnings]))
    for name in named:
        _check(name, top[name])
        warnings += _slot_warnings(name, top[name], root.key_line(name))
    in_effect = {slot: keys_in_effect(root, slot) for slot in SLOTS}
    slots = {slot: _slot(keys) for slot, keys in in_effect.items() if keys}
    return ProviderConfig(slots, list(dict.fromkeys(warnings)))


def written(root: Node, slot: str) -> Node | None:
    """Find the node that states a slot, even if it is empty."""
    top = root.entries()
    node = top.get(slot)
    if slot == "primary_agent" and (node is None or node.is_null):
        return top.get(_OLD_NAME, node)
    return node


def keys_in_effect(root: Node, slot: str) -> dict[str, Node]:
    """Return the keys that hold for a slot. To PentAGI, one that sets no option is missing."""
    own = keys_of(written(root, slot))
    if sets_options(own):
        return own
    borrowed = keys_in_effect(root, _FALLBACKS[slot]) if slot in _FALLBACKS else {}
    return borrowed | {key: own[key] for key in own if key == "price"} if borrowed else {}


def keys_of(block: Node | None) -> dict[str, Node]:
    return block.entries() if block else {}


def sets_options(keys: dict[str, Node]) -> bool:
    return any(
        key in (*_NUMBERS, "json") or (not node.is_null and bool(node.text or node.children))
        for key, node in keys.items()
        if key in _KEYS and key != "price"
    )


def _slot(keys: dict[str, Node]) -> SlotConfig:
    model = keys.get("model")
    name = units.encodable(model.text.strip()) if model and not model.is_null else ""
    price = keys_of(keys.get("price"))
    paid, answered, cached, stored = (_amount(price.get(key)) for key in _PRICES)
    is_priced = any(key in price for key in _PRICES)
    prices = Prices(paid, answered, cached or None, stored or None) if is_priced else None
    return SlotConfig(name, int(_amount(keys.get(MAX_TOKENS))) or None, prices)


def _check(name: str, slot: Node) -> None:
    def check(key: str, node: Node, test: Callable[[Node], object]) -> None:
        with located(f"line {node.line}, {name}{key}"):
            test(node)

    check("", slot, _block)
    keys = slot.entries()
    tests: dict[str, Callable[[Node], object]] = {
        **dict.fromkeys(_TEXTS, _text),
        **dict.fromkeys(_NUMBERS, _number),
        **dict.fromkeys(_BLOCKS, _block),
        MAX_TOKENS: _amount,
        "json": _switch,
    }
    for key, node in keys.items():
        if key in tests:
            check(f".{key}", node, tests[key])
    for block, amounts in (("price", _PRICES), ("reasoning", (MAX_TOKENS,))):
        for key, node in keys_of(keys.get(block)).items():
            if key in amounts:
                check(f".{block}.{key}", node, _amount)


def _refusal(mend: str) -> InputError:
    return InputError(f"PentAGI would refuse this value. {mend}")


def _block(node: Node) -> None:
    if node.kind != "mapping" and not node.is_null:
        raise _refusal("Put its keys below it, indented, each as “key: value”.")


def _text(node: Node) -> None:
    if node.kind != "scalar":
        raise _refusal("Write one name.")
    run_on.check(node.text)


def _switch(node: Node) -> None:
    word = node.text.lower()
    if not node.is_null and (word not in _SWITCH or (node.quoted and word in _SWITCH[:2])):
        raise _refusal("Write true or false, without quotes.")


def _number(node: Node) -> float:
    digits = node.text.replace("_", "")
    if node.is_null:
        return 0
    if not node.quoted and _OTHER_BASE.fullmatch(digits):
        return int(digits, 8 if digits.isdigit() else 0)
    if not node.quoted and _DECIMAL.fullmatch(digits):
        return float(digits)
    raise _refusal("Write a plain number, without quotes, commas or a unit.")


def _amount(node: Node | None) -> float:
    amount = _number(node) if node else 0
    if not 0 <= amount <= limits.NUMBER.most:
        raise InputError(f"write a number from 0 to {limits.NUMBER.amount}")
    return amount


def _meant(name: str, known: Iterable[str]) -> str | None:
    """Find the known name that was meant. Only such names are ever shown, so no secret is."""
    plain = name[:40].lower().replace("-", "_")
    return next(iter(difflib.get_close_matches(plain, list(known), n=1, cutoff=0.8)), None)


def _ignored(block: Node, name: str, meant: str) -> str:
    shown = units.one_line(name, 40)
    return f"line {block.key_line(name)}: PentAGI ignores “{shown}”. Did you mean {meant}?"


def _misspelt_slots(root: Node, top: dict[str, Node]) -> Iterator[str]:
    reused = {alias.alias_of for alias in root.aliases()}
    for name, node in top.items():
        if name in (*SLOTS, _OLD_NAME) or node in reused:
            continue
        if name.strip() in _KEYS:
            ignored = f"line {root.key_line(name)}: PentAGI ignores {name.strip()} outside a slot."
            yield f"{ignored} Indent it under one, with plain spaces."
        elif slot_of(name) != name:
            yield _ignored(root, name, f"{slot_of(name)}, which serves the {name}")
        elif meant := _meant(name, (*SLOTS, "primary", _OLD_NAME)):
            yield _ignored(root, name, meant if meant in SLOTS else "primary_agent")


def _slot_warnings(name: str, slot: Node, line: int) -> Iterator[str]:
    keys = slot.entries()
    for block, known in ((slot, _KEYS), (keys.get("price"), _PRICES)):
        for key in keys_of(block):
            if block and key not in known and (meant := _meant(key, known)):
                yield _ignored(block, key, meant)
    if keys and not sets_options(keys) and name not in _FALLBACKS:
        yield f"line {line}: {name} sets no model or option, so it counts as missing, price and all"
    for key, node in keys_of(keys.get("extra_body")).items():
        if key in (MAX_TOKENS, "max_completion_tokens"):
            raise InputError(
                f"line {node.line}: {key} in extra_body would be sent whatever the slot says, so "
                "no verdict would hold. Make it the slot's own max_tokens."
            )
