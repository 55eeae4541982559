"""The workbench's table: each agent with its model and max_tokens, and its chains under it."""

from collections import defaultdict
from typing import NamedTuple

from summarizer.analysis import measures
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.report import AgentRow, Report
from summarizer.analysis.totals import Totals, of_chain

_MOST_CHAINS_LISTED = 100  # of one agent


class ChainRow(NamedTuple):
    title: str
    totals: Totals
    result: ChainResult | None  # None for a row that sums chains, or for single exchanges
    agent: AgentRow | None  # None for a chain under its agent

    @property
    def cells(self) -> list[str]:
        return [measure.shown(self.totals) for measure in measures.OF_CHAINS]


Group = tuple[list[ChainRow], int]  # and the number of chains that it leaves out


def agent_groups(report: Report, selected: ChainResult | None) -> list[Group]:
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
) -> Group:
    if agent and len(chains) == 1:
        return [ChainRow(chains[0].chain.label, agent.totals, chains[0], agent)], 0
    listed = chains[:_MOST_CHAINS_LISTED]
    listed += [each for each in chains[_MOST_CHAINS_LISTED:] if each is selected]
    rows = [ChainRow(agent.title, agent.totals, None, agent)] if agent else []
    rows += [ChainRow(each.chain.label, of_chain(each), each, None) for each in listed]
    return rows, len(chains) - len(listed)
