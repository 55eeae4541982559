"""The one rule by which a stored result goes stale.

A result is stored with a stamp: a hash of all that it was worked out from, and of Chaintune's own
code. It holds for as long as the same sources give the same stamp. A flow or a chain enters a stamp
by its `revision`, which every write renews.

A live flow changes every few seconds, and some results take longer than that to work out. There a
stale result may stand in for a short while, which `KeptResult.stands_in_until` decides.
"""

import hashlib
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from django.utils import timezone

import dashboard
import summarizer

_MOST_GROWTH = 0.1
_MOST_AGE = timedelta(seconds=30)


def stamp_of(*sources: object) -> str:
    return hashlib.blake2b(repr((_program(), sources)).encode(), digest_size=16).hexdigest()


class KeptResult(NamedTuple):
    """What is known of a stored result, besides its value."""

    stamp: str
    extent: int  # how large its source was, in turns and single exchanges
    made: datetime

    def stands_in_until(self, extent: int) -> datetime | None:
        """Return until when it may be shown for a live source of this extent, if it still may."""
        until = self.made + _MOST_AGE
        is_near = 0 <= extent - self.extent < _MOST_GROWTH * self.extent
        return until if is_near and timezone.now() < until else None


@cache
def _program() -> str:
    """Hash the code and the catalogue, since any change to them may change a result."""
    digest = hashlib.blake2b()
    for package in (summarizer, dashboard):
        for path in sorted(Path(package.__path__[0]).rglob("*")):
            if path.suffix in (".py", ".csv"):
                digest.update(path.read_bytes())
    return digest.hexdigest()
