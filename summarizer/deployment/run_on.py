"""Tells a value that a lost line break has joined to the next line, which may hold an API key."""

import re

from summarizer.errors import InputError

_LONGEST_SHOWN = 1000  # no page or message takes more of a value
_NEXT_LINE = re.compile(
    r"""
    [=\r\n] | :\s | (?:KEY|TOKEN|SECRET|PASSWORD|_key)\w*:(?![-+?])  # its name
    | \s[\w-]{16} | sk-[\w-]*[A-Za-z0-9]{16}  # a key alone
    """,
    re.VERBOSE,
)
_LONG_WORD = re.compile(r"[A-Za-z0-9]{24,}")


def check(value: str) -> None:
    shown = value[:_LONGEST_SHOWN].strip()
    if _NEXT_LINE.search(shown) or any(map(_is_random, _LONG_WORD.findall(shown))):
        raise InputError(
            "the value runs on into what looks like another line or a key. Put the line break "
            "back, or close the quote."
        )


def _is_random(word: str) -> bool:
    """Tell whether a word looks like a key. A hash in a model's path has only one letter case."""
    return word not in (word.lower(), word.upper()) and not word.isalpha()
