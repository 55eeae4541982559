"""Estimates the tokens of the agents' answers, which no setting changes."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from summarizer.chains.memo import remembered
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.pentagi.catalogue import slot_of
from summarizer.tokens.error import error_of
from summarizer.tokens.estimator import Estimator


class Answers(NamedTuple):
    tokens: float
    longest: int
    error: float  # of the longest, as a share
    by_call: list[int]


def longest_answer(flow: ParsedFlow, slot: str, estimator: Estimator) -> int:
    """Return the tokens of the longest answer that one slot's model wrote."""
    if (slot, estimator) not in flow.longest_answers:
        chains = (chain for chain in flow.chains if slot_of(chain.agent) == slot)
        exchanges = (exchange for exchange in flow.log.exchanges if slot_of(exchange.kind) == slot)
        lengths = [answers_of(chain, estimator).longest for chain in chains]
        lengths += [
            exchange.usage.output or ceil(estimator.aside(exchange.answer))
            for exchange in exchanges
        ]
        flow.longest_answers[slot, estimator] = max(lengths, default=0)
    return flow.longest_answers[slot, estimator]


def answers_of(chain: ParsedChain, estimator: Estimator) -> Answers:
    key = (estimator, chain.log.bills)
    return remembered(chain.history, key, lambda: _answers(chain, estimator))


def _answers(chain: ParsedChain, estimator: Estimator) -> Answers:
    """Estimate each answer with its reasoning, and scale the estimates to the billed output.

    The bill also covers reasoning that a provider keeps to itself.
    """
    tokens = [
        0 if turn.condensed else estimator.text(turn.answer) + estimator.aside(turn.reasoning)
        for turn in chain.history.turns
    ]
    error, unstored = _error(chain, estimator, tokens), 0
    for bill in chain.log.bills:
        span = slice(bill.first, bill.last + 1)
        if bill.usage.output and (estimated := sum(tokens[span])):
            tokens[span] = [count * bill.usage.output / estimated for count in tokens[span]]
        else:
            unstored += bill.usage.output
    by_call = [ceil(tokens[call.turn]) for call in chain.history.calls]
    return Answers(sum(tokens) + unstored, max(by_call, default=0), error, by_call)


def _error(chain: ParsedChain, estimator: Estimator, tokens: Sequence[float]) -> float:
    if not estimator.doubt:
        return estimator.error
    doubt, turns = estimator.doubt.unbilled, chain.history.turns
    doubts = [0 if t.condensed else doubt.text(t.answer) + doubt.aside(t.reasoning) for t in turns]
    return error_of(estimator, tokens, doubts)
