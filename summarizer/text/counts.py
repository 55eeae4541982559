"""Counts the features of a text from which its tokens are estimated.

A text is counted once, when it is imported. The counts of two texts add up to those of both, so a
replay never needs the text again. `kinds` has the price of each feature.
"""

import string
from collections.abc import Iterable, Mapping

from msgspec import Struct, structs

from summarizer.text.scripts import scripts_in


def _table(kinds: Mapping[int, bytes]) -> bytes:
    """Make a table for `bytes.translate` that turns a byte into the sum of its kinds' numbers."""
    return bytes(sum(k for k, its in kinds.items() if byte in its) for byte in range(256))


def _bit_for_each(groups: Iterable[str]) -> bytes:
    return _table(
        {1 << at: (letters + letters.upper()).encode() for at, letters in enumerate(groups)}
    )


_SMALL, _CAPITAL, _WIDE, _DIGIT, _MARK, _SPACE, _BREAK, _CONTROL = range(1, 9)
_LETTERS = (_SMALL, _CAPITAL, _WIDE)
_KINDS = _table(
    {
        _SMALL: string.ascii_lowercase.encode(),
        _CAPITAL: string.ascii_uppercase.encode(),
        _WIDE: bytes(range(128, 256)),
        _DIGIT: string.digits.encode(),
        _MARK: string.punctuation.encode(),
        _SPACE: b" ",
        _BREAK: b"\t\n",
        _CONTROL: bytes({*range(32), 127} - {*b"\t\n\r"}),
    }
)


def _event(before: int, kind: int) -> str:
    """Name what happens from one byte to the next by a letter, or by a dot if nothing of note."""
    if kind in _LETTERS:
        cases = {(_SMALL, _CAPITAL): "h", (_CAPITAL, _CAPITAL): "C"}
        return cases.get((before, kind), ".") if before in _LETTERS else "r"
    if kind == _DIGIT:
        return {_DIGIT: "d", _SPACE: "g"}.get(before, "n")
    if kind == _MARK:
        return "m" if before == _MARK else "r"
    return "s" if before == kind == _SPACE else {_BREAK: "b", _CONTROL: "c"}.get(kind, ".")


_EVENTS = "".join(_event(*divmod(pair, 16)) for pair in range(256)).encode()
_UNEVENTFUL = bytes(pair for pair in range(256) if _EVENTS[pair] == ord("."))
_LONG = 8
_LONG_WORD = bytes([16 * _SMALL + _SMALL]) * (_LONG - 1)
_PIECE = 1 << 20

# After one of these letters, those are far rarer in English and in code than in any other text.
_ODD_PAIRS = {
    "aiou": "ahjkqz ",
    "bdlmprx": "hjkqwz",
    "chw": "bcdfgjnquvwyz",
    "e": "bghijkuz",
    "fst": "agjknqvxz",
    "g": "abcdgjklmoqtuvwxy",
    "jkvz": "abcdfhijklmnopqrstuvwxyz",
    "nqy": "abhijkmnqrwxyz",
}
_FIRSTS, _SECONDS = _bit_for_each(_ODD_PAIRS), _bit_for_each(_ODD_PAIRS.values())
_ODD_IN_ENGLISH, _ODD_IN_ITS_KIN = 0.075, 0.17  # as shares of the letters
_JOINED_MARKS_IN_CODE, _DIGITS_IN_LOGS, _RUNS_IN_LOGS = 0.1, 0.15, 0.5  # as shares of the bytes


