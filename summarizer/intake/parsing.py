"""Turns flows with their text into the numbers that a replay takes."""

from dataclasses import replace

from summarizer.chains.look_backs import needs_of
from summarizer.errors import InputError
from summarizer.flows.parsed import ChainSource, ParsedFlow, build_chains
from summarizer.flows.recordings import ChainRecording, FlowRecording
from summarizer.inference.calibrating import calibrate
from summarizer.pentagi.catalogue import DEFAULT_AGENT
from summarizer.record.run_log import ModelName
from summarizer.tokens.counting import ChainCounts, Counter, counted_history

NO_TEXT_TO_COUNT = "a stripped flow has no text, so no tokenizer can count it"


def parse_flow(
    flow: FlowRecording, agent: str = DEFAULT_AGENT, counter: Counter | None = None
) -> ParsedFlow:
    """Parse a flow. `agent` is for chains that do not say, and `counter` replaces the estimate."""
    if counter and flow.log.is_stripped:
        raise InputError(NO_TEXT_TO_COUNT)
    sources = [_source(chain, chain.agent or agent, counter) for chain in flow.chains]
    chains = build_chains(sources, flow.measured, ModelName(flow.provider, flow.model))
    parsed = ParsedFlow(
        flow.name,
        chains,
        pentagi_id=flow.flow_id,
        log=flow.log,
        counting=counter.counting if counter else None,
        window=flow.window,
        guard=flow.guard,
    )
    return replace(parsed, calibration=calibrate(parsed))


def _source(chain: ChainRecording, agent: str, counter: Counter | None) -> ChainSource:
    stored, history = [message.stored() for message in chain.messages], chain.history
    if counter:
        messages = [*map(counter.count, stored)]
        schema_tokens = counter.count_schemas(chain.tools) if chain.tools else 0
        counts = ChainCounts(counter.counting, messages, len(chain.tools), schema_tokens)
        outlines = [message.outline for message in chain.messages]
        history = counted_history(outlines, counts, running=chain.running, log=chain.log)
    return ChainSource(chain, agent, history, chain.log.needs or needs_of(history, stored))
