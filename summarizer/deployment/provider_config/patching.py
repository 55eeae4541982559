"""Change `max_tokens` in an operator's own file, and keep every other byte.

An edit can reach other slots through an anchor or a fallback. So the file is read again after each
one, and the first slot that is not as wanted is edited next.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from summarizer.deployment.provider_config.reading import (
    JSON_SLOT,
    MAX_TOKENS,
    config_of,
    keys_in_effect,
    keys_of,
    sets_options,
    written,
)
from summarizer.deployment.provider_config.writing import defaults_of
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
from summarizer.pentagi.catalogue import SLOTS

Entries = dict[str, str]  # keys, and their values as text


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def patch(data: bytes, max_tokens: Mapping[str, int], *, provider: str = "") -> bytes:
    """A slot that is not named keeps its value, even if it shared it with one that is.

    One that is added states what PentAGI sent to that provider while it was missing.
    """
    source = Source.of(data)
    text = source.text
    root = original = parse(text)
    before = config_of(original, text).slots
    wanted = {slot: config.max_tokens for slot, config in before.items()} | dict(max_tokens)
    for _ in range(3 * len(SLOTS)):
        now = {slot: config.max_tokens for slot, config in config_of(root, text).slots.items()}
        wrong = [slot for slot in wanted if now.get(slot) != wanted[slot]]
        if not wrong:
            if all(_options(root, slot) == _options(original, slot) for slot in before):
                return source.saved_alike(text)
            break
        slot = min(wrong, key=lambda each: _order(root, each))
        editor = _Editor(text, root, dict(defaults_of(provider)))
        splices = editor.setting(slot, wanted[slot], keys_in_effect(original, slot))
        for start, end, new in sorted(splices, reverse=True):
            text = text[:start] + new + text[end:]
        root = parse(text)
    raise InputError(
        "max_tokens cannot be changed in this file without changing something else that shares "
        "its anchors. Write the slots out in full, or set the values by hand."
    )


def _order(root: Node, slot: str) -> tuple[bool, int, int]:
    """An anchor comes before its aliases, and a slot before the one that falls back to it."""
    node = written(root, slot)
    has_options = sets_options(keys_of(node))
    return not has_options, node.start if node and has_options else 0, SLOTS.index(slot)


def _options(root: Node, slot: str) -> Entries:
    keys = keys_in_effect(root, slot)
    changing = (MAX_TOKENS, "json") if slot == JSON_SLOT else (MAX_TOKENS,)
    stated = {key: node for key, node in keys.items() if not node.is_null}
    return {key: inline(node) for key, node in stated.items() if key not in changing}


class _Editor:
    def __init__(self, text: str, root: Node, defaults: Entries) -> None:
        self.text, self.root, self.defaults = text, root, defaults
        self.newline = found[0] if (found := LINE_END.search(text)) else "\n"
        self.is_json = root.braced and root.children[0].quoted

    def setting(self, slot: str, value: int | None, in_effect: dict[str, Node]) -> list[Splice]:
        node = written(self.root, slot)
        if node is None or not sets_options(node.entries()):
            entries = {key: inline(each) for key, each in in_effect.items()} or self.defaults
            if value:
                entries[MAX_TOKENS] = str(value)
            if slot == JSON_SLOT:  # PentAGI asks for JSON by itself only while the slot is missing
                entries["json"] = "true"
            if node is None:
                return [self._new_slot(slot, entries)]
            return [*self._set(node, entries), *self._written_out(node)]
        if value:
            return self._set(node, {MAX_TOKENS: str(value)})
        return self._unshare(node, in_effect.get(MAX_TOKENS))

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
        """YAML cannot take a merged key away, so the slot gets a copy of the others."""
        if unset:
            return self._set(block, {MAX_TOKENS: inline(unset)})
        splices = []
        for source in [block] if block.alias_of else block.merged:
            entries = {key: inline(value) for key, value in source.entries().items()}
            if source.alias_of and entries.pop(MAX_TOKENS, None):
                splices.append(self._replace(source, braces(self._lines(entries))))
        return splices

    def _replace(self, old: Node, new: str) -> Splice:
        anchor = re.match(r"&\S+\s+|", self.text[old.start : old.end])
        start = old.start + (anchor.end() if anchor else 0)
        return Splice(start, old.end, new if start < old.end else f" {new}")

    def _written_out(self, anchored: Node) -> list[Splice]:
        """Its aliases keep the value that it has now. A slot's max_tokens gets its own turn."""
        slots = filter(None, (written(self.root, slot) for slot in SLOTS))
        followers = {v for slot in slots for key, v in slot.pairs if key.text == MAX_TOKENS}
        return [
            Splice(alias.start, alias.end, inline(anchored))
            for alias in self.root.aliases()
            if alias.alias_of is anchored and (anchored.is_null or alias not in followers)
        ]

    def _new_slot(self, slot: str, entries: Entries) -> Splice:
        if self.root.braced:
            return self._append(self.root, self._lines({slot: braces(self._lines(entries))}))
        blocks = [v for _, v in self.root.pairs if v.children and not v.braced and not v.alias_of]
        steps = [self._column(each.children[0]) for each in blocks if each.kind == "mapping"]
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