class TextCounts(Struct, frozen=True, array_like=True, gc=False):
    """The features of a text. It is stored, so new fields go last, with defaults."""

    size: int = 0  # in bytes, without images and binary parts
    runs: int = 0  # of letters, of digits or of marks
    digits: int = 0  # after the first of their run
    images: int = 0
    messages: int = 0
    tokens: int = 0  # by a tokenizer, when one is chosen
    numbers: int = 0  # the runs that are of digits
    humps: int = 0  # capitals that follow a small letter, as all through base64
    wide: int = 0  # this and the next five are the bytes outside ASCII: see Scripts
    accents: int = 0
    cyrillic: int = 0
    dense: int = 0
    joining: int = 0
    rare: int = 0
    foreign: int = 0  # odd pairs of letters, beyond those that English has
    scrambled: int = 0  # and beyond those that its kin have
    capitals: int = 0  # pairs of them
    marks: int = 0  # that follow a mark, beyond those that code has
    controls: int = 0
    breaks: int = 0  # and tabs
    padding: int = 0  # bytes in long runs of spaces or dashes
    gaps: int = 0  # spaces that join no word: before a digit, or several
    longs: int = 0  # times that eight small letters stand together
    figures: int = 0  # of `digits`, those beyond what logs have
    fragments: int = 0  # of `runs`, those beyond what logs have, as in escapes
    examined: int = 0  # the bytes that were searched for all of these
    lost: int = 0  # tokens of reasoning whose text a rebuild lacks

    @property
    def unpadded(self) -> int:
        return self.size - self.padding

    @property
    def unexamined(self) -> int:
        """The bytes of which only the first few counts are known.

        A single exchange keeps no text, so one that was stored in format 2 cannot be counted again.
        """
        return self.size - self.examined


_NONE = TextCounts()


def count_text(text: bytes, images: int = 0) -> TextCounts:
    """Count the features of one message."""
    # In pieces, so that a huge message is not in memory six times over.
    pieces = [_count(text[at : at + _PIECE]) for at in range(0, len(text), _PIECE)]
    return structs.replace(total(pieces), images=images, messages=1)


def _count(text: bytes) -> TextCounts:
    size, ruled = len(text), 4 * (text.count(b"----") + text.count(b"===="))
    # Filler, as in a payload or in base64 of zeros, is as cheap as a long word.
    text = text.replace(b"A" * _LONG, b"").replace(b"a" * _LONG, b"")
    # As one number, all the bytes are paired with the one before at once, and far faster.
    kinds = _number(text.translate(_KINDS))
    pairs = (kinds << 12 | kinds).to_bytes(len(text) + 1, "little")[:-1]
    events = pairs.translate(_EVENTS, _UNEVENTFUL)
    count, scripts = events.count, scripts_in(text)
    spaced, digits, marks = count(b"g"), count(b"d"), count(b"m")
    numbers = spaced + count(b"n")
    runs = count(b"r") + numbers
    firsts = _number(text.translate(_FIRSTS))  # a bit for each letter
    odd, letters = (firsts << 8 & _number(text.translate(_SECONDS))).bit_count(), firsts.bit_count()
    scrambled = _beyond(odd, _ODD_IN_ITS_KIN * letters)
    return TextCounts(
        size=size,
        runs=runs,
        digits=digits,
        numbers=numbers,
        humps=count(b"h"),
        foreign=_beyond(odd - scrambled, _ODD_IN_ENGLISH * letters),
        scrambled=scrambled,
        capitals=count(b"C") // 2,
        marks=_beyond(marks - ruled, _JOINED_MARKS_IN_CODE * size),
        controls=count(b"c"),
        breaks=count(b"b"),
        padding=ruled + 4 * count(b"ssss"),
        gaps=spaced + count(b"sr") + count(b"sg"),
        longs=pairs.count(_LONG_WORD) + (size - len(text)) // _LONG,
        figures=_beyond(digits, _DIGITS_IN_LOGS * size),
        fragments=_beyond(runs, _RUNS_IN_LOGS * size),
        examined=size,
        **scripts._asdict(),
    )


def _number(text: bytes) -> int:
    return int.from_bytes(text, "little")


def _beyond(count: int, usual: float) -> int:
    """Return by how much a count exceeds what usual text has."""
    return max(0, round(count - usual))


def total(counts: Iterable[TextCounts]) -> TextCounts:
    held = [part for part in counts if part != _NONE]
    if len(held) == 1:
        return held[0]
    return TextCounts(*map(sum, zip(*map(structs.astuple, held), strict=True)))
