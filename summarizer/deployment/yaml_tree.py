"""YAML as a tree that knows where each value is written. JSON is read as YAML, as PentAGI does.

The tree is built from the parser's events: a loader would lose the places of aliases, and would
type values by other rules than PentAGI's.
"""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from summarizer import limits
from summarizer.errors import InputError, located

LINE_END = re.compile("\r\n|\r|\n")
_MERGE = "<<"
_BOM = "\ufeff"
_CORE_TAG = re.compile(r"tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge)")
_MENDS = {
    "\t": "Indent with spaces, not tabs.",
    "\xa0": "It has a no-break space, as text copied from a page can. Type a plain one.",
    "```": "Remove the lines of backticks.",
    "//": "Only “#” starts a comment.",
}
_TABS_AFTER_TEXT = re.compile(r"(?<=\S)[ \t]+")


@dataclass(eq=False)
class Node:
    kind: Literal["scalar", "mapping", "list"]
    start: int
    end: int
    line: int
    text: str = ""
    quoted: bool = False
    braced: bool = False
    children: list["Node"] = field(default_factory=list)  # of a mapping: key, value, key, ...
    alias_of: "Node | None" = None  # an alias has its own place, and its anchor's content
    weight: int = 1  # about its size with aliases written out
    height: int = 0

    @property
    def is_null(self) -> bool:
        is_plain = self.kind == "scalar" and not self.quoted
        return is_plain and self.text in ("", "~", "null", "Null", "NULL")

    @property
    def pairs(self) -> list[tuple["Node", "Node"]]:
        held = self.children if self.kind == "mapping" else []
        return list(zip(held[::2], held[1::2], strict=True))

    @property
    def items(self) -> list["Node"]:
        return self.children if self.kind == "list" else []

    @property
    def merged(self) -> list["Node"]:
        """The mappings that `<<` brings in."""
        values = [value for key, value in self.pairs if key.text == _MERGE and not key.quoted]
        return [
            m for value in values for m in (value.children if value.kind == "list" else [value])
        ]

    def entries(self) -> dict[str, "Node"]:
        """Return a mapping's entries.

        Its own win over merged ones, and earlier merges over later.
        """
        found: dict[str, Node] = {}
        for key, value in self.pairs:
            if key.text in found:
                raise InputError(f"line {key.line}: this key is given twice. Remove one.")
            found[key.text] = value
        found.pop(_MERGE, None)
        for source in self.merged:
            if source.kind != "mapping":
                raise InputError(f"line {source.line}: “<<” can only merge blocks of keys")
            found |= {key: value for key, value in source.entries().items() if key not in found}
        return found

    def at(self, *path: str) -> "Node | None":
        found = self.entries().get(path[0])
        return found.at(*path[1:]) if found and path[1:] else found

    def text_at(self, *path: str) -> str:
        node = self.at(*path) if path else self
        return "" if not node or node.is_null else node.text if node.kind == "scalar" else "…"

    def under(self, *keys: str) -> Iterator["Node"]:
        """Yield what any of these keys holds, at any depth."""
        yield from (value for key, value in self.pairs if key.text in keys)
        for child in self.children:
            yield from child.under(*keys)

    def key_line(self, name: str) -> int:
        return next((key.line for key, _ in self.pairs if key.text == name), self.line)

    def aliases(self) -> Iterator["Node"]:
        if self.alias_of:
            yield self
        else:
            for child in self.children:
                yield from child.aliases()


@dataclass(frozen=True)
class Source:
    text: str
    encoding: str
    mark: str

    @classmethod
    def of(cls, data: bytes) -> "Source":
        limits.PROVIDER_CONFIG.check(len(data))
        wide = {codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF16_LE: "utf-16-le"}
        encoding = wide.get(data[:2], "utf-8")
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(f"line {line} is not UTF-8 text. Save the file as UTF-8.") from None
        return cls(text.removeprefix(_BOM), encoding, _BOM if text.startswith(_BOM) else "")

    def saved_alike(self, text: str) -> bytes:
        return (self.mark + text).encode(self.encoding)


def parse(text: str) -> Node:
    """Parse the first document, which is all that PentAGI reads."""
    return next(documents(text, are_tags_read=False), Node("scalar", 0, 0, 1))


def documents(text: str, *, are_tags_read: bool = True) -> Iterator[Node]:
    # PentAGI's parser takes a tab between tokens, and this one does not.
    spaced = _TABS_AFTER_TEXT.sub(lambda gap: " " * len(gap[0]), text)
    try:
        yield from _trees(YAML(typ="safe", pure=True).parse(spaced), text, are_tags_read)
    except ReaderError as error:
        line = len(LINE_END.findall(text, 0, error.position)) + 1
        raise InputError(f"line {line} has a control character. Save the file as UTF-8.") from None
    except MarkedYAMLError as error:
        raise InputError(_syntax_fault(error, text)) from None
    except InputError:
        raise
    except (ValueError, OverflowError, AssertionError):  # the parser's, at an escape or %YAML
        raise InputError("the file is not valid YAML or JSON") from None


