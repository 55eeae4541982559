"""The workbench's table: each agent with its model and max_tokens, and its chains under it."""

from collections import defaultdict
from typing import NamedTuple

from summarizer.analysis import measures
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.report import AgentRow, Report
from summarizer.analysis.totals import Totals, of_chain

COLUMNS = {
    measures.CALLS: "Calls",
    measures.MISFITS: "Do not fit",
    measures.PEAK: "Peak tokens",
    measures.HEADROOM: "Headroom",
}
_MOST_CHAINS_LISTED = 100  # of one agent


class ChainRow(NamedTuple):
    title: str
    cells: list[str]
    is_over: bool
    result: ChainResult | None  # None for a row that sums chains, or for single exchanges
    agent: AgentRow | None  # None for a chain under its agent


class AgentGroup(NamedTuple):
    rows: list[ChainRow]
    unlisted: int


def agent_groups(report: Report, selected: ChainResult | None) -> list[AgentGroup]:
    chains: dict[str, list[ChainResult]] = defaultdict(list)
    for result in report.analysis.worst_first:
        chains[result.chain.agent].append(result)
    agents = {row.sender: row for row in report.agents}
    return [
        _group(agents.get(sender), chains[sender], selected)
        for sender in dict.fromkeys([*agents, *chains])
    ]


def _group(
    agent: AgentRow | None, chains: list[ChainResult], selected: ChainResult | None
) -> AgentGroup:
    if agent and len(chains) == 1:
        return AgentGroup([_row(chains[0].chain.label, agent.totals, chains[0], agent)], 0)
    listed = chains[:_MOST_CHAINS_LISTED]
    listed += [each for each in chains[_MOST_CHAINS_LISTED:] if each is selected]
    rows = [_row(agent.title, agent.totals, None, agent)] if agent else []
    rows += [_row(each.chain.label, of_chain(each), each, None) for each in listed]
    return AgentGroup(rows, len(chains) - len(listed))


def _row(
    title: str, totals: Totals, result: ChainResult | None, agent: AgentRow | None
) -> ChainRow:
    cells = [measure.shown(totals) for measure in COLUMNS]
    return ChainRow(title, cells, bool(totals.misfits), result, agent)
