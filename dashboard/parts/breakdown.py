"""Totals over several flows, broken down, and each call that does not fit with its link."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from dashboard.state.links import Links
from summarizer import units
from summarizer.analysis import measures
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.headline import request_name, why_not
from summarizer.analysis.measures import Cell
from summarizer.analysis.totals import Totals, gravity
from summarizer.flows.parsed import agent_title

_MOST_MISFITS_LISTED = 200


class BreakdownRow(NamedTuple):
    name: str
    link: str
    cells: list[Cell]


class Breakdown(NamedTuple):
    title: str
    rows: list[BreakdownRow]
    columns: tuple[measures.Measure, ...] = measures.BREAKDOWN


class Misfit(NamedTuple):
    name: str
    link: str
    how: str


def breakdowns(analysis: Analysis, base: Analysis, links: Links) -> list[Breakdown]:
    """Break the totals down by agent, and by flow if there are several. Changes are from `base`."""

    def row(name: str, link: str, totals: Totals, before: Totals | None) -> BreakdownRow:
        cells = [
            measures.against(measure, totals, before or totals) for measure in measures.BREAKDOWN
        ]
        return BreakdownRow(name, link, cells)

    flows = sorted(analysis.by_flow.items(), key=lambda pair: -pair[1].misfits)
    by_flow = [
        row(analysis.flow_names[flow], links.to_call(flow.id, None), its, base.by_flow.get(flow))
        for flow, its in flows
    ]
    by_agent = [
        row(agent_title(sender), "", its, base.by_sender.get(sender))
        for sender, its in analysis.by_sender.items()
    ]
    return [*([Breakdown("Flow", by_flow)] if len(flows) > 1 else []), Breakdown("Agent", by_agent)]


def misfits(analysis: Analysis, links: Links) -> list[Misfit]:
    """List the first calls that do not fit, the worst chain's first."""
    return [*islice(_misfits(analysis, links), _MOST_MISFITS_LISTED)]


def _misfits(analysis: Analysis, links: Links) -> Iterator[Misfit]:
    for series in sorted(analysis.series, key=lambda series: gravity(series.requests)):
        requests, chain = series.requests, series.chain
        for index in sorted(requests.misfits, key=requests.headroom_at):
            call = chain.replay.summaries[index].call if chain and series.is_exchange else index
            yield Misfit(
                units.sentence(request_name(analysis, series, index)).removesuffix("."),
                links.to_call(series.flow.id, chain.chain.id if chain else None, call),
                why_not(requests, index),
            )