def quoted(text: str) -> str:
    """Put a text in double quotes.

    What is not printable is escaped, so that it cannot end a line.
    """
    return "".join(map(_printable, json.dumps(text, ensure_ascii=False)))


def inline(node: Node) -> str:
    """Write a node on one line, with its aliases written out. What was JSON is JSON again."""
    if node.kind == "mapping":
        return braces([f"{inline(key)}: {inline(value)}" for key, value in node.pairs])
    if node.kind == "list":
        return f"[{', '.join(map(inline, node.children))}]"
    if not node.quoted and re.fullmatch(r"[\w.+/~-]*|<<", node.text):
        return node.text or "null"
    return quoted(node.text)


def braces(entries: list[str]) -> str:
    return "{" + ", ".join(entries) + "}"


def mend_for(text: str, line: int) -> str:
    """Say how to mend a slip that is hard to see, on this line or the one before it."""
    words = "".join(LINE_END.split(text)[max(0, line - 2) : line]).replace("://", "")
    return next((mend for slip, mend in _MENDS.items() if slip in words), "")


def _printable(character: str) -> str:
    if character.isprintable():
        return character
    return f"\\u{ord(character):04x}" if character <= "\uffff" else character


def _syntax_fault(error: MarkedYAMLError, text: str) -> str:
    # An open quote or a missing colon is noticed later than it is made.
    is_late = "scanning a" in (error.context or "") and error.context_mark
    mark = error.context_mark if is_late else error.problem_mark
    mend = mend_for(text, mark.line + 1) or "Check indentation, colons and quotes."
    return f"line {mark.line + 1} is not valid YAML or JSON. {mend}"


def _trees(stream: Iterator[events.Event], text: str, are_tags_read: bool) -> Iterator[Node]:
    anchors: dict[str, Node] = {}
    opened: list[tuple[Node, str | None]] = []
    for event in stream:
        if isinstance(event, events.CollectionEndEvent):
            node, anchor = opened.pop()
            node.end = event.end_mark.index if node.braced else node.children[-1].end
        elif isinstance(event, events.NodeEvent):
            with located(f"line {event.start_mark.line + 1}"):
                node = _node(event, anchors, are_tags_read)
                limits.PROVIDER_NESTING.check(len(opened) + node.height)
            anchor = None if node.alias_of else event.anchor
            if isinstance(event, events.CollectionStartEvent):
                opened.append((node, anchor))
                continue
        else:
            continue
        if anchor:
            anchors[anchor] = node
        if opened:
            _adopt(opened[-1][0], node, text)
        else:
            yield node


def _node(event: events.NodeEvent, anchors: dict[str, Node], are_tags_read: bool) -> Node:
    start, end, line = event.start_mark.index, event.end_mark.index, event.start_mark.line + 1
    if isinstance(event, events.AliasEvent):
        if not (target := anchors.get(event.anchor)):
            raise InputError("this alias names no anchor above it")
        return replace(target, start=start, end=end, line=line, alias_of=target)
    assert isinstance(event, events.ScalarEvent | events.CollectionStartEvent)
    if event.tag and not are_tags_read and not _CORE_TAG.fullmatch(event.tag):
        raise InputError("a tag (a word after “!”) has no meaning to PentAGI. Remove it.")
    if isinstance(event, events.ScalarEvent):
        is_text = event.tag.endswith("str") if event.tag else bool(event.style)
        return Node("scalar", start, end, line, event.value, is_text, weight=len(event.value) + 1)
    is_mapping = isinstance(event, events.MappingStartEvent)
    return Node("mapping" if is_mapping else "list", start, end, line, braced=event.flow_style)


def _adopt(parent: Node, child: Node, text: str) -> None:
    is_value = parent.kind == "mapping" and len(parent.children) % 2
    if is_value and child.start == child.end:
        # The parser places a missing value at the next token. Its place is after the colon.
        key = parent.children[-1]
        colon = re.compile(r"\s*:|").match(text, key.end)
        child.start = child.end = colon.end() if colon else key.end
        child.line = key.line
    parent.children.append(child)
    parent.weight += child.weight
    parent.height = max(parent.height, child.height + 1)
    with located(f"line {child.line}"):
        limits.PROVIDER_ALIASES.check(parent.weight)
