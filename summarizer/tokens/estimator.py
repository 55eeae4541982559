"""Tokens from the counts of a text. A ratio and a tokenizer are special cases of the estimate."""

from math import ceil
from typing import Literal

from msgspec import Struct

from summarizer.chains.counts import TextCounts
from summarizer.chains.run_log import Exchange

IMAGE_TOKENS = 1500  # whatever its bytes
_TOKENIZER_ERROR = 0.03


class Estimator(Struct, frozen=True):
    """Tokens for each unit. It is stored, so new fields need defaults."""

    source: Literal["ratio", "tokenizer", "general", "fitted"]
    error: float  # as a share of a call's tokens; 0 where it is not known
    prompt_byte: float  # of a system prompt
    schema_byte: float
    summary_byte: float  # of a simulated summary, which has no text to count
    byte: float
    run: float = 0
    digit: float = 0
    message: float = 0
    number: float = 0
    hump: float = 0
    wide: float = 0

    def text(self, counts: TextCounts) -> float:
        return (
            self.byte * counts.size
            + self.run * counts.runs
            + self.digit * counts.digits
            + self.message * counts.messages
            + self.number * counts.numbers
            + self.hump * counts.humps
            + self.wide * counts.wide
            + IMAGE_TOKENS * counts.images
            + (counts.tokens if self.source == "tokenizer" else 0)
        )

    def system(self, counts: TextCounts) -> float:
        return self.text(counts) if self.source == "tokenizer" else self.prompt_byte * counts.size

    def schemas(self, size: int) -> float:
        return self.schema_byte * size

    def summary(self, size: int) -> float:
        return self.summary_byte * size

    def exchange(self, exchange: Exchange) -> int:
        if self.source == "tokenizer":  # its text is not kept, so it goes by the ratio
            return whole(self.summary(exchange.system.size + exchange.prompt.size))
        return whole(self.system(exchange.system) + self.text(exchange.prompt))


# Measured on real text with five vocabularies: see docs/proof.md.
GENERAL = Estimator(
    "general",
    error=0.2,
    prompt_byte=1 / 4.7,
    schema_byte=1 / 4.2,
    summary_byte=1 / 3.5,
    byte=0.12,
    run=0.62,
    digit=0.7,
    message=4,
    number=0.82,
    hump=1.06,
    wide=0.065,
)


def by_ratio(bytes_per_token: float) -> Estimator:
    each = 1 / bytes_per_token
    return Estimator("ratio", 0, each, each, each, each)


def by_tokenizer(bytes_per_token: float) -> Estimator:
    """The ratio covers what has no text: summaries and schemas."""
    each = 1 / bytes_per_token
    return Estimator("tokenizer", _TOKENIZER_ERROR, each, each, each, 0)


def whole(tokens: float) -> int:
    """Rounded up, but a call exactly at the window is not lost to a float's last digit."""
    return ceil(tokens - 1e-5)
