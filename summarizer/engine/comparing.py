"""A pass knows its settings only by comparing, so it can tell which others would have done."""

import sys
from dataclasses import fields

from msgspec import Struct

from summarizer.pentagi.settings import Settings

UNBOUNDED = sys.maxsize
FIELDS = tuple([each.name for each in fields(Settings)])


class Limit(Struct, gc=False):
    """From `least` to `most`, each comparison so far comes out the same. A switch is 0 or 1."""

    _value: int
    least: int = 0
    most: int = UNBOUNDED

    def passed_by(self, amount: int) -> bool:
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
    """Settings, and what has been compared with them."""

    def __init__(self, settings: Settings) -> None:
        self.preserve_last = Limit(settings.preserve_last)
        self.last_sec_bytes = Limit(settings.last_sec_bytes)
        self.max_bp_bytes = Limit(settings.max_bp_bytes)
        self.max_qa_sections = Limit(settings.max_qa_sections)
        self.max_qa_bytes = Limit(settings.max_qa_bytes)
        self.keep_qa_sections = Limit(settings.keep_qa_sections)
        self.use_qa = Limit(settings.use_qa)
        self.sum_human_in_qa = Limit(settings.sum_human_in_qa)

    def __getitem__(self, field: str) -> Limit:
        limit: Limit = getattr(self, field)
        return limit
