"""Fingerprints of all that a stored result was worked out from."""

import hashlib
from functools import cache
from pathlib import Path

import summarizer


def stamp_of(*sources: object) -> str:
    return hashlib.blake2b(repr((_program(), sources)).encode(), digest_size=16).hexdigest()


@cache
def _program() -> str:
    """Any change to the rules or to the catalogue may change a result."""
    digest = hashlib.blake2b()
    for package in (Path(summarizer.__file__).parent, Path(__file__).parent):
        for path in sorted(package.rglob("*")):
            if path.suffix in (".py", ".csv"):
                digest.update(path.read_bytes())
    return digest.hexdigest()
