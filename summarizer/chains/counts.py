"""What a token estimate needs to know of a text. It is counted once, and adds up."""

import string
from collections.abc import Iterable

from msgspec import Struct, structs


def _marking(**kinds: bytes) -> bytes:
    """A table that turns each kind of byte into its name, and all others into spaces."""
    table = bytearray(b" " * 256)
    for name, kind in kinds.items():
        for byte in kind:
            table[byte] = ord(name)
    return bytes(table)


_LOWER, _UPPER = string.ascii_lowercase.encode(), string.ascii_uppercase.encode()
_WIDE = bytes(range(128, 256))
_RUNS = [
    _marking(x=kind)
    for kind in (_LOWER + _UPPER + _WIDE, string.punctuation.encode(), string.digits.encode())
]
_CASES = _marking(a=_LOWER, A=_UPPER, w=_WIDE)


class TextCounts(Struct, frozen=True, array_like=True, gc=False):
    """It is stored, so new fields go last, with defaults."""

    size: int = 0  # in bytes, without images and binary parts
    runs: int = 0  # of letters, of digits or of marks
    digits: int = 0  # after the first of their run
    images: int = 0
    messages: int = 0
    tokens: int = 0  # by a tokenizer, when one is chosen
    numbers: int = 0  # the runs that are of digits
    humps: int = 0  # capitals that follow a small letter, as all through base64
    wide: int = 0  # bytes outside ASCII


def count_text(text: bytes, images: int = 0) -> TextCounts:
    """Of one message."""
    marked = [text.translate(table) for table in _RUNS]
    runs = [each.count(b" x") + each.startswith(b"x") for each in marked]
    cases = text.translate(_CASES)
    return TextCounts(
        size=len(text),
        runs=sum(runs),
        digits=marked[-1].count(b"x") - runs[-1],
        images=images,
        messages=1,
        numbers=runs[-1],
        humps=cases.count(b"aA"),
        wide=0 if text.isascii() else cases.count(b"w"),
    )


def total(counts: Iterable[TextCounts]) -> TextCounts:
    return TextCounts(*map(sum, zip(*map(structs.astuple, counts), strict=True)))
