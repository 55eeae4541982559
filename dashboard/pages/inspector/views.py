"""What the model received at one call, and the text of each part."""

import re
from functools import partial

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard.models import Message
from dashboard.pages.inspector import rows as inspector
from dashboard.state.page import Page
from dashboard.storage.messages import load_text
from dashboard.web.fields import whole_number
from dashboard.web.responses import HtmxRequest
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.deciding_call import the_sum, why_settings_do_not_help
from summarizer.analysis.exchange_kinds import Request, exchange_kinds, kind_of
from summarizer.analysis.headline import request_name
from summarizer.analysis.look_backs import lost_look_backs, survived
from summarizer.analysis.totals import Series
from summarizer.chains.look_backs import literals_of
from summarizer.chains.messages import Json, parts_of
from summarizer.condensing.transcript import Transcript
from summarizer.text.literals import mark_of

_MOST_CHARACTERS = 100_000
_MOST_LITERALS = 20


@require_safe
def show_call(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    result, call = page.selection.result, page.selection.call
    if page.selection.exchange:
        return _exchange(request, page, page.selection.exchange)
    if not result or not result.calls:
        return HttpResponse()
    requests, turn = result.calls, result.chain.history.requests[call].turn
    series = Series(requests, result.flow, result.chain.agent, result, False)
    context = _listing(request, page, result, inspector.call_rows(result, call, page.watch)) | {
        "name": result.call_name(call),
        "size": requests.sizes[call],
        "schemas": requests.tool_bytes,
        "sum": the_sum(Request(series, call)),
        "fits": call not in requests.misfits,
        "is_close": call in requests.at_risk,
        "compacted": call in result.replay.compacted,
        "refused": call in result.replay.overflow,
        "lost": _lost_at(result, turn),
        "turn": turn,
    }
    return render(request, "workbench/inspector.html#call", context)


def _exchange(request: HtmxRequest, page: Page, exchange: Request) -> HttpResponse:
    """Show a single exchange. One that condenses a chain comes with the turns that it replaces."""
    series, place = exchange
    kind = exchange_kinds(page.analysis)[kind_of(series)]
    context: dict[str, object] = {
        "name": request_name(page.analysis, series, place),
        "number": kind.number_of(exchange),
        "count": sum(len(one.requests) for one in kind.series),
        "size": series.requests.sizes[place],
        "sum": the_sum(exchange),
        "fixed": why_settings_do_not_help(exchange),
        "fits": place not in series.requests.misfits,
        "is_close": place in series.requests.at_risk,
    }
    if series.chain:
        context |= _summary_context(request, page, series.chain, place)
    return render(request, "workbench/inspector.html#exchange", context)


@require_safe
def show_text(request: HtmxRequest, flow_id: int, kind: str, index: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    result = page.selection.result
    if not result:
        raise Http404
    try:
        if kind == "summary":
            context = _summary_context(request, page, result, index)
            return render(request, "workbench/inspector.html#summary", context)
        stored = _messages(result, kind, index, whole_number(request.GET.get("last")))
        literal = _literal_to_mark(result, request.GET.get("lost", ""))
    except (IndexError, Message.DoesNotExist):
        raise Http404 from None
    most = None if "whole" in request.GET or literal else _MOST_CHARACTERS
    parts = [
        (message["role"], part, _around(part.text[:most], literal))
        for message in stored
        for part in parts_of(message)
    ]
    is_cut = most is not None and any(len(part.text) > most for _, part, _ in parts)
    context = {"parts": parts, "is_cut": is_cut, "is_stripped": result.flow.log.is_stripped}
    return render(request, "workbench/inspector.html#text", context)


def _literal_to_mark(result: ChainResult, name: str) -> str:
    """Find a lost literal by its turn and its place there. It may be a secret, so no URL has it."""
    turn, _, place = name.partition(".")
    if not (turn.isdecimal() and place.isdecimal() and len(name) < 20):
        return ""
    return _lost_at(result, int(turn))[int(place)][0]


def _around(text: str, literal: str) -> list[str]:
    """Split a text so that every second piece is the literal."""
    return re.split(f"({re.escape(literal)})", text, flags=re.IGNORECASE) if literal else [text]


def _lost_at(result: ChainResult, turn: int) -> list[tuple[str, int, bool | None]]:
    """List each literal that a turn had lost, with its source's turn and whether it survived."""
    chain = result.chain
    lost = [loss for loss in lost_look_backs(chain, result.replay) if loss.turn == turn]
    if not lost:
        return []
    literals = literals_of(load_text(chain.id, chain.history.turns[turn].positions[0]))
    texts = {mark_of(literal): literal.decode() for literal in literals}
    both = zip(lost, survived(chain, result.replay, lost), strict=True)
    return sorted((texts.get(loss.mark, "a literal"), loss.source, has) for loss, has in both)[
        :_MOST_LITERALS
    ]


def _listing(
    request: HtmxRequest, page: Page, result: ChainResult, rows: list[inspector.OutlineRow]
) -> dict[str, object]:
    return {
        "flow": page.flow,
        "chain": result.chain,
        "state": page.links.query(chain=result.chain.id, call=None, exchange=None),
        "listing": inspector.listing(rows, whole="whole" in request.GET),
    }


def _summary_context(
    request: HtmxRequest, page: Page, result: ChainResult, index: int
) -> dict[str, object]:
    summary = result.replay.summaries[index]
    return _listing(request, page, result, inspector.replaced_rows(result, index)) | {
        "summary": summary,
        "cause": inspector.cause_of(summary),
        "is_cut": summary.prompt_size > result.release.prompt_limit,
        "nested": True,
    }


def _messages(result: ChainResult, kind: str, index: int, last: int | None) -> list[Json]:
    history, load = result.chain.history, partial(load_text, result.chain.id)
    if kind == "turn":
        return Transcript(history, load, result.setup.plan.id_bytes).turn(history.turns[index], [])
    if kind == "human":
        sections = history.sections[index : (last or index) + 1]
        return [load(at) for section in sections for at in section.human_positions]
    if kind == "system" and history.has_system:
        return [load(0)]
    raise Http404
