"""What a flow might have been had it gone on, to keep the advice from fitting only the sample."""

from dataclasses import replace
from functools import cache
from itertools import count

from msgspec import structs

from summarizer.analysis.analysis import Analysis, analyse
from summarizer.chains import assumptions
from summarizer.chains.history import History, Section
from summarizer.chains.look_backs import Needs
from summarizer.chains.memo import remembered
from summarizer.chains.run_log import ChainLog, Usage
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.flows.parsing import parse_flow
from summarizer.intake.builtin import builtin_flow

SUMMARY_GROWTH = 1.5


def analyse_longer(analysis: Analysis) -> Analysis:
    """The flows that died, had they gone on."""
    flows = [
        replace(flow, chains=tuple(map(lengthened, flow.chains)))
        for flow in analysis.flows
        if flow.has_died
    ]
    return analyse(flows, with_longer_summaries(analysis.scenario))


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
    """Each section's turns are doubled too.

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
    return History(tuple(sections), history.has_system, history.system_counts)


def with_longer_summaries(scenario: Scenario) -> Scenario:
    """`lengthened` does this for a size that is not typed."""
    typed = scenario.typed
    if not typed.summary_bytes:
        return scenario
    size = int(typed.summary_bytes * SUMMARY_GROWTH)
    return replace(scenario, typed=replace(typed, summary_bytes=size))


@cache
def parsed_builtin_flows() -> list[ParsedFlow]:
    return [parse_flow(builtin_flow())]


def stand_in_for(flow: ParsedFlow) -> ParsedFlow:
    """The built-in flows, as if they had run on this flow's models.

    A run that died early has not met every agent, nor a long conversation.
    """
    by_agent = {chain.agent: chain for chain in flow.chains}
    usual = max(flow.chains, key=lambda chain: len(chain.history.turns))
    writer = flow.summarizer_log.model if flow.summarizer_log.model.name else usual.log.model
    chains = []
    for chain in (chain for each in parsed_builtin_flows() for chain in each.chains):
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
        for each in parsed_builtin_flows()
        for exchange in each.log.exchanges
    ]
    log = structs.replace(flow.log, exchanges=tuple(exchanges))
    return replace(flow, chains=tuple(chains), log=log, tokenized=False)
