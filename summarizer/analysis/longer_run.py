"""What a flow might have been had it gone on, to keep the advice from fitting only the sample.

There is one such model, and every statement about "a longer run" rests on it. Each chain is played
twice over, with its turns doubled and longer summaries. If a role made few calls, the built-in
synthetic flows are added for that role, since a short run has not met every agent.
"""

from dataclasses import replace
from functools import cache
from itertools import count

from msgspec import structs

from summarizer.analysis.analysis import Analysis, analyse
from summarizer.chains import assumptions
from summarizer.chains.history import History, Section
from summarizer.chains.memo import remembered
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.intake.builtin import builtin_flow
from summarizer.intake.parsing import parse_flow
from summarizer.pentagi.settings import Role
from summarizer.record.run_log import ChainLog, Usage
from summarizer.text.needs import Needs

SUMMARY_GROWTH = 1.5
_SHORT_SAMPLE_CALLS = {"agent": 150, "assistant": 30}


def analyse_longer(analysis: Analysis) -> Analysis:
    """Replay the longer run of these flows, under the same deployment."""
    flows = [replace(flow, chains=tuple(map(lengthened, flow.chains))) for flow in analysis.flows]
    stand_in = stand_in_of(analysis)
    roles = {result.chain.role for result in analysis.chains if result.calls}
    short = {role for role in roles if is_short_sample(analysis, role)}
    if chains := tuple(chain for chain in stand_in.chains if chain.role in short):
        log = structs.replace(stand_in.log, exchanges=())
        flows.insert(0, replace(stand_in, chains=chains, log=log))
    return analyse(flows, with_longer_summaries(analysis.scenario))


def is_short_sample(analysis: Analysis, role: Role) -> bool:
    calls = sum(len(result.calls) for result in analysis.chains if result.chain.role == role)
    return calls < _SHORT_SAMPLE_CALLS[role]


def stand_in_of(analysis: Analysis) -> ParsedFlow:
    with_chains = (flow for flow in analysis.flows if flow.chains)
    return stand_in_for(max(with_chains, key=lambda flow: analysis.by_flow[flow].calls))


def lengthened(chain: ParsedChain) -> ParsedChain:
    summary_bytes = chain.measured.summary_bytes or assumptions.SUMMARY_BYTES
    return replace(
        chain,
        history=remembered(chain.history, "longer", lambda: _twice_over(chain.history)),
        measured=replace(chain.measured, summary_bytes=int(summary_bytes * SUMMARY_GROWTH)),
        log=ChainLog(chain.log.model, chain.log.max_tokens, failure=chain.log.failure),
        needs=Needs(),
    )


def _twice_over(history: History) -> History:
    """Repeat a history's sections, and double the turns of each.

    In the second half, the largest result also comes before each section's last turn.
    """
    results = [turn for turn in history.turns if turn.kind == "tool"]
    largest = sorted(results, key=lambda turn: turn.size)[-1:]
    sections: list[Section] = []
    places = count()
    for extra in ([], largest):
        for header, turns, _ in history.sections:
            if not turns:
                continue
            number, doubled = len(sections), turns * 2
            system = 0 if sections else header.system
            header = structs.replace(header, first=number, last=number, system=system)
            longer = zip((*doubled[:-1], *extra, doubled[-1]), places, strict=False)
            moved = [structs.replace(turn, first=at, last=at) for turn, at in longer]
            sections.append(Section(header, tuple(moved)))
    return History(
        tuple(sections),
        history.has_system,
        history.system_counts,
        schema_counts=history.schema_counts,
    )


def with_longer_summaries(scenario: Scenario) -> Scenario:
    """Lengthen a summary size that was typed. `lengthened` does it for any other."""
    typed = scenario.typed
    if not typed.summary_bytes:
        return scenario
    size = int(typed.summary_bytes * SUMMARY_GROWTH)
    return replace(scenario, typed=replace(typed, summary_bytes=size))


@cache
def parsed_builtin_flows() -> list[ParsedFlow]:
    return [parse_flow(builtin_flow())]


def stand_in_for(flow: ParsedFlow) -> ParsedFlow:
    """Return the built-in flows, as if they had run on this flow's models.

    They stand in for what a short run has not met: the other agents, and a long conversation.
    """
    by_agent = {chain.agent: chain for chain in flow.chains}
    usual = max(flow.chains, key=lambda chain: len(chain.history.turns))
    writer = flow.summarizer_log.model if flow.summarizer_log.model.name else usual.log.model
    chains = []
    for chain in (chain for builtin in parsed_builtin_flows() for chain in builtin.chains):
        like = by_agent.get(chain.agent, usual)
        tool_bytes = like.measured.tool_bytes if like.agent == chain.agent else None
        measured = replace(like.measured, tool_bytes=tool_bytes)
        chains.append(
            replace(chain, measured=measured, log=ChainLog(like.log.model), needs=Needs())
        )
    exchanges = [
        structs.replace(
            exchange,
            model=writer if exchange.kind == "summarizer" else usual.log.model,
            usage=Usage(),
        )
        for builtin in parsed_builtin_flows()
        for exchange in builtin.log.exchanges
    ]
    log = structs.replace(flow.log, exchanges=tuple(exchanges))
    return replace(flow, chains=tuple(chains), log=log, counting=None)
