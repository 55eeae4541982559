"""Parses JSON of any depth.

PentAGI passes on a scanned site's JSON, so that site sets the depth.
"""

import re
from collections.abc import Iterator
from typing import Any

from summarizer import limits
from summarizer.chains.messages import compact
from summarizer.streams import parse_json

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[][{}]', re.DOTALL)


def parse_deep_json(text: str) -> Any:
    """Parse JSON, and turn whatever is nested too deeply into text."""
    try:
        return parse_json(text)
    except limits.LimitError as error:
        if error.args != limits.NESTING.refusal().args:
            raise
        return parse_json("".join(_flattened(text)))


def _flattened(text: str) -> Iterator[str]:
    depth = start = 0
    for count, found in enumerate(_STRING_OR_BRACKET.finditer(text)):
        limits.RECORD_VALUES.check(count)
        depth += found[0] in "[{"
        if depth == limits.NESTING.most and found[0] in "[]{}":
            piece = text[start : found.start() if found[0] in "[{" else found.end()]
            start += len(piece)
            yield piece if found[0] in "[{" else compact(piece)
        depth -= found[0] in "]}"
    yield text[start:]
