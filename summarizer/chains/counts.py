"""What a token estimate needs to know of a text. It is counted once, and adds up."""

import string
from collections.abc import Iterable, Mapping

from msgspec import Struct, structs


def _table(kinds: Mapping[int, bytes]) -> bytes:
    """Turns each byte into the number of its kind, or into 0."""
    return bytes(next((k for k, its in kinds.items() if byte in its), 0) for byte in range(256))


_LOWER, _UPPER = string.ascii_lowercase.encode(), string.ascii_uppercase.encode()
_WIDE = bytes(range(128, 256))
_LETTER, _MARK, _DIGIT = 1, 2, 4  # a bit each
_KINDS = _table(
    {
        _LETTER: _LOWER + _UPPER + _WIDE,
        _MARK: string.punctuation.encode(),
        _DIGIT: string.digits.encode(),
    }
)
_PIECE = 1 << 20
_CASES = _table({ord("a"): _LOWER, ord("A"): _UPPER, ord("w"): _WIDE})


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
    # In pieces, so that a huge message is not in memory six times over.
    pieces = (_count(text[at : at + _PIECE]) for at in range(0, len(text), _PIECE))
    return total([TextCounts(images=images, messages=1), *pieces])


def _count(text: bytes) -> TextCounts:
    kinds, cases = text.translate(_KINDS), text.translate(_CASES)
    # As one number, all the bytes are compared with the one before at once, and twice as fast.
    bits = int.from_bytes(kinds, "little")
    starts = bits ^ (bits & (bits << 8))
    numbers = starts.to_bytes(len(text), "little").count(_DIGIT)
    return TextCounts(
        size=len(text),
        runs=starts.bit_count(),
        digits=kinds.count(_DIGIT) - numbers,
        numbers=numbers,
        humps=cases.count(b"aA"),
        wide=0 if text.isascii() else cases.count(b"w"),
    )


def total(counts: Iterable[TextCounts]) -> TextCounts:
    return TextCounts(*map(sum, zip(*map(structs.astuple, counts), strict=True)))
