"""Notices a file that PowerShell's > or | has garbled.

Before version 7.4, PowerShell reads a program's output in the console's code page and writes it
out again. Each byte of a UTF-8 character then becomes a character of its own. The file still
parses, but its texts have grown, so a replay of it would be wrong.
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO

from summarizer.errors import InputError
from summarizer.intake.backups.commands import HOW_TO_DUMP
from summarizer.streams import Stream

# The code pages of Windows consoles: those with a byte for each character, and those of East Asia.
_ONE_BYTE_PAGES = (437, 850, 852, 857, 866, 737, 775, 862, 720, 874, 1250, 1251, 1252)
_TWO_BYTE_PAGES = (936, 932, 949, 950)
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]{1,200}")
_SAMPLE_RUNS = 500
_LEAST_CHARACTERS = 8  # fewer could be chance, and would hardly change a size
_LEAST_SHARE = 0.75
# A two-byte page loses many bytes for good. But sound text in it seldom spells a character of
# three bytes: about 2% of Chinese or Japanese does.
_LEAST_SHARE_OF_THREE_BYTES = 0.12
_PACKED = ("\x1f", "PGDMP", "PK\x03\x04", "BZh9")


class _Sampled(io.TextIOWrapper):
    """Keeps the first stretches of characters beyond ASCII that are read."""

    def __init__(self, data: Stream, encoding: str) -> None:
        super().__init__(data, encoding, newline="")
        self.runs: list[str] = []

    def read(self, size: int | None = -1, /) -> str:
        return self._sampled(super().read(size))

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return self._sampled(super().readline(size))

    def _sampled(self, text: str) -> str:
        if len(self.runs) < _SAMPLE_RUNS and not text.isascii():
            runs = islice(_BEYOND_ASCII.finditer(text), _SAMPLE_RUNS)
            self.runs += (run[0] for run in runs)
        return text


@contextmanager
def checked_text(data: Stream, start: str, encoding: str) -> Iterator[IO[str]]:
    """Give a file's text, and refuse it afterwards if PowerShell has garbled it."""
    if encoding == "utf-8" and "\r\n" not in start:  # PowerShell ends each line so
        yield io.TextIOWrapper(data, encoding, newline="")
        return
    if start.startswith(_PACKED):
        raise _garbled("it read the compressed data as text")
    text = _Sampled(data, encoding)
    try:
        yield text
    except InputError:
        _check(text.runs)  # garbling may have broken the JSON, and is then the real cause
        raise
    _check(text.runs)


def _check(runs: list[str]) -> None:
    """Refuse text that turns into UTF-8 when it is written in a code page.

    A tool's output may be garbled too, but then the text around it is not.
    """
    sample = " ".join(runs)
    for page in _ONE_BYTE_PAGES + _TWO_BYTE_PAGES:
        restored = sample.encode(f"cp{page}", "replace").decode("utf-8", "replace").replace(" ", "")
        if _has_share(restored, "\x80", _LEAST_SHARE) or (
            page in _TWO_BYTE_PAGES and _has_share(restored, "\u0800", _LEAST_SHARE_OF_THREE_BYTES)
        ):
            raise _garbled(f"it read UTF-8 as code page {page}, which changes the size of the text")


def _has_share(text: str, lowest: str, share: float) -> bool:
    """Whether this share of the text is sound characters from `lowest` upwards."""
    sound = sum(character >= lowest and character != "\ufffd" for character in text)
    return sound >= max(_LEAST_CHARACTERS, share * len(text))


def _garbled(how: str) -> InputError:
    return InputError(f"PowerShell's > or | has garbled this file: {how}. {HOW_TO_DUMP}")
