"""With many chains, the search runs on the hardest, and its picks are then held against all."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain, zip_longest

from summarizer.advice.search import Picks, Search
from summarizer.advice.trials import Bench, Subject, Trial
from summarizer.pentagi.settings import Settings

_CALLS_AT_ONCE = {"agent": 400, "assistant": 150}
_ROUNDS = 4
_LEAN = Settings(last_sec_bytes=4096, max_bp_bytes=2048, max_qa_sections=1, max_qa_bytes=8192)


def search_role(everything: Bench, tick: Callable[[], None], alone: bool) -> Picks:
    most = _CALLS_AT_ONCE[everything.role]
    working = (
        everything.subjects
        if everything.calls <= 2 * most
        else _some(_hardest_first(everything), most // 2)
    )
    for _ in range(_ROUNDS):
        if len(working) == len(everything.subjects):
            break
        picks = Search(everything.of(working), tick).run(alone)
        if missed := _missed(everything, picks):
            working = [*working, *_some(missed, most // 2)]
        elif any(Trial(pick.settings, everything).is_worse for pick in picks.offered):
            break
        else:
            return picks
    return Search(everything, tick).run(alone)


def _hardest_first(bench: Bench) -> list[Subject]:
    """Each agent's highest peak, its largest turn and its longest chain, then the next of each."""
    peaks = {each: score.peak for each, score in zip(bench.subjects, bench.now, strict=True)}
    by_agent = defaultdict(list)
    for each in bench.subjects:
        by_agent[each.chain.agent].append(each)
    hardness: list[Callable[[Subject], int]] = [
        peaks.__getitem__,
        lambda each: max((turn.size for turn in each.chain.history.turns), default=0),
        lambda each: len(each.chain.history.turns),
    ]
    rankings = [sorted(its, key=key, reverse=True) for key in hardness for its in by_agent.values()]
    return [*dict.fromkeys(filter(None, chain(*zip_longest(*rankings))))]


def _some(subjects: Iterable[Subject], calls: int) -> list[Subject]:
    """The first, up to so many calls; and the first of each agent, however many that takes."""
    taken, agents = [], set()
    for each in subjects:
        if calls > 0 or each.chain.agent not in agents:
            taken.append(each)
            agents.add(each.chain.agent)
            calls -= len(each.chain.history.requests)
    return taken


def _missed(everything: Bench, picks: Picks) -> list[Subject]:
    """Chains outside the working set on which a pick fails where other settings would not."""

    # A margin matters only while the verdict can still be green. Past that, nearly every chain
    # has a close call that tighter settings would spare it, and would be pulled into the search.
    can_be_green = everything.can_be_sure and not any(picks.recommended.safety)

    def harm(subject: Subject) -> tuple[int, int, int]:
        def failures(settings: Settings) -> tuple[int, int, int]:
            score = subject(settings)
            return score.crashes, score.misfits, score.at_risk if can_be_green else 0

        worst = max(failures(pick.settings) for pick in picks.offered)
        is_avoidable = any(worst) and worst > min(map(failures, (_LEAN, everything.settings)))
        return worst if is_avoidable else (0, 0, 0)

    seen = set(picks.recommended.bench.subjects)
    harms = {each: harm(each) for each in everything.subjects if each not in seen}
    return sorted((each for each in harms if any(harms[each])), key=harms.__getitem__, reverse=True)
