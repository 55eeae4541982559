"""What the model received at one call, as rows. They need no text; each text loads on demand."""

from collections.abc import Callable, Sequence
from heapq import nlargest
from itertools import groupby
from typing import Literal, NamedTuple

from django.utils.text import slugify

from dashboard.charts.condensed import STEP_NAMES
from summarizer import units
from summarizer.analysis.chain_result import ChainResult
from summarizer.chains.history import Header, Turn
from summarizer.engine.chain import LiveChain
from summarizer.engine.replay import Watcher
from summarizer.engine.summaries import Summary, human_sources

_MOST_ROWS, _FIRST_ROWS, _LARGEST_ROWS = 200, 10, 40


class OutlineRow(NamedTuple):
    kind: Literal["heading", "gap", "system", "human", "turn", "summary"]
    title: str
    size: int  # of a gap: the rows that it hides
    number: int = 0  # of the turn, the summary or the first section
    last: int | None = None
    detail: str = ""
    is_summary: bool = False
    stamp: str = ""  # a summary's index can stay the same while other settings make it another

    @property
    def key(self) -> str:
        return self.stamp or f"{self.kind}-{self.number}"


class Listing(NamedTuple):
    rows: list[OutlineRow]
    largest: int


def call_rows(
    result: ChainResult, call: int, watch: Callable[[ChainResult, Watcher], None]
) -> list[OutlineRow]:
    rows: list[OutlineRow] = []

    def outline(chain: LiveChain) -> None:
        if chain.calls == call:
            for section in chain.sections:
                rows.append(OutlineRow("heading", _heading(section.header), section.size))
                rows.extend(_header_rows(result, section.header))
                rows.extend(_turn_row(result, turn) for turn in section.turns)

    watch(result, outline)
    return rows


def replaced_rows(result: ChainResult, index: int) -> list[OutlineRow]:
    summary = result.replay.summaries[index]
    requests = (row for header in summary.headers for row in _header_rows(result, header))
    turns = [_turn_row(result, turn) for turn in summary.turns]
    return turns or [row for row in requests if row.kind != "system"]


def listing(rows: Sequence[OutlineRow], *, whole: bool) -> Listing:
    """Choose the rows to show. A long list keeps its first, its largest and its newest."""
    items = [at for at, row in enumerate(rows) if row.kind != "heading"]
    largest = nlargest(_LARGEST_ROWS, items, key=lambda at: rows[at].size)
    newest = range(len(rows) - (_MOST_ROWS - _FIRST_ROWS - _LARGEST_ROWS), len(rows))
    kept = {*range(_FIRST_ROWS), *largest, *newest}
    is_short = whole or len(rows) <= _MOST_ROWS
    shown: list[OutlineRow] = []
    for is_kept, run in groupby(range(len(rows)), lambda at: is_short or at in kept):
        its = [rows[at] for at in run]
        shown += its if is_kept else [OutlineRow("gap", "", len(its))]
    return Listing(shown, rows[largest[0]].size or 1 if largest else 1)


def cause_of(summary: Summary) -> str:
    step, owner = STEP_NAMES[summary.step], STEP_NAMES[summary.owner]
    return step if step == owner else f"{owner}: {step}"


def _span(turn: Turn) -> str:
    first, last = turn.first + 1, turn.last + 1
    return f"turn {first}" if first == last else f"turns {first}–{last}"


def _heading(header: Header) -> str:
    first, last = header.first + 1, header.last + 1
    return f"Section {first}" if first == last else f"Sections {first} to {last}, merged"


def _header_rows(result: ChainResult, header: Header) -> list[OutlineRow]:
    rows = [OutlineRow("system", "System prompt", header.system)] if header.system else []
    summaries, human, first = result.replay.summaries, header.human, header.first
    if header.made_by is not None:
        summary = summaries[header.made_by]
        first, human = summary.headers[-1].last + 1, human - summary.size
        rows.append(_summary_row(result, header.made_by, f"Summary of requests 1–{first}"))
    if human_sources(header, result.chain.history, summaries):
        title = "Request" if first == header.last else f"Requests {first + 1}–{header.last + 1}"
        rows.append(OutlineRow("human", title, human, first, header.last))
    return rows


def _turn_row(result: ChainResult, turn: Turn) -> OutlineRow:
    if turn.made_by is not None:
        return _summary_row(result, turn.made_by, f"Summary of {_span(turn)}")
    detail = units.one_line(", ".join(turn.tools), 80) or "answer"
    return OutlineRow(
        "turn",
        _span(turn).capitalize(),
        turn.size,
        turn.first,
        detail="recorded already condensed" if turn.condensed else detail,
        is_summary=turn.condensed,
    )


def _summary_row(result: ChainResult, index: int, title: str) -> OutlineRow:
    summary = result.replay.summaries[index]
    step = summary.step.value
    return OutlineRow(
        "summary",
        title,
        summary.size,
        index,
        detail=cause_of(summary),
        is_summary=True,
        stamp=slugify(
            f"{title} {step} {summary.call} {summary.replaced} {bool(summary.text.words)}"
        ),
    )
