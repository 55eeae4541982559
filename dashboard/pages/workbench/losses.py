"""The calls that needed what they could no longer read, chain by chain."""

from typing import NamedTuple

from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.look_backs import lost_look_backs, survived
from summarizer.flows.parsed import ParsedChain

_MOST_CHAINS = 8


class Loss(NamedTuple):
    chain: ParsedChain
    calls: list[int]  # from 1
    known: int  # literals whose real summary is known
    survived: int


def losses(analysis: Analysis) -> list[Loss]:
    losing = [each for each in analysis.chains if each.look_backs.kept < each.look_backs.total]
    losing.sort(key=lambda each: each.look_backs.kept - each.look_backs.total)
    return [*map(_loss, losing[:_MOST_CHAINS])]


def _loss(result: ChainResult) -> Loss:
    chain, lost = result.chain, lost_look_backs(result.chain, result.replay)
    numbers = {call.turn: at + 1 for at, call in enumerate(chain.history.calls)}
    known = [each for each in survived(chain, result.replay, lost) if each is not None]
    return Loss(chain, sorted({numbers[each.turn] for each in lost}), len(known), sum(known))
