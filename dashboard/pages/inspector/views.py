"""What the model received at one call, and the text of each part."""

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
from summarizer.analysis.look_backs import lost_look_backs, survived
from summarizer.chains.literals import mark_of
from summarizer.chains.look_backs import literals_of
from summarizer.chains.messages import Json, parts_of
from summarizer.condensing.transcript import Transcript

_MOST_CHARACTERS = 100_000
_MOST_LITERALS = 20


@require_safe
def show_call(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    result, call = page.selection.result, page.selection.call
    if not result or not result.calls:
        return HttpResponse()
    requests = result.calls
    context = _listing(request, page, result, inspector.call_rows(result, call, page.watch)) | {
        "name": result.call_name(call),
        "size": requests.sizes[call],
        "schemas": requests.tool_bytes,
        "tokens": requests.tokens[call],
        "headroom": None if requests.serving.room is None else requests.headroom_at(call),
        "fits": call not in requests.misfits,
        "is_close": call in requests.at_risk,
        "compacted": call in result.replay.compacted,
        "refused": call in result.replay.overflow,
        "lost": _lost_at(result, call),
        "turn": result.chain.history.requests[call].turn,
    }
    return render(request, "workbench/inspector.html#call", context)


@require_safe
def show_text(request: HtmxRequest, flow_id: int, kind: str, index: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    result = page.selection.result
    if not result:
        raise Http404
    try:
        if kind == "summary":
            return _summary(request, page, result, index)
        stored = _messages(result, kind, index, whole_number(request.GET.get("last")))
    except (IndexError, Message.DoesNotExist):
        raise Http404 from None
    most = None if "whole" in request.GET else _MOST_CHARACTERS
    parts = [(each["role"], part, part.text[:most]) for each in stored for part in parts_of(each)]
    is_cut = any(len(text) < len(part.text) for _, part, text in parts)
    return render(request, "workbench/inspector.html#text", {"parts": parts, "is_cut": is_cut})


def _lost_at(result: ChainResult, call: int) -> list[tuple[str, int, bool | None]]:
    """Each literal, which shows nowhere else, with its source's turn and whether it survived."""
    chain, turn = result.chain, result.chain.history.requests[call].turn
    lost = [each for each in lost_look_backs(chain, result.replay) if each.turn == turn]
    if not lost:
        return []
    literals = literals_of(load_text(chain.id, chain.history.turns[turn].positions[0]))
    texts = {mark_of(each): each.decode() for each in literals}
    both = zip(lost, survived(chain, result.replay, lost), strict=True)
    return sorted((texts.get(each.mark, ""), each.source, has) for each, has in both)[
        :_MOST_LITERALS
    ]


def _listing(
    request: HtmxRequest, page: Page, result: ChainResult, rows: list[inspector.OutlineRow]
) -> dict[str, object]:
    return {
        "flow": page.flow,
        "chain": result.chain,
        "state": page.links.query(chain=result.chain.id, call=None),
        "listing": inspector.listing(rows, whole="whole" in request.GET),
    }


def _summary(request: HtmxRequest, page: Page, result: ChainResult, index: int) -> HttpResponse:
    summary = result.replay.summaries[index]
    context = _listing(request, page, result, inspector.replaced_rows(result, index)) | {
        "summary": summary,
        "cause": inspector.cause_of(summary),
        "is_cut": summary.prompt_size > result.release.prompt_limit,
        "nested": True,
    }
    return render(request, "workbench/inspector.html#summary", context)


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
