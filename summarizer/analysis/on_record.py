"""The recorded failures that count against a deployment, whatever its replay says."""

from collections.abc import Iterator
from typing import NamedTuple

from summarizer.analysis.analysis import Analysis
from summarizer.analysis.requests import Requests
from summarizer.deployment.refusals import is_open_question, is_overflow
from summarizer.deployment.serving import Serving
from summarizer.deployment.sources import AS_IT_RAN
from summarizer.flows.parsed import ParsedFlow, agent_title
from summarizer.pentagi.catalogue import AGENTS, SLOTS, slot_of
from summarizer.record.run_log import MAX_TOKENS, Failure, FlowFailure


class Recorded(NamedTuple):
    """A failed call, and what would make it again under the deployment that is judged."""

    name: str  # of its chain or its sender, to start a sentence with
    failure: Failure
    serving: Serving


class _Call(NamedTuple):
    """A failed call under one deployment."""

    serving: Serving
    size: int  # in bytes. Of a call that ended no chain, it is its sender's largest request.
    room: int


def would_recur(analysis: Analysis) -> list[Recorded]:
    """List the calls that failed for their size, and get no more room now."""
    return [*_recurring_deaths(analysis), *_recurring_refusals(analysis)]


def open_questions(analysis: Analysis) -> list[Recorded]:
    """List the errors that may have been about size, on a server that the deployment still has."""
    scenario, found = analysis.scenario, []
    for flow in analysis.flows:
        for failed in flow.failed_calls:
            if not is_open_question(failed, scenario.deployment_of(flow)):
                continue
            serving = scenario.serving(flow, _sender(flow, failed), failed.model)
            if serving.refusals.is_same_server:
                found.append(Recorded(_name(analysis, flow, failed), failed.failure, serving))
    return found


def _recurring_deaths(analysis: Analysis) -> Iterator[Recorded]:
    for place, result in enumerate(analysis.chains):
        if not (failure := result.chain.log.failure):
            continue
        now, ran = (_last_call(its.chains[place].calls) for its in (analysis, analysis.as_it_ran))
        if _is_no_better(analysis, result.flow, failure, now, ran):
            yield Recorded(analysis.name_of(result), failure, now.serving)


def _recurring_refusals(analysis: Analysis) -> Iterator[Recorded]:
    """Give those that ended no chain, such as a summarizer's. Their requests were not stored."""
    for flow in analysis.flows:
        for failed in flow.log.failures:
            if failed.ended or not failed.counts:
                continue
            now, ran = (_largest_call(its, flow, failed) for its in (analysis, analysis.as_it_ran))
            if _is_no_better(analysis, flow, failed.failure, now, ran):
                yield Recorded(_name(analysis, flow, failed), failed.failure, now.serving)


def _last_call(calls: Requests) -> _Call:
    if not calls:
        return _Call(calls.serving, 0, calls.serving.room or 0)
    return _Call(calls.serving, calls.sizes[-1], calls.room_at(len(calls) - 1))


def _largest_call(analysis: Analysis, flow: ParsedFlow, failed: FlowFailure) -> _Call:
    serving = analysis.scenario.serving(flow, _sender(flow, failed), failed.model)
    series = (its for its in analysis.by_flow[flow].series if failed.sender in ("", its.sender))
    size = max((max(its.requests.sizes) for its in series), default=0)
    return _Call(serving, size, serving.room or 0)


def _is_no_better(
    analysis: Analysis, flow: ParsedFlow, failure: Failure, now: _Call, ran: _Call
) -> bool:
    new, old = now.serving, ran.serving
    if not new.is_as_recorded:
        return False
    if failure.kind == "cut":
        is_no_higher = bool(new.max_tokens) and (new.max_tokens or 0) <= (old.max_tokens or 0)
        return is_no_higher and new.model.window == old.model.window
    if failure.cause == MAX_TOKENS:
        # Where the stated limit explains the refusal, the replay holds each call against it.
        is_explained = failure.output_limit and (old.max_tokens or 0) > failure.output_limit
        most = (failure.output_limit or 0) if is_explained else (old.max_tokens or 0) - 1
        return new.refusals.is_same_server and (new.max_tokens or 0) > most
    if now.size < ran.size or new.reasoning.is_sent < old.reasoning.is_sent:
        return False
    if failure.kind == "rate":
        return new.tokens_a_minute == old.tokens_a_minute and new.max_tokens == old.max_tokens
    if not is_overflow(failure, analysis.scenario.deployment_of(flow)):
        return False
    if failure.window and old.sources.window == AS_IT_RAN:
        return now.room <= ran.room
    has_lowered_max_tokens = 0 < new.asked < old.asked and not failure.input_limit
    return new.refusals.is_same_server and not has_lowered_max_tokens


def _sender(flow: ParsedFlow, failed: FlowFailure) -> str:
    """Return who made the call, or some agent of the flow where nothing tells."""
    if slot_of(failed.sender) in SLOTS:
        return failed.sender
    return flow.chains[0].agent if flow.chains else next(iter(AGENTS))


def _name(analysis: Analysis, flow: ParsedFlow, failed: FlowFailure) -> str:
    whose = f" of {analysis.flow_names[flow]}" if len(analysis.flows) > 1 else ""
    return (f"The {agent_title(failed.sender).lower()}" if failed.sender else "A call") + whose
