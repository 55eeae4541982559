"""Searches on the hardest chains only, when there are many, and then checks the picks on all."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain, zip_longest

from summarizer.advice.search import Picks, Search
from summarizer.advice.trials import ScoredChain, Trial, TuningSet
from summarizer.pentagi.settings import Settings

_CALLS_AT_ONCE = {"agent": 400, "assistant": 150}
_ROUNDS = 4
_LEAN = Settings(last_sec_bytes=4096, max_bp_bytes=2048, max_qa_sections=1, max_qa_bytes=8192)


def search_role(everything: TuningSet, tick: Callable[[], None], alone: bool) -> Picks:
    """Search one role's settings. A chain that a pick fails on joins the next round's search."""
    most = _CALLS_AT_ONCE[everything.role]
    working = (
        everything.chains
        if everything.calls <= 2 * most
        else _some(_hardest_first(everything), most // 2)
    )
    for _ in range(_ROUNDS):
        if len(working) == len(everything.chains):
            break
        picks = Search(everything.of(working), tick).run(alone)
        if missed := _missed(everything, picks):
            working = [*working, *_some(missed, most // 2)]
        elif any(Trial(pick.settings, everything).is_worse for pick in picks.offered):
            break
        else:
            return picks
    return Search(everything, tick).run(alone)


def _hardest_first(tuning_set: TuningSet) -> list[ScoredChain]:
    """Order the chains, the hardest first.

    Each agent's highest peak, largest turn and longest chain come first, and then the next of each.
    """
    peaks = {
        scored: score.peak for scored, score in zip(tuning_set.chains, tuning_set.now, strict=True)
    }
    by_agent = defaultdict(list)
    for scored in tuning_set.chains:
        by_agent[scored.chain.agent].append(scored)
    hardness: list[Callable[[ScoredChain], int]] = [
        peaks.__getitem__,
        lambda scored: max((turn.size for turn in scored.chain.history.turns), default=0),
        lambda scored: len(scored.chain.history.turns),
    ]
    rankings = [sorted(its, key=key, reverse=True) for key in hardness for its in by_agent.values()]
    return [*dict.fromkeys(filter(None, chain(*zip_longest(*rankings))))]


def _some(chains: Iterable[ScoredChain], calls: int) -> list[ScoredChain]:
    """Take chains up to so many calls, and the first chain of each agent in any case."""
    taken, agents = [], set()
    for scored in chains:
        if calls > 0 or scored.chain.agent not in agents:
            taken.append(scored)
            agents.add(scored.chain.agent)
            calls -= len(scored.chain.history.requests)
    return taken


def _missed(everything: TuningSet, picks: Picks) -> list[ScoredChain]:
    """List the chains outside the search on which a pick fails where other settings would not."""

    # A margin matters only while the verdict can still be green. Past that, nearly every chain
    # has a close call that tighter settings would spare it, and would be pulled into the search.
    can_be_green = everything.can_be_sure and not any(picks.recommended.safety)

    def harm(scored: ScoredChain) -> tuple[int, int, int]:
        def failures(settings: Settings) -> tuple[int, int, int]:
            score = scored(settings)
            return score.crashes, score.misfits, score.at_risk if can_be_green else 0

        worst = max(failures(pick.settings) for pick in picks.offered)
        is_avoidable = any(worst) and worst > min(map(failures, (_LEAN, everything.settings)))
        return worst if is_avoidable else (0, 0, 0)

    seen = set(picks.recommended.tuning_set.chains)
    harms = {scored: harm(scored) for scored in everything.chains if scored not in seen}
    return sorted(
        (scored for scored in harms if any(harms[scored])), key=harms.__getitem__, reverse=True
    )
