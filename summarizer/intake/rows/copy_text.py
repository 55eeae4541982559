"""Reads the text format of psql's copy command, which doubles every backslash."""

import re
from collections.abc import Iterator

# NULL, and the line break that json_agg puts between rows.
_OWN_ESCAPES = re.compile(r"\\N|, \\n [{\[]")
_ESCAPE_IN_TEXT = re.compile(r'\\\\[nu"]')
_QUOTE_IN_TEXT = re.compile(r'\\\\"\s*[^\s,:}\]]')
_CONTROLS = {"\\n": "\n", "\\r": "\r", "\\t": "\t", "\\b": "\b", "\\f": "\f", "\\v": "\v"}


def is_copy_text(start: str, *, rows: bool) -> bool:
    lone = _OWN_ESCAPES.sub("", start.rstrip("\\").replace("\\\\", ""))
    # Every real row has a newline somewhere. Other files get the benefit of the doubt.
    return "\\" not in lone and bool((_ESCAPE_IN_TEXT if rows else _QUOTE_IN_TEXT).search(start))


def cell(text: str) -> str:
    """Return the value of one cell of a dump. NULL is blank."""
    return "" if text == "\\N" else unescape(text)


def unescape(text: str) -> str:
    if "\\" not in text:
        return text
    pieces = text.split("\\\\")
    return "\\".join(_with_controls(piece) if "\\" in piece else piece for piece in pieces)


def _with_controls(text: str) -> str:
    for escape, control in _CONTROLS.items():
        text = text.replace(escape, control)
    return text


def unescape_chunks(chunks: Iterator[str]) -> Iterator[str]:
    held = ""
    for chunk in chunks:
        text = held + chunk
        held = "\\" * ((len(text) - len(text.rstrip("\\"))) % 2)
        yield unescape(text.removesuffix(held))
    yield held
