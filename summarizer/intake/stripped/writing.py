"""Takes all text out of flows, and every hash from which a short secret could be guessed."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec
from msgspec import structs

from summarizer.chains.assumptions import Assumptions
from summarizer.chains.messages import SUMMARY_TOOL, Outline, size_of
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.intake.stripped.layout import (
    VERSION,
    VERSION_KEY,
    StrippedChain,
    StrippedFlow,
    checksum_of,
)
from summarizer.pentagi.catalogue import BARRIER_TOOLS
from summarizer.record.run_log import ChainLog, Failure, FlowLog
from summarizer.text.needs import Needs, Trail

# PentAGI's own names, which a replay goes by. Any other name may be a model's invention.
_KNOWN_TOOLS = BARRIER_TOOLS | {SUMMARY_TOOL, "terminal", "browser", "file"}

# A flow, and the outlines of the messages of each of its chains.
Outlined = tuple[ParsedFlow, Sequence[Sequence[Outline]]]


def stripped_file(flows: Iterable[Outlined]) -> str:
    plain = msgspec.json.decode(msgspec.json.encode([_flow(*flow) for flow in flows]))
    document = {VERSION_KEY: VERSION, "checksum": checksum_of(plain), "flows": plain}
    return json.dumps(document, separators=(",", ":")) + "\n"


def _flow(flow: ParsedFlow, outlines: Sequence[Sequence[Outline]]) -> StrippedFlow:
    error_names = _error_names(flow)
    chains = [
        _chain(chain, messages, error_names)
        for chain, messages in zip(flow.chains, outlines, strict=True)
    ]
    measured = flow.chains[0].measured if flow.chains else None
    return StrippedFlow(
        chains,
        _flow_log(flow.log, error_names),
        replace(measured, tool_bytes=None) if measured else Assumptions(),
        flow.pentagi_id,
        flow.window,
        flow.guard,
    )


def _error_names(flow: ParsedFlow) -> dict[str, str]:
    """Rename each error, whose mark is a hash of its text, after the flow's sizes and its place."""
    failures = [failed.failure for failed in flow.log.failures]
    failures += [chain.log.failure for chain in flow.chains if chain.log.failure]
    sizes = [chain.history.size for chain in flow.chains]
    return {
        mark: hashlib.blake2b(repr((sizes, place)).encode(), digest_size=6).hexdigest()
        for place, mark in enumerate(dict.fromkeys(failure.mark for failure in failures))
    }


def _muted(failure: Failure, names: Mapping[str, str]) -> Failure:
    return structs.replace(failure, text="", digest=names[failure.mark])


def _flow_log(log: FlowLog, names: Mapping[str, str]) -> FlowLog:
    failures = (structs.replace(f, failure=_muted(f.failure, names)) for f in log.failures)
    return structs.replace(log, title="", trace_ids=(), failures=tuple(failures), is_stripped=True)


def _chain(
    chain: ParsedChain, outlines: Sequence[Outline], error_names: Mapping[str, str]
) -> StrippedChain:
    return StrippedChain(
        chain.agent,
        [*_without_names(outlines)],
        _chain_log(chain, error_names),
        chain.task_id,
        any(turn.in_progress for turn in chain.history.turns[-1:]),
        chain.measured.tool_bytes,
        chain.cut_prompts,
        chain.lost_messages,
        chain.inherited,
    )


def _chain_log(chain: ParsedChain, error_names: Mapping[str, str]) -> ChainLog:
    """Number the literals in the order of their use, in place of their hashes."""
    log = chain.log

    def places(trail: Trail) -> tuple[object, ...]:
        """Order by all that the file tells of a literal, so that its number tells nothing more."""
        survived = [trail.mark in (summary.marks or ()) for summary in log.summaries]
        return trail.uses, trail.holders, trail.requests, survived

    trails = sorted(chain.needs.literals, key=places)
    numbers = {trail.mark: number for number, trail in enumerate(trails, 1)}
    literals = [structs.replace(trail, mark=numbers[trail.mark]) for trail in trails]
    summaries = [
        summary
        if summary.marks is None
        else structs.replace(
            summary, marks=tuple(sorted(numbers[m] for m in summary.marks if m in numbers))
        )
        for summary in log.summaries
    ]
    return structs.replace(
        log,
        summaries=tuple(summaries),
        failure=log.failure and _muted(log.failure, error_names),
        needs=Needs(literals, chain.needs.calls),
    )


def _without_names(outlines: Sequence[Outline]) -> Iterator[Outline]:
    """Replace each call's id, and each unknown tool's name, by one of the same size."""
    ids: dict[str, str] = {}
    for outline in outlines:
        if outline.role == "ai":
            ids = {}  # an id ties a call to its result only within one turn
        tools = []
        for call_id, name, size in outline.tools:
            ids.setdefault(call_id, _numbered(len(ids), size_of(call_id)))
            plain = name if name in _KNOWN_TOOLS else "x" * size_of(name)
            tools.append((ids[call_id], plain, size))
        yield structs.replace(outline, tools=tuple(tools))


def _numbered(number: int, size: int) -> str:
    return f"{number:x}".zfill(size)[-size:] if size else ""
