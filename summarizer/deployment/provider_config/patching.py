"""Changes slots' values in an operator's own file, and keeps every other byte.

An edit can reach other slots through an anchor or a fallback. So the file is read again after each
one, and the first slot that is not as wanted is edited next.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from summarizer.deployment.provider_config.reading import (
    JSON_SLOT,
    MAX_TOKENS,
    SlotConfig,
    config_of,
    keys_in_effect,
    keys_of,
    sets_options,
    written,
)
from summarizer.deployment.provider_config.writing import defaults_of, price_entries
from summarizer.deployment.yaml_tree import (
    LINE_END,
    Node,
    Source,
    braces,
    inline,
    parse,
    quoted,
)
from summarizer.errors import InputError
from summarizer.pentagi.catalogue import SLOTS, Prices

Entries = dict[str, str]  # keys, and their values as text
Value = int | str | Prices | None  # of max_tokens, a model or a price
_NOTHING: Mapping[str, Value] = {}


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def patch(
    data: bytes,
    max_tokens: Mapping[str, int | None],
    *,
    models: Mapping[str, Value] = _NOTHING,
    prices: Mapping[str, Value] = _NOTHING,
    provider: str = "",
) -> bytes:
    """Give slots these values. One that is not named keeps its own, even if it shared them.

    A slot that is added states what PentAGI sent to that provider while it was missing.
    """
    source = Source.of(data)
    text = source.text
    for key, values in ((MAX_TOKENS, max_tokens), ("model", models), ("price", prices)):
        text = _with_values(text, key, values, provider)
    return source.saved_alike(text)


def _with_values(text: str, key: str, values: Mapping[str, Value], provider: str) -> str:
    root = original = parse(text)
    before = config_of(original, text).slots
    wanted = {slot: _value(config, key) for slot, config in before.items()} | dict(values)
    for _ in range(3 * len(SLOTS)):
        now = {slot: _value(config, key) for slot, config in config_of(root, text).slots.items()}
        wrong = [slot for slot in wanted if now.get(slot) != wanted[slot]]
        if not wrong:
            if all(_options(root, slot, key) == _options(original, slot, key) for slot in before):
                return text
            break
        slot = min(wrong, key=lambda name: _order(root, name))
        editor = _Editor(text, root, key, dict(defaults_of(provider)))
        in_effect = keys_in_effect(original, slot)
        if wanted[slot] is None and slot not in values:
            splices = editor.keeping_unset(slot, in_effect)
        else:
            splices = editor.setting(slot, wanted[slot], in_effect)
        for start, end, new in sorted(splices, reverse=True):
            text = text[:start] + new + text[end:]
        root = parse(text)
    raise InputError(
        f"{key} cannot be changed in this file without changing something else that shares "
        "its anchors. Write the slots out in full, or set the values by hand."
    )


def _value(config: SlotConfig, key: str) -> Value:
    values: dict[str, Value] = {
        MAX_TOKENS: config.max_tokens,
        "model": config.model or None,
        "price": config.prices,
    }
    return values[key]


def _spelled(key: str, value: Value) -> str:
    if isinstance(value, str):
        return quoted(value)
    return "{}" if key == "price" else str(value or 0)


def _order(root: Node, slot: str) -> tuple[bool, int, int]:
    """Return a sort key that puts an anchor before its aliases, and a slot before its users."""
    node = written(root, slot)
    has_options = sets_options(keys_of(node))
    return not has_options, node.start if node and has_options else 0, SLOTS.index(slot)


def _options(root: Node, slot: str, changed: str) -> Entries:
    """Spell all that a slot states, but for the key that is being changed."""
    keys = keys_in_effect(root, slot)
    changing = (changed, "json") if slot == JSON_SLOT else (changed,)
    stated = {key: node for key, node in keys.items() if not node.is_null}
    return {key: inline(node) for key, node in stated.items() if key not in changing}


class _Editor:
    """Finds the splices that give one key of one slot its value."""

    def __init__(self, text: str, root: Node, key: str, defaults: Entries) -> None:
        self.text, self.root, self.key, self.defaults = text, root, key, defaults
        self.newline = found[0] if (found := LINE_END.search(text)) else "\n"
        self.is_json = root.braced and root.children[0].quoted

    def setting(self, slot: str, value: Value, in_effect: dict[str, Node]) -> list[Splice]:
        amounts = price_entries(value) if isinstance(value, Prices) else None
        spelled = braces(self._lines(amounts)) if amounts else _spelled(self.key, value)
        node = written(self.root, slot)
        if node is None or not sets_options(node.entries()):
            return self._filled(slot, node, in_effect, {self.key: spelled})
        own = {} if node.alias_of else {key.text: value for key, value in node.pairs}
        if self.key != "price" or not (price := own.get("price")):
            return self._set(node, {self.key: spelled})
        if not amounts:
            return [self._replace(price, spelled), *self._written_out(price)]
        unwanted = (kind for kind in ("cache_read", "cache_write") if kind in price.entries())
        return self._set(price, dict.fromkeys(unwanted, "0") | amounts)

    def keeping_unset(self, slot: str, in_effect: dict[str, Node]) -> list[Splice]:
        """Take back a value that has reached this slot from another."""
        node = written(self.root, slot)
        if node is None or not sets_options(node.entries()):
            return self._filled(slot, node, in_effect, {})
        return self._unshare(node, in_effect.get(self.key))

    def _filled(
        self, slot: str, node: Node | None, in_effect: dict[str, Node], new: Entries
    ) -> list[Splice]:
        """Write out a slot that is missing or empty, with the options that it had in effect."""
        entries = {key: inline(value) for key, value in in_effect.items()} or self.defaults
        entries |= new
        if slot == JSON_SLOT:  # PentAGI asks for JSON by itself only while the slot is missing
            entries["json"] = "true"
        if node is None:
            return [self._new_slot(slot, entries)]
        return [*self._set(node, entries), *self._written_out(node)]

    def _set(self, block: Node, entries: Entries) -> list[Splice]:
        if block.is_null:
            return [self._replace(block, braces(self._lines(entries)))]
        if block.alias_of:
            merge = f"<<: {self.text[block.start : block.end]}"
            return [self._replace(block, braces([merge, *self._lines(entries)]))]
        own = {key.text: value for key, value in block.pairs}
        splices = [
            splice
            for key, value in entries.items()
            if key in own and key != "price"
            for splice in (self._replace(own[key], value), *self._written_out(own[key]))
        ]
        added = self._lines({key: value for key, value in entries.items() if key not in own})
        return [*splices, self._append(block, added)] if added else splices

    def _unshare(self, block: Node, unset: Node | None) -> list[Splice]:
        """Give the slot its own copy of the other merged keys, since YAML cannot take one away."""
        if unset:
            return self._set(block, {self.key: inline(unset)})
        splices = []
        for source in [block] if block.alias_of else block.merged:
            entries = {key: inline(value) for key, value in source.entries().items()}
            if source.alias_of and entries.pop(self.key, None):
                splices.append(self._replace(source, braces(self._lines(entries))))
        return splices

    def _replace(self, old: Node, new: str) -> Splice:
        anchor = re.match(r"&\S+\s+|", self.text[old.start : old.end])
        start = old.start + (anchor.end() if anchor else 0)
        return Splice(start, old.end, new if start < old.end else f" {new}")

    def _written_out(self, anchored: Node) -> list[Splice]:
        """Let its aliases keep its present value. Those under our key get their own turn."""
        slots = filter(None, (written(self.root, slot) for slot in SLOTS))
        followers = {v for slot in slots for key, v in slot.pairs if key.text == self.key}
        return [
            Splice(alias.start, alias.end, inline(anchored))
            for alias in self.root.aliases()
            if alias.alias_of is anchored and (anchored.is_null or alias not in followers)
        ]

    def _new_slot(self, slot: str, entries: Entries) -> Splice:
        if self.root.braced:
            return self._append(self.root, self._lines({slot: braces(self._lines(entries))}))
        blocks = [v for _, v in self.root.pairs if v.children and not v.braced and not v.alias_of]
        steps = [self._column(block.children[0]) for block in blocks if block.kind == "mapping"]
        indent = " " * (steps[0] - self._column(self.root.children[0]) if steps else 2)
        gap = [""] if self.newline * 2 in self.text.strip() else []
        lines = [indent + line for line in self._lines(entries)]
        return self._append(self.root, [*gap, f"{slot}:", *lines])

    def _append(self, block: Node, lines: list[str]) -> Splice:
        if not block.children:
            return Splice(block.end - 1, block.end - 1, ", ".join(lines))
        first, end = block.children[0], block.children[-1].end
        margin = self.text[first.start - self._column(first) : first.start]
        if block.braced:
            gap = " " if margin.strip() else self.newline + margin
            return Splice(end, end, "".join(f",{gap}{line}" for line in lines))
        added = self.newline.join(line and " " * len(margin) + line for line in lines)
        if self.text[end - 1] in "\r\n":  # a value of several lines owns its last line end
            return Splice(end, end, added + self.newline)
        end = found.start() if (found := LINE_END.search(self.text, end)) else len(self.text)
        return Splice(end, end, self.newline + added)

    def _lines(self, entries: Entries) -> list[str]:
        def spelt(key: str) -> str:
            return key if key.isidentifier() and not self.is_json else quoted(key)

        return [f"{spelt(key)}: {value}" for key, value in entries.items()]

    def _column(self, node: Node) -> int:
        return node.start - 1 - max(self.text.rfind(end, 0, node.start) for end in "\r\n")
