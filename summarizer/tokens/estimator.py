"""Tokens from the counts of a text. A ratio and a real count are special cases of the estimate."""

from math import ceil
from operator import mul
from typing import Literal

from msgspec import Struct, structs

from summarizer.record.run_log import Exchange
from summarizer.text.counts import TextCounts
from summarizer.text.kinds import DOUBTS, RATES, amounts, rates_of
from summarizer.tokens.counting import Counting

IMAGE_TOKENS = 1500  # whatever its bytes
_TOKENIZER_ERROR = 0.03
_SERVER_ERROR = 0.002
_UNSEEN_DOUBT = 0.25  # of summaries and schemas that a server has not counted, as a share
_PROSE, _PROSE_DOUBT = 0.27, 0.055  # tokens to a byte, at most


class Estimator(Struct, frozen=True, cache_hash=True):
    """The tokens that each unit of text costs. It is stored, so new fields need defaults."""

    source: Literal["ratio", "tokenizer", "server", "general", "fitted"]
    error: float  # for usual text, as a share of a call's tokens; 0 where it is not known
    prompt_byte: float  # of a system prompt
    schema_byte: float
    summary_byte: float  # of a simulated summary, which has no text to count
    rates: tuple[float, ...] = RATES  # in the order of KINDS
    image: float = IMAGE_TOKENS
    uncounted: "Estimator | None" = None  # for text that a tokenizer does not get
    doubt: "Doubt | None" = None
    token: float = 0  # for each token that a tokenizer or a server has counted

    @property
    def byte(self) -> float:
        return self.rates[0]

    def text(self, counts: TextCounts) -> float:
        tokens: float = sum(map(mul, self.rates, amounts(counts))) + self.image * counts.images
        return tokens + self.token * counts.tokens

    def aside(self, counts: TextCounts | None) -> float:
        """Of reasoning or a single exchange, which are no part of a chain's text."""
        if counts and counts.tokens and self.source == "server":
            return self.token * counts.tokens
        return (self.uncounted or self).text(counts) if counts else 0

    def system(self, counts: TextCounts) -> float:
        """Estimate a system prompt.

        PentAGI's own are English prose, whose rate is known closely.
        """
        is_prose = not self.uncounted and _is_prose(counts)
        return self.prompt_byte * counts.size if is_prose else self.text(counts)

    def schemas(self, size: int, counted: TextCounts | None = None) -> float:
        """Return the tokens of so many bytes of schemas. `counted` is what a server found."""
        if counted and self.source == "server":
            return self.token * counted.tokens * size / counted.size
        return self.schema_byte * size

    def summary(self, size: int) -> float:
        return self.summary_byte * size

    def exchange(self, exchange: Exchange) -> int:
        estimator = self.uncounted or self
        return whole(estimator.system(exchange.system) + estimator.text(exchange.prompt))


class Doubt(Struct, frozen=True):
    """Estimators of how many tokens an estimate may be off. They add up as the estimate does."""

    billed: Estimator  # for text that a bill has paid for
    unbilled: Estimator
    usual: float  # the share of a call that the estimator's own error already allows for


_DOUBT = Estimator("general", 0, 0.15 / 4.7, 0.15 / 4.2, 0.18 / 3.5, DOUBTS, 0.2 * IMAGE_TOKENS)
GENERAL = Estimator("general", 0.2, 1 / 4.7, 1 / 4.2, 1 / 3.5, doubt=Doubt(_DOUBT, _DOUBT, 0.2))


def _is_prose(counts: TextCounts) -> bool:
    is_sure = _DOUBT.text(counts) <= _PROSE_DOUBT * counts.size
    return is_sure and GENERAL.text(counts) <= _PROSE * counts.size


def by_ratio(bytes_per_token: float) -> Estimator:
    per_byte = 1 / bytes_per_token
    return Estimator(
        "ratio",
        0,
        per_byte,
        per_byte,
        per_byte,
        rates_of(unpadded=per_byte, padding=per_byte, lost=1),
    )


def by_tokenizer(bytes_per_token: float) -> Estimator:
    """Make an estimator that takes a tokenizer's counts. Summaries and schemas go by the ratio."""
    per_byte, none = 1 / bytes_per_token, rates_of()
    doubt = Estimator("general", 0, 0, 0, 0, none, 0, _DOUBT)
    return Estimator(
        "tokenizer",
        _TOKENIZER_ERROR,
        *(per_byte, per_byte, per_byte, none),
        uncounted=GENERAL,
        doubt=Doubt(doubt, doubt, 0),
        token=1,
    )


def by_server(counting: Counting, fitted: Estimator | None) -> Estimator:
    """Take a server's counts, so that only the text which it has not seen is in doubt.

    That text goes by the flow's bill if there is one, and else by the server's count of samples.
    """
    rest = fitted or structs.replace(
        GENERAL,
        schema_byte=counting.schema_byte or GENERAL.schema_byte,
        summary_byte=counting.summary_byte,
    )
    # A fit's error is that of whole requests, and one part of them can be further off.
    share = min(2 * fitted.error, _UNSEEN_DOUBT) if fitted else _UNSEEN_DOUBT
    unseen = (rest.prompt_byte, rest.schema_byte, rest.summary_byte)
    prompt, schema, summary = (share * rate for rate in unseen)
    # Where two messages meet, their tokens may join.
    doubt = Estimator("server", 0, prompt, schema, summary, rates_of(messages=1), _DOUBT.image)
    doubt = structs.replace(doubt, uncounted=rest.doubt.unbilled if rest.doubt else _DOUBT)
    return Estimator(
        "server",
        _SERVER_ERROR,
        *unseen,
        rates=rates_of(),
        uncounted=rest,
        doubt=Doubt(doubt, doubt, 0),
        token=1,
    )


def whole(tokens: float) -> int:
    """Round tokens up. A float's last digit is ignored, so that a call at the limit still fits."""
    return ceil(tokens - 1e-5)
