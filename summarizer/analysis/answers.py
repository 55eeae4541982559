"""The agent's output, which no setting changes."""

from math import ceil
from typing import NamedTuple

from summarizer.chains.parsed import ParsedChain
from summarizer.tokens.estimator import Estimator


class Answers(NamedTuple):
    tokens: float
    longest: int


def answers_of(chain: ParsedChain, estimator: Estimator) -> Answers:
    """The bill also has the model's reasoning, which a chain's text lacks."""
    tokens = [0 if turn.condensed else estimator.text(turn.answer) for turn in chain.history.turns]
    unstored = 0
    for bill in chain.log.bills:
        span = slice(bill.first, bill.last + 1)
        if bill.usage.output and (estimated := sum(tokens[span])):
            tokens[span] = [each * bill.usage.output / estimated for each in tokens[span]]
        else:
            unstored += bill.usage.output
    return Answers(sum(tokens) + unstored, ceil(max(tokens, default=0)))
