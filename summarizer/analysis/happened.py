"""Tells what happened in the recorded run, which no replay under other values changes."""

from collections.abc import Iterator
from typing import NamedTuple

from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult
from summarizer.flows.parsed import agent_title
from summarizer.inference.settings_used.recorded_summaries import has_record
from summarizer.record.run_log import GUARD, MAX_TOKENS, SHARED_CACHE, Failure

MOST_TOLD = 3


class Event(NamedTuple):
    said: str
    detail: str = ""
    result: ChainResult | None = None  # the chain that it ended, as it ran


def events(analysis: Analysis) -> list[Event]:
    """List the chains that died, and then the failed calls that ended no chain."""
    if not any(flow.log.failures or flow.has_died for flow in analysis.flows):
        return []
    ran = analysis.as_it_ran
    found = [
        _death(ran, result, failure)
        for result in ran.chains
        if (failure := result.chain.log.failure)
    ]
    return [*found, *_mishaps(ran)]


def outcome(analysis: Analysis) -> str:
    """Say how the run ended as a whole. It is blank where there is no record of a run."""
    flows = [flow for flow in analysis.flows if has_record(flow)]
    died = [flow for flow in flows if flow.has_died]
    if len(flows) != 1:
        return f"{len(died):,} of {len(flows):,} flows died." if flows else ""
    if died and died[0].log.status == "failed":
        return "PentAGI marked it as failed."
    if died:
        return "PentAGI goes on after an agent dies, so it may show the task as finished."
    ending = "It ran to its end" if flows[0].has_ended else "It has no recorded end"
    return f"{ending}{'' if flows[0].log.failures else ', and no failed call is on record'}."


def told(failure: Failure, estimate: int | None = None) -> str:
    """Say what became of an agent's call. The server's own count goes before the estimate."""
    tokens = f"about {round(estimate, -2):,} tokens" if estimate else ""
    tokens = f"{failure.tokens:,} tokens" if failure.tokens else tokens
    match failure.kind:
        case "refused":
            return _refusal(failure, tokens)
        case "cut":
            return "had its answer cut at max_tokens"
        case "rate":
            limit = f"{failure.limit:,} " if failure.limit else ""
            return (
                f"was refused: {tokens or 'a request'}, over the account's {limit}tokens a minute"
            )
    return f"failed: {units.one_line(failure.text, 300).rstrip('.')}" if failure.text else "failed"


def _refusal(failure: Failure, tokens: str) -> str:
    if failure.cause == MAX_TOKENS:
        most = (
            f"must be at most {failure.output_limit:,}" if failure.output_limit else "is too high"
        )
        return f"was refused: max_tokens {most}"
    asked = f"{failure.max_tokens:,} of max_tokens" if failure.max_tokens else ""
    request = " and ".join(filter(None, [tokens, asked]))
    if failure.window:
        limit = f"in a window of {failure.window:,}"
    elif failure.input_limit:
        over = (failure.tokens or 0) - failure.input_limit
        held_against = f"which is {over:,} over" if over > 0 else "with"
        limit = f"{held_against} a limit of {failure.input_limit:,} on the input alone"
    else:
        limit = "which was too large" if request else "the request was too large"
    by_whom = " by PentAGI's guard" if failure.cause == GUARD else ""
    return f"was refused{by_whom}: {', '.join(filter(None, [request, limit]))}"


def likely_cause(failure: Failure) -> str:
    """Explain a refusal whose cause the sizes would not show. Blank for any other."""
    if failure.kind == "rate" and not failure.limit:
        return "The provider did not state its limit. Look it up, or ask for a higher one."
    if failure.cause != SHARED_CACHE:
        return ""
    return (
        "The likely cause is that llama.cpp's slots share one cache, which parallel requests "
        "filled together. Start it with --parallel 1, or with a larger --ctx-size."
    )


def _death(ran: Analysis, result: ChainResult, failure: Failure) -> Event:
    is_open = result.chain.history.has_next_call
    estimate = result.calls.tokens[-1] if is_open else None
    whose = f" of {ran.flow_names[result.flow]}" if len(ran.flows) > 1 else ""
    said = f"The {agent_title(result.chain.agent).lower()}{whose} {told(failure, estimate)}."
    is_too_long = is_open and (failure.is_overflow or failure.kind == "rate")
    held = f"The prompt held {contents(result)}." if is_too_long else ""
    why = likely_cause(failure) or _why_it_was_too_large(failure, estimate)
    return Event(said, f"{why} {held}".strip(), result)


def _why_it_was_too_large(failure: Failure, estimate: int | None) -> str:
    """Add up the prompt and the room for the answer, where the refusal tells both."""
    prompt = failure.tokens or round(estimate or 0, -2)
    if not (failure.is_overflow and failure.window and failure.max_tokens and prompt):
        return ""
    if (total := prompt + failure.max_tokens) <= failure.window:
        return ""  # the estimate is too low to show it
    return (
        "The server keeps max_tokens free for the answer, so the request needed "
        f"{'' if failure.tokens else 'about '}{total:,} tokens, which is more than the window."
    )


def _mishaps(ran: Analysis) -> Iterator[Event]:
    for flow in ran.flows:
        whose = f" of {ran.flow_names[flow]}" if len(ran.flows) > 1 else ""
        for failed in flow.log.failures:
            if not failed.ended:
                who = f"The {agent_title(failed.sender).lower()}" if failed.sender else "A call"
                yield Event(f"{who}{whose} {told(failed.failure)}.", "The run went on.")


def contents(result: ChainResult) -> str:
    """Say what fills the chain's last request, the largest part first."""
    history, replay = result.chain.history, result.replay
    system, request = history.system_size, history.sections[-1].header.human
    parts = {
        "the system prompt": system,
        "tool schemas": result.setup.plan.tool_bytes,
        "the request": request,
        "turns": replay.verbatim[-1],
        "summaries and earlier requests": replay.sizes[-1] - system - request - replay.verbatim[-1],
    }
    largest = sorted(parts.items(), key=lambda part: -part[1])
    return units.listed([f"{name} ({units.size(size)})" for name, size in largest if size > 0], 5)
