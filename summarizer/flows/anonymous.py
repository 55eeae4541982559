"""Removes from flows every name that a chain could have given, for what is handed to others."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from summarizer import units
from summarizer.chains.history import Turn
from summarizer.flows.parsed import ParsedChain, ParsedFlow, chain_label
from summarizer.record.run_log import Failure, FlowLog


def anonymous(flows: Sequence[ParsedFlow], synthetic: Collection[int] = ()) -> list[ParsedFlow]:
    """Return copies of the flows that quote no chain, and replay to the same figures.

    `synthetic` has the ids of flows that nobody ran.
    """
    numbers = Counter(flow.pentagi_id for flow in flows)
    names = units.told_apart(
        _name(flow, flow.id in synthetic, is_shared=numbers[flow.pentagi_id] > 1) for flow in flows
    )
    return [
        replace(flow, name=name, chains=tuple(_chains(flow)), log=_log(flow.log))
        for flow, name in zip(flows, names, strict=True)
    ]


def _name(flow: ParsedFlow, is_synthetic: bool, is_shared: bool) -> str:
    """Name a flow by its number. Its title comes from the request, and so may its file's name."""
    ours = f" #{flow.id}" if flow.id else ""
    if is_synthetic or flow.pentagi_id is None:
        return f"{'Synthetic' if is_synthetic else 'Unnumbered'} flow{ours}"
    return f"Flow {flow.pentagi_id}{ours if is_shared else ''}"


def _chains(flow: ParsedFlow) -> Iterator[ParsedChain]:
    labels = units.told_apart(
        chain_label(chain.agent, chain.agent, chain.task_id) for chain in flow.chains
    )
    for chain, label in zip(flow.chains, labels, strict=True):
        log = structs.replace(chain.log, failure=chain.log.failure and _mute(chain.log.failure))
        yield replace(chain, label=label, history=chain.history.with_turns(_unnamed), log=log)


def _log(log: FlowLog) -> FlowLog:
    failures = tuple(
        structs.replace(failed, failure=_mute(failed.failure)) for failed in log.failures
    )
    return structs.replace(log, title="", trace_ids=(), failures=failures)


def _mute(failure: Failure) -> Failure:
    return structs.replace(failure, text="", digest=failure.mark)


def _unnamed(turn: Turn) -> Turn:
    """Blank the tool of a turn's largest result, which is the one name that findings quote."""
    return structs.replace(turn, largest_result=(turn.largest_result[0], ""))
