"""What the model received at one call, and the text of each part."""

from functools import partial

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dashboard.charts.overlays import recall_chart
from dashboard.models import Message
from dashboard.pages.inspector import rows as inspector
from dashboard.state.page import Page
from dashboard.storage import derived
from dashboard.storage.messages import load_text
from dashboard.web.fields import whole_number
from dashboard.web.responses import HtmxRequest
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.facts import Memory
from summarizer.chains.messages import Json, parts_of
from summarizer.condensing.transcript import Transcript

_MOST_CHARACTERS = 100_000
_MOST_FACTS = 150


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


@require_safe
def show_recall(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    result = page.selection.result
    if not result or not result.answered:
        return render(request, "workbench/inspector.html#recall", {})
    recall = _memory(result).recall()
    is_real = result is page.run_result
    name = "With the real summaries" if is_real else "Word for word: a lower bound"
    context = {
        "figures": {"recall": recall_chart([(name, recall)], result)},
        "is_real": is_real,
        "seen": recall.seen[-1],
        "held": recall.held[-1],
        "mean": sum(recall.shares) / result.answered,
    }
    return render(request, "workbench/inspector.html#recall", context)


def _memory(result: ChainResult) -> Memory:
    return Memory(result.chain.history, result.replay.summaries, derived.facts(result.chain))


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
    summary, dropped = result.replay.summaries[index], _memory(result).dropped_by(index)
    shown = dropped[: None if "whole" in request.GET else _MOST_FACTS]
    context = _listing(request, page, result, inspector.replaced_rows(result, index)) | {
        "summary": summary,
        "cause": inspector.cause_of(summary),
        "is_cut": summary.prompt_size > result.release.prompt_limit,
        "dropped": [fact.split(" ", 1) for fact in shown],
        "dropped_count": len(dropped),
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
