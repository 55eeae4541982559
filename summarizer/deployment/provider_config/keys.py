"""Takes all that may be a key out of a provider's configuration, so that the rest can be kept."""

import re
from collections.abc import Iterator

from summarizer.deployment.yaml_tree import Node, Source, parse

PLACEHOLDER = "YOUR_KEY_HERE"
_SECRET_NAME = r"[\w-]*(?:key|secret|passw(?:or)?d|auth(?:orization)?|bearer|cookie|token)"
_IS_SECRET = re.compile(_SECRET_NAME, re.IGNORECASE)
_HARMLESS = re.compile(r"[-+]?[\d.]{1,12}(e[-+]?\d+)?|(?!sk-)[A-Za-z_<|>/ .-]{0,16}")
_NAMES = ("model", "response_mime_type")  # whose values have been checked as names
_IN_PROSE = re.compile(
    rf"""
    \b(?i:{_SECRET_NAME})\b
        (?: ["']?[ \t]*[:=][ \t]*(?:Bearer[ \t]+)? | [ \t]+(?:is[ \t]+)?(?=\S*\d) )
        ["']?(?P<named>[^\s"']{{4,}})
    | ://(?P<user>[^\s/@]+)@
    | (?P<prefixed>\b(?:sk|pk|hf|gsk|xai)[-_][\w-]{{8,}})
    | (?P<random>\b(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{{20,}}[\w+/=-]*)
    """,
    re.VERBOSE,
)
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")


def without_keys(data: bytes) -> bytes:
    source = Source.of(data)
    text = source.text
    root = parse(text)
    # PentAGI reads only the first document, and nothing vouches for what follows it.
    if later := re.search(r"^(?:---|\.\.\.)[ \t]*\r?\n\s*[^#\s]", text[root.end :], re.MULTILINE):
        text = text[: root.end + later.start()]
    for node in sorted(_suspect(root), key=lambda each: -each.start):
        anchor = re.match(r"&\S+\s+|", text[node.start : node.end])
        start, ending = node.start + (anchor.end() if anchor else 0), text[node.end - 1 : node.end]
        kept = ending if ending in "\r\n" else ""
        text = f'{text[:start]}"{PLACEHOLDER}"{kept}{text[node.end :]}'
    return source.saved_alike(_COMMENT.sub(lambda found: _IN_PROSE.sub(_blanked, found[0]), text))


def _suspect(node: Node, name: str = "") -> Iterator[Node]:
    """Only what is plainly harmless stays, whatever its name."""
    if node.alias_of or node.is_null:
        return
    if node.kind == "scalar":
        is_plain = name in _NAMES or _HARMLESS.fullmatch(node.text)
        if _IS_SECRET.fullmatch(name) or not is_plain:
            yield node
    elif node.kind == "mapping":
        for key, value in node.pairs:
            yield from _suspect(value, key.text)
    else:
        for child in node.children:
            yield from _suspect(child, name)


def _blanked(found: re.Match[str]) -> str:
    start, end = found.span(found.lastgroup or 0)
    return found.string[found.start() : start] + PLACEHOLDER + found.string[end : found.end()]
