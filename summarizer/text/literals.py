"""Finds the literals in a text: addresses, ports, paths, URLs, hashes, credentials and names."""

import re
import zlib
from string import ascii_letters, digits


def _keeping(signs: str) -> bytes:
    kept = (ascii_letters + digits + signs).encode()
    return bytes(byte if byte in kept else 32 for byte in range(256))


_WORDS, _PARTS = _keeping("._-/:@+~%"), _keeping("._-")
_LONGEST = 300
_LITERAL = re.compile(
    rb"""
    (?:[a-z]+://|\.{0,2}/)(?=.*[A-Za-z])(?!dev/null|tmp$)[\w.@+~%:/-]{4,}  # a URL or a path
    | [\w.-]+(?:/[\w.-]+)+\.[a-z]{1,4}  # a relative one
    | \d+(?:\.\d+){2,3}  # an address or a version
    | (?!(?:19|20)\d\d$|\d+000$)\d{4,}  # a port or a number, but no year and nothing round
    | (?!\d+[A-Za-z]{1,5}$|[A-Za-z]+-?\d{1,3}$)(?=.*\d)(?=.*[A-Za-z])\w[\w.-]{4,}  # no 10ms, base64
    | (?=.{6})_*[A-Za-z]\w+(?:[._]\w+)+  # a file, a host or a name in code
    | (?=.{10})[A-Za-z][a-z]+(?:[A-Z][a-z]+){2,}
    """,
    re.VERBOSE,
)


def words_in(text: bytes) -> set[bytes]:
    """Split a text into words, and each word into its parts as well.

    The parts matter because a turn may join an address and a port that it read apart.
    """
    spaced = text.translate(_WORDS) + b" "
    words = set(spaced.replace(b". ", b" ").replace(b": ", b" ").split())
    words.update(b" ".join(words).translate(_PARTS).split())
    return words


def literals_in(text: bytes) -> set[bytes]:
    plain = (
        w for w in words_in(text) if 3 < len(w) < _LONGEST and not (w.isalpha() and w.islower())
    )
    return {word for word in plain if _LITERAL.fullmatch(word)}


def mark_of(literal: bytes) -> int:
    """Hash a literal. The mark stands for it wherever no text is held, since it may be a secret."""
    return zlib.crc32(literal)


def marks_in(text: bytes) -> tuple[int, ...]:
    return tuple(sorted(map(mark_of, literals_in(text))))
