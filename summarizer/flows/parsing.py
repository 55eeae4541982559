"""From flows with their text to flows that a replay takes."""

from collections.abc import Callable
from dataclasses import replace

from summarizer.chains.history import build_history
from summarizer.chains.look_backs import needs_of
from summarizer.chains.messages import Json
from summarizer.chains.recordings import ChainRecording, FlowRecording
from summarizer.chains.run_log import ModelName
from summarizer.errors import InputError
from summarizer.flows.calibrating import calibrate
from summarizer.flows.parsed import ChainSource, ParsedFlow, build_chains
from summarizer.pentagi.catalogue import DEFAULT_AGENT

NO_TEXT_TO_COUNT = "a stripped flow has no text, so no tokenizer can count it"


def parse_flow(
    flow: FlowRecording, agent: str = DEFAULT_AGENT, count: Callable[[Json], int] | None = None
) -> ParsedFlow:
    """`agent` is for chains that do not say, and `count` is a tokenizer."""
    if count and flow.log.is_stripped:
        raise InputError(NO_TEXT_TO_COUNT)
    sources = [_source(each, each.agent or agent, count) for each in flow.chains]
    chains = build_chains(sources, flow.measured, ModelName(flow.provider, flow.model))
    parsed = ParsedFlow(
        flow.name,
        chains,
        pentagi_id=flow.flow_id,
        log=flow.log,
        tokenized=count is not None,
        window=flow.window,
        guard=flow.guard,
    )
    return replace(parsed, calibration=calibrate(parsed))


def _source(chain: ChainRecording, agent: str, count: Callable[[Json], int] | None) -> ChainSource:
    stored, history = [each.stored() for each in chain.messages], chain.history
    if count:
        outlines, tokens = [each.outline for each in chain.messages], [*map(count, stored)]
        history = build_history(outlines, running=chain.running, tokens=tokens, log=chain.log)
    return ChainSource(chain, agent, history, chain.log.needs or needs_of(history, stored))
