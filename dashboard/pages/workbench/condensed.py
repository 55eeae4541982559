"""How much of the whole flow was condensed: in all, by agent, and by step of the summarizer."""

from collections import Counter
from typing import NamedTuple

from dashboard.charts.condensed import STEP_NAMES
from summarizer import units
from summarizer.analysis import measures
from summarizer.analysis.analysis import Analysis
from summarizer.engine.summaries import Step
from summarizer.flows.parsed import agent_title


class Part(NamedTuple):
    name: str
    amount: str
    percent: int  # the length of its bar


class Condensed(NamedTuple):
    total: measures.Cell
    by_agent: list[Part]
    by_step: list[Part]


def condensed_of(analysis: Analysis, base: Analysis) -> Condensed:
    agents = [(sender, totals) for sender, totals in analysis.by_sender.items() if totals.chains]
    agents.sort(key=lambda agent: -agent[1].share_condensed)
    by_agent = [
        Part(
            agent_title(sender),
            measures.SHARE_CONDENSED.shown(totals),
            max(0, round(100 * totals.share_condensed)),
        )
        for sender, totals in agents
        if totals.summaries
    ]
    removed: Counter[Step] = Counter()
    for result in analysis.chains:
        for summary in result.summaries:
            removed[summary.owner] += summary.removed
    most = max([1, *removed.values()])
    by_step = [
        Part(
            STEP_NAMES[step].capitalize().replace("Pentagi", "PentAGI"),
            units.size(size) if size >= 0 else f"added {units.size(-size)}",
            max(0, round(100 * size / most)),
        )
        for step, size in removed.most_common()
    ]
    return Condensed(measures.against(measures.SHARE_CONDENSED, analysis, base), by_agent, by_step)
