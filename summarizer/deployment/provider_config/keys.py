"""Tells whether a provider's configuration seems to hold an API key, and so must not be kept."""

import re

from summarizer.deployment.yaml_tree import Source

_SECRET_NAME = r"[\w-]{0,40}(?:key|secret|passw(?:or)?d|auth(?:orization)?|bearer|cookie|token)"
_LIKE_A_KEY = re.compile(
    rf"""
    # A value under a telling name, unless it is a switch, a short number or a special token.
    (?<![\w-])(?i:{_SECRET_NAME})["']?[ \t]*[:=]\s*(?:&\S+\s+|[|>][-+]?\s+)?["']?
        (?! (?i:true|false|null)\b | [-+]?[\d.]{{1,12}}(?:e[-+]?\d+)?(?![\w-]) | [<\#] )
        [^\s"']{{4}}
    | (?i:\bbearer)[ \t]+[^\s"']{{8}}
    | ://[^\s/@:]+:[^\s/@]+@                          # an address with a password
    | \b(?:sk|pk|hf|gsk|xai)[-_][\w-]{{8}}            # a provider's prefix
    # A long word that mixes digits and both cases. A revision's hash has one case.
    | \b(?=[A-Za-z]{{0,99}}\d)(?=[a-z\d]{{0,99}}[A-Z])(?=[A-Z\d]{{0,99}}[a-z])[A-Za-z\d]{{20}}
    """,
    re.VERBOSE,
)


def seems_to_hold_a_key(data: bytes) -> bool:
    """Search the whole text, comments included. A file that passes is still kept encrypted."""
    return _LIKE_A_KEY.search(Source.of(data).text) is not None
