"""Does a pick by look-backs keep as many, on flows that it has not seen, as a pick by bytes?"""

from dataclasses import replace
from random import Random
from typing import NamedTuple

from summarizer.advice.recommend import recommend
from summarizer.analysis.analysis import analyse
from summarizer.limits import KB
from summarizer.text.needs import Needs, Trail
from tests.harness.forecasts import synthetic_flows
from tests.support.analysis import recorded, scenario_of

# As in 64 public transcripts: a third of the turns, last seen within so many KB.
_SHARE, _REACHES, _WEIGHTS = 1 / 3, ((0, 8), (8, 16), (16, 32), (32, 128)), (62, 13, 13, 12)


class Ranked(NamedTuple):
    total: int = 0
    kept: int = 0
    kept_by_bytes: int = 0
    misfits: int = 0
    misfits_by_bytes: int = 0


def _with_needs(flow, needs):
    return replace(flow, chains=tuple(replace(c, needs=needs(c)) for c in flow.chains))


def _drawn(chain, random):
    turns, trails = chain.history.turns, []
    for use in range(1, len(turns)):
        if random.random() < _SHARE:
            reach, source = KB * random.uniform(*random.choices(_REACHES, _WEIGHTS)[0]), use - 1
            while source and (reach := reach - turns[source].size) > 0:
                source -= 1
            trails.append(Trail(use, [source, use], [use]))
    return Needs(trails)


def synthetic(count):
    random, heavy = Random(1), synthetic_flows(range(2, 3 * count, 3))
    return [_with_needs(flow, lambda chain: _drawn(chain, random)) for flow in heavy]


def recordings():
    return [flow for name in ("defaults", "refused", "traced") for flow in recorded(name)]


def trial(flows, windows):
    """Each flow in turn is the one that is searched, and all the others are replayed."""
    outcomes = []
    for seen in flows:
        others = [flow for flow in flows if flow is not seen]
        for window in windows:
            scenario = scenario_of(window=window, pentagi="v2.1")
            picks = (
                recommend([flow], scenario, alone=True).picks[0]
                for flow in (seen, _with_needs(seen, lambda _: Needs()))
            )
            ours, theirs = (analyse(others, pick.applied_to(scenario)) for pick in picks)
            kept = ours.look_backs.kept, theirs.look_backs.kept
            outcomes.append(Ranked(ours.look_backs.total, *kept, ours.misfits, theirs.misfits))
    return Ranked(*map(sum, zip(*outcomes, strict=True)))
