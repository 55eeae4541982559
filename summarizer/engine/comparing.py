"""Tracks the range of each setting that gives the same replay.

A pass uses a setting only in comparisons, such as `size > limit`. Each comparison narrows the range
of limits for which all answers so far would have been the same. For example, with a limit of
50,000:

    a section of 30,000 bytes is not over it    the range is now 30,000 and up
    a section of 62,000 bytes is over it        the range is now 30,000 to 61,999
    a section of 41,000 bytes is not over it    the range is now 41,000 to 61,999

Any limit from 41,000 to 61,999 would have given this very replay. So the search skips every value
inside a range that it has seen, and the workbench can say that a setting does nothing.
"""

import sys
from dataclasses import fields
from typing import TYPE_CHECKING

from msgspec import Struct

from summarizer.pentagi.settings import Settings

UNBOUNDED = sys.maxsize
FIELDS = tuple([field.name for field in fields(Settings)])


class Limit(Struct, gc=False):
    """One setting, and the range from `least` to `most` that would have compared alike.

    A switch is a limit of 0 or 1.
    """

    _value: int
    least: int = 0
    most: int = UNBOUNDED

    def passed_by(self, amount: int) -> bool:
        """Tell whether the amount is over the limit, and narrow the range to fit that answer."""
        if amount <= self.least:
            return False
        if amount <= self._value:
            self.least = amount
            return False
        if amount <= self.most:
            self.most = amount - 1
        return True

    def is_on(self) -> bool:
        return not self.passed_by(1)


class Limits:
    """A `Limit` for each setting, which a replay narrows as it goes."""

    def __init__(self, settings: Settings) -> None:
        for field in FIELDS:
            setattr(self, field, Limit(getattr(settings, field)))

    if TYPE_CHECKING:

        def __getattr__(self, field: str) -> Limit: ...

    def __getitem__(self, field: str) -> Limit:
        limit: Limit = getattr(self, field)
        return limit
