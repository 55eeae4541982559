"""From flows with their text to flows that a replay takes."""

from collections.abc import Callable
from dataclasses import replace

from summarizer.chains.history import History, build_history
from summarizer.chains.look_backs import Needs, needs_of
from summarizer.chains.messages import Json
from summarizer.chains.recordings import ChainRecording, FlowRecording
from summarizer.chains.run_log import ModelName
from summarizer.flows.calibrating import calibrate
from summarizer.flows.parsed import ChainSource, ParsedFlow, build_chains
from summarizer.pentagi.catalogue import DEFAULT_AGENT


def parse_flow(
    flow: FlowRecording, agent: str = DEFAULT_AGENT, count: Callable[[Json], int] | None = None
) -> ParsedFlow:
    """`agent` is for chains that do not say, and `count` is a tokenizer."""
    sources = [
        ChainSource(each, each.agent or agent, _history(each, count), _needs(each))
        for each in flow.chains
    ]
    chains = build_chains(sources, flow.measured, ModelName(flow.provider, flow.model))
    parsed = ParsedFlow(
        flow.name, chains, pentagi_id=flow.flow_id, log=flow.log, tokenized=count is not None
    )
    return replace(parsed, calibration=calibrate(parsed))


def _history(chain: ChainRecording, count: Callable[[Json], int] | None) -> History:
    if count is None:
        return chain.history
    return build_history(
        [message.outline for message in chain.messages],
        running=chain.running,
        tokens=[count(message.stored()) for message in chain.messages],
        log=chain.log,
    )


def _needs(chain: ChainRecording) -> Needs:
    return needs_of(chain.history, [message.stored() for message in chain.messages])
