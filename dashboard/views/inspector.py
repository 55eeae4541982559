"""What the model received at one call. The outline needs no text; each text loads on demand."""

from functools import partial
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from dashboard.charts.overlays import recall_chart
from dashboard.models import Message
from dashboard.state import State, whole_number
from dashboard.storage import derived
from dashboard.storage.messages import load_text
from dashboard.views.shared import Request
from summarizer import units
from summarizer.analysis.facts import Memory
from summarizer.analysis.measures import ChainResult
from summarizer.chains.history import Header, Turn
from summarizer.chains.messages import Json, parts_of
from summarizer.condensing.transcript import Transcript
from summarizer.engine.chain import LiveChain
from summarizer.engine.summaries import human_sources

_MOST_ROWS = 200
_MOST_CHARACTERS = 100_000
_MOST_FACTS = 150

Item = dict[str, Any]


@require_safe
def show_call(request: Request, flow_id: int) -> HttpResponse:
    state = State.of(request, flow_id)
    result, call = state.selected, state.call
    if not result or not result.calls:
        return HttpResponse()
    rows: list[Item] = []

    def outline(chain: LiveChain) -> None:
        if chain.calls == call:
            for section in chain.sections:
                rows.append({"heading": _heading(section.header), "size": section.size})
                rows.extend(_header_items(result, section.header))
                rows.extend(_turn_item(result, turn) for turn in section.turns)

    state.watch(result, outline)
    context = {
        **_listing(request, state, result, rows),
        "whole_target": "#inspector",
        "call": call + 1,
        "size": result.replay.sizes[call],
        "schemas": result.setup.plan.tool_bytes,
        "tokens": result.tokens[call],
        "headroom": None if result.room is None else result.room - result.tokens[call],
        "fits": call not in result.misfits,
        "compacted": call in result.replay.compacted,
        "refused": call in result.replay.overflow,
    }
    return render(request, "workbench/inspector.html#call", context)


@require_safe
def show_text(request: Request, flow_id: int, kind: str, index: int) -> HttpResponse:
    state = State.of(request, flow_id)
    result = state.selected
    if not result:
        raise Http404
    try:
        if kind == "summary":
            return render(
                request, "workbench/inspector.html#summary", _summary(request, state, result, index)
            )
        stored = _messages(result, kind, index, whole_number(request.GET.get("last")))
    except (IndexError, Message.DoesNotExist):
        raise Http404 from None
    most = None if "whole" in request.GET else _MOST_CHARACTERS
    parts = [
        {"role": each["role"], "part": part, "text": part.text[:most]}
        for each in stored
        for part in parts_of(each)
    ]
    is_cut = any(len(each["text"]) < len(each["part"].text) for each in parts)
    return render(request, "workbench/inspector.html#text", {"parts": parts, "is_cut": is_cut})


@require_safe
def show_recall(request: Request, flow_id: int) -> HttpResponse:
    state = State.of(request, flow_id)
    result = state.selected
    if not result or not result.calls:
        return render(request, "workbench/inspector.html#recall", {})
    recall = _memory(result).recall()
    is_real = result.chain is state.real_chain
    name = "With the real summaries" if is_real else "Word for word: a lower bound"
    context = {
        "figures": {"recall": recall_chart([(name, recall)], result)},
        "is_real": is_real,
        "seen": recall.seen[-1],
        "held": recall.held[-1],
        "mean": sum(recall.shares) / result.calls,
    }
    return render(request, "workbench/inspector.html#recall", context)


def _memory(result: ChainResult) -> Memory:
    return Memory(result.chain.history, result.replay.summaries, derived.facts(result.chain))


def _span(turn: Turn) -> str:
    first, last = turn.first + 1, turn.last + 1
    return f"turn {first}" if first == last else f"turns {first}–{last}"


def _heading(header: Header) -> str:
    first, last = header.first + 1, header.last + 1
    return f"§{first}" if first == last else f"§{first}, merged up to §{last}"


def _header_items(result: ChainResult, header: Header, *, system: bool = True) -> list[Item]:
    items: list[Item] = []
    if system and header.system:
        items.append(
            {"kind": "system", "index": 0, "title": "System prompt", "size": header.system}
        )
    summaries, human = result.replay.summaries, header.human
    first = header.first
    if header.made_by is not None:
        summary = summaries[header.made_by]
        first, human = summary.headers[-1].last + 1, human - summary.size
        items.append(_summary_item(result, header.made_by, f"Summary of requests 1–{first}"))
    if human_sources(header, result.chain.history, summaries):
        title = "Request" if first == header.last else f"Requests {first + 1}–{header.last + 1}"
        items.append(
            {"kind": "human", "index": first, "last": header.last, "title": title, "size": human}
        )
    return items


def _turn_item(result: ChainResult, turn: Turn) -> Item:
    if turn.made_by is not None:
        return _summary_item(result, turn.made_by, f"Summary of {_span(turn)}")
    detail = units.one_line(", ".join(turn.tools), 80) or "answer"
    return {
        "kind": "turn",
        "index": turn.first,
        "title": _span(turn).capitalize(),
        "detail": "recorded already condensed" if turn.condensed else detail,
        "size": turn.size,
        "is_summary": turn.condensed,
    }


def _summary_item(result: ChainResult, index: int, title: str) -> Item:
    summary = result.replay.summaries[index]
    step = summary.step.value
    return {
        "kind": "summary",
        "index": index,
        "title": title,
        "detail": step if summary.owner is summary.step else f"{summary.owner.value}: {step}",
        "size": summary.size,
        "is_summary": True,
        # Its index can stay the same while other settings make it another summary.
        "key": slugify(
            f"{title} {step} {summary.call} {summary.replaced} {bool(summary.text.words)}"
        ),
    }


def _listing(request: Request, state: State, result: ChainResult, rows: list[Item]) -> Item:
    for row in rows:
        row.setdefault("key", f"{row.get('kind')}-{row.get('index')}")
    hidden = 0 if "whole" in request.GET else max(0, len(rows) - _MOST_ROWS)
    return {
        "flow": state.flow,
        "chain": result.chain,
        "query": state.encoded(chain=result.chain.id, call=None),
        "rows": [*rows[:10], {"hidden": hidden}, *rows[10 + hidden :]] if hidden else rows,
        "largest": max((row["size"] for row in rows if "kind" in row), default=0) or 1,
    }


def _summary(request: Request, state: State, result: ChainResult, index: int) -> Item:
    summary = result.replay.summaries[index]
    rows = [_turn_item(result, turn) for turn in summary.turns] or [
        item for header in summary.headers for item in _header_items(result, header, system=False)
    ]
    dropped = _memory(result).dropped_by(index)
    return _listing(request, state, result, rows) | {
        "summary": summary,
        "dropped": [
            fact.split(" ", 1)
            for fact in dropped[: None if "whole" in request.GET else _MOST_FACTS]
        ],
        "dropped_count": len(dropped),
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
