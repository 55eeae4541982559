"""What a flow might have been had it gone on, to keep the advice from fitting only the sample."""

from dataclasses import replace
from functools import cache
from itertools import count

from msgspec import structs

from summarizer.chains import assumptions
from summarizer.chains.history import History, Section
from summarizer.chains.run_log import ChainLog, FlowLog, Usage
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.flows.parsing import parse_flow
from summarizer.intake.builtin import builtin_flows

SUMMARY_GROWTH = 1.5


def lengthened(chain: ParsedChain) -> ParsedChain:
    """The chain twice over, with each section's turns doubled.

    In the second half, the largest result also comes before each section's last turn.
    """
    history = chain.history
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
    summary_bytes = int(
        (chain.measured.summary_bytes or assumptions.SUMMARY_BYTES) * SUMMARY_GROWTH
    )
    return replace(
        chain,
        history=History(tuple(sections), history.has_system, history.system_counts),
        measured=replace(chain.measured, summary_bytes=summary_bytes),
        log=ChainLog(chain.log.model, chain.log.max_tokens),
    )


def with_longer_summaries(scenario: Scenario) -> Scenario:
    """`lengthened` does this for a size that is not typed."""
    typed = scenario.typed
    size = typed.summary_bytes and int(typed.summary_bytes * SUMMARY_GROWTH)
    return replace(scenario, typed=replace(typed, summary_bytes=size))


@cache
def parsed_builtin_flows() -> list[ParsedFlow]:
    return [parse_flow(flow) for flow in builtin_flows()]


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
        chains.append(replace(chain, measured=measured, log=ChainLog(like.log.model)))
    exchanges = [
        structs.replace(
            exchange,
            model=writer if exchange.kind == "summarizer" else usual.log.model,
            usage=Usage(),
        )
        for each in parsed_builtin_flows()
        for exchange in each.log.exchanges
    ]
    return replace(flow, chains=tuple(chains), log=FlowLog(tuple(exchanges)), tokenized=False)
