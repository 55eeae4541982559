"""Sorts the characters outside ASCII by how well vocabularies know them."""

from functools import cache
from typing import NamedTuple

_ASCII = bytes(range(128))
_RANGES = {
    "a": ((0xA1, 0x17F), (0x1A0, 0x1B0), (0x218, 0x21B)),  # Latin letters with accents
    "c": ((0x430, 0x457),),  # small Cyrillic letters
    # Greek, Hebrew and Arabic, without the letters that only other languages use
    "w": ((0x386, 0x3CE), (0x400, 0x42F), (0x5D0, 0x5EA), (0x60C, 0x652), (0x6A9, 0x6A9)),
    "W": ((0x900, 0x9FF),),  # Devanagari and Bengali
    # Thai, punctuation, kana, and what stands for a byte that was no text
    "d": ((0xE01, 0xE5B), (0x2010, 0x2026), (0x3000, 0x30FF), (0xFFFD, 0xFFFD)),
    # Lines, bars and Vietnamese vowels, which most vocabularies join to what is around them
    "b": ((0x2500, 0x2503), (0x251C, 0x251C), (0x2550, 0x2551), (0x2588, 0x2588), (0x1EA0, 0x1EF9)),
}
# The first bytes under which national standards put their characters of everyday use.
_EVERYDAY = {"gb2312": (0xB0, 0xD7), "big5": (0xA4, 0xC5), "euc_kr": (0xB0, 0xC8)}


class Scripts(NamedTuple):
    """The bytes of a text that are outside ASCII, by the kind of character."""

    accents: int = 0
    cyrillic: int = 0
    wide: int = 0
    dense: int = 0
    joining: int = 0
    rare: int = 0


def scripts_in(text: bytes) -> Scripts:
    if text.isascii():
        return Scripts()
    outside = text.translate(None, _ASCII)
    count = outside.decode(errors="ignore").translate(_kinds()).count
    known = (
        2 * count("a"),
        2 * count("c"),
        2 * count("w") + 3 * count("W"),
        3 * count("d"),
        3 * count("b"),
    )
    return Scripts(*known, rare=len(outside) - sum(known))


@cache
def _kinds() -> str:
    """Make a table with a letter for the kind of each code point of up to three bytes."""
    kinds = ["?"] * 0x10000
    for kind, ranges in _RANGES.items():
        for first, last in ranges:
            kinds[first : last + 1] = kind * (last + 1 - first)
    for codec, (first, last) in _EVERYDAY.items():
        pairs = (bytes((a, b, 10)) for a in range(first, last + 1) for b in range(0x40, 0xFF))
        for character in b"".join(pairs).decode(codec, "ignore"):
            if character >= "\u4e00":
                kinds[ord(character)] = "d"
    return "".join(kinds)
