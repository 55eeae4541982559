"""The calls that needed what they could no longer read, and whether settings can give that back."""

from typing import NamedTuple

from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.findings.history import lost_to_restore
from summarizer.analysis.look_backs import lost_look_backs, survived
from summarizer.flows.parsed import ParsedChain

_MOST_CHAINS = 8


class ChainLoss(NamedTuple):
    chain: ParsedChain
    calls: list[int]  # from 1


class Losses(NamedTuple):
    by_settings: list[ChainLoss]  # other settings, or a larger window for the guard, give them back
    by_restore: list[ChainLoss]  # they are lost even with no summarizing of the operator's
    known: int  # literals whose real summary is known
    survived: int

    @property
    def groups(self) -> list[tuple[str, int, list[ChainLoss]]]:
        """For each cause: its key, its count of look-backs, and the chains that lose the most."""
        causes = {"settings": self.by_settings, "restore": self.by_restore}
        return [
            (
                cause,
                sum(len(loss.calls) for loss in chains),
                sorted(chains, key=lambda loss: -len(loss.calls))[:_MOST_CHAINS],
            )
            for cause, chains in causes.items()
            if chains
        ]


def losses_of(analysis: Analysis) -> Losses:
    by_settings, by_restore, outcomes = [], [], []
    for result in analysis.chains:
        if result.look_backs.kept == result.look_backs.total:
            continue
        lost = lost_look_backs(result.chain, result.replay)
        turns, in_any_case = {literal.turn for literal in lost}, lost_to_restore(result)
        by_settings += _loss(result, turns - in_any_case)
        by_restore += _loss(result, turns & in_any_case)
        outcomes += survived(result.chain, result.replay, lost)
    known = [outcome for outcome in outcomes if outcome is not None]
    return Losses(by_settings, by_restore, len(known), sum(known))


def _loss(result: ChainResult, turns: set[int]) -> list[ChainLoss]:
    numbered = enumerate(result.chain.history.calls, 1)
    calls = [number for number, call in numbered if call.turn in turns]
    return [ChainLoss(result.chain, calls)] if calls else []
