"""What a token estimate needs to know of a text. It is counted once, and adds up."""

from collections.abc import Iterable

from msgspec import Struct


def _marking(kind: bytes) -> bytes:
    return bytes(b"x"[0] if byte in kind else b" "[0] for byte in range(256))


_DIGITS = b"0123456789"
_LETTERS = bytes(byte for byte in range(256) if byte > 127 or chr(byte).isalpha())
_MARKS = bytes(byte for byte in range(33, 127) if not chr(byte).isalnum())
_TABLES = [_marking(kind) for kind in (_LETTERS, _MARKS, _DIGITS)]


class TextCounts(Struct, frozen=True, array_like=True, gc=False):
    """It is stored, so new fields go last, with defaults."""

    size: int = 0  # in bytes, without images and binary parts
    runs: int = 0  # of letters, of digits or of marks
    digits: int = 0  # after the first of their run
    images: int = 0
    messages: int = 0
    tokens: int = 0  # by a tokenizer, when one is chosen


def count_text(text: bytes, images: int = 0) -> TextCounts:
    """Of one message."""
    marked = [text.translate(table) for table in _TABLES]
    runs = [each.count(b" x") + each.startswith(b"x") for each in marked]
    return TextCounts(len(text), sum(runs), marked[-1].count(b"x") - runs[-1], images, 1)


def total(counts: Iterable[TextCounts]) -> TextCounts:
    size = runs = digits = images = messages = tokens = 0
    for each in counts:
        size += each.size
        runs += each.runs
        digits += each.digits
        images += each.images
        messages += each.messages
        tokens += each.tokens
    return TextCounts(size, runs, digits, images, messages, tokens)
