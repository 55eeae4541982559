"""Bytes per section at each model call."""

from collections.abc import Callable, Iterator
from itertools import groupby

from dashboard.charts import common
from dashboard.charts.common import BAD, NEUTRAL, PALETTE, PAPER, TEXT, Figure
from summarizer.analysis.chain_result import ChainResult
from summarizer.engine.chain import LiveChain
from summarizer.engine.replay import Watcher

_MOST_BANDS = 16
_MOST_BARS = 150  # past this, bars get thinner than their gaps and slow to draw
_SYSTEM = (-1, False)

Band = tuple[int, bool]  # its number, and whether it is the summaries of those sections


def sections_chart(
    result: ChainResult, watch: Callable[[ChainResult, Watcher], None], zoom: range
) -> Figure:
    calls = common.calls_to_draw(result, zoom)
    sections = len(result.chain.history.sections)
    # Each area has a point at every call drawn, so on a long chain their number sets the pace.
    per_band = -(-sections // (_MOST_BANDS if len(calls) == len(result.calls) else len(PALETTE)))
    stacks: dict[int, dict[Band, int]] = {call: {} for call in calls}

    def measure(chain: LiveChain) -> None:
        if chain.calls in stacks:
            stacks[chain.calls] = _stack(chain, per_band)

    watch(result, measure)
    bands = sorted({band for stack in stacks.values() for band in stack}, key=_bottom_up)
    names = {band: _name(band[0], per_band, sections) for band in bands}
    draw = _bars if len(result.calls) <= _MOST_BARS else _area
    data = [
        draw(band, {call + 1: stack.get(band, 0) for call, stack in stacks.items()})
        | {
            "name": names[band] + (", summaries" if band[1] else ""),
            "legendgroup": str(band[0]),
            "showlegend": not band[1],
            "hoverinfo": "skip",
        }
        for band in bands
    ]
    data.append(_totals(result, stacks, names))
    room, captions = common.room_line(result, calls)
    data += [*room, *_marks(result, calls)]
    return common.figure(
        data,
        result.chain.id,
        annotations=captions,
        barmode="stack",
        bargap=0.12,
        xaxis=common.call_axis(len(result.calls)),
        yaxis=common.amount_axis("Bytes"),
        meta={"calls": True, "thinned": len(calls) < len(result.calls)},
    )


def _stack(chain: LiveChain, per_band: int) -> dict[Band, int]:
    """A merged section goes by its first one's number, and the others keep theirs."""
    stack = {_SYSTEM: chain.sections[0].header.system}
    for section in chain.sections:
        header, number = section.header, section.header.first // per_band
        as_written = section.verbatim + (header.human if header.made_by is None else 0)
        summaries = section.size - header.system - as_written
        for band, size in (((number, False), as_written), ((number, True), summaries)):
            stack[band] = stack.get(band, 0) + size
    return {band: size for band, size in stack.items() if size}


def _bottom_up(band: Band) -> tuple[int, bool]:
    return band[0], not band[1]


def _name(number: int, per_band: int, sections: int) -> str:
    first, last = number * per_band + 1, min((number + 1) * per_band, sections)
    return "System" if number < 0 else f"§{first}" if first == last else f"§{first}–{last}"


def _color(band: Band) -> str:
    return NEUTRAL if band == _SYSTEM else PALETTE[band[0] % len(PALETTE)]


def _hatch(band: Band) -> Figure:
    shape = "/" if band[1] else ""
    return {"shape": shape, "size": 5, "solidity": 0.4, "fgcolor": _color(band), "bgcolor": PAPER}


def _bars(band: Band, sizes: dict[int, int]) -> Figure:
    drawn = {call: size for call, size in sizes.items() if size}
    marker = {"color": _color(band), "line": {"width": 0}}
    marker |= {"pattern": _hatch(band)} if band[1] else {}
    return {"type": "bar", "x": [*drawn], "y": [*drawn.values()], "marker": marker}


def _area(band: Band, sizes: dict[int, int]) -> Figure:
    return {
        "type": "scatter",
        "mode": "lines",
        "stackgroup": "sections",
        "x": [*sizes],
        "y": [*sizes.values()],
        "line": {"width": 0, "shape": "hvh", "color": _color(band)},
        "fillcolor": _color(band),
        **({"fillpattern": _hatch(band)} if band[1] else {}),
    }


def _totals(
    result: ChainResult, stacks: dict[int, dict[Band, int]], names: dict[Band, str]
) -> Figure:
    """Unseen. It gives each call one tooltip in place of one for every band."""

    def tooltip(call: int) -> str:
        size, tokens = result.replay.sizes[call], result.calls.tokens[call]
        lines = [
            f"<b>{result.call_name(call).capitalize()}</b>: {size:,} bytes, about {tokens:,} tokens"
        ]
        for band in sorted(stacks[call], key=_bottom_up, reverse=True)[:12]:
            lines.append(f"{names[band]}{' summaries' if band[1] else ''}: {stacks[call][band]:,}")
        return "<br>".join(lines)

    return common.line("Total", [*stacks], result.replay.sizes, TEXT, width=0) | {
        "text": [tooltip(call) for call in stacks],
        "hoverinfo": "text",
        "hoverlabel": {"align": "left"},
        "showlegend": False,
    }


def _marks(result: ChainResult, calls: list[int]) -> Iterator[Figure]:
    kinds = (
        ("Compacted by the guard", {*result.replay.compacted}, "triangle-down"),
        ("Does not fit", {*result.calls.misfits}, "x"),
    )
    for name, marked, symbol in kinds:
        if shown := [call for call in calls if call in marked]:
            yield common.line(name, shown, result.replay.sizes, TEXT) | {
                "mode": "markers",
                "marker": {"symbol": symbol, "size": 7, "color": TEXT},
                "showlegend": False,
                "hoverinfo": "skip",
            }
    if result.calls.misfits and len(calls) < len(result.calls):
        yield _misfit_strip(result.calls.misfits)


def _misfit_strip(misfits: list[int]) -> Figure:
    """Along the axis of a thinned chart: every call that does not fit, in runs."""
    ends: list[float | None] = []
    for _, run in groupby(enumerate(misfits), lambda each: each[1] - each[0]):
        calls = [call for _, call in run]
        ends += [calls[0] + 0.5, calls[-1] + 1.5, None]
    return {
        "type": "scatter",
        "mode": "lines",
        "name": "Every call that does not fit",
        "x": ends,
        "y": [0] * len(ends),
        "line": {"color": BAD, "width": 8, "simplify": False},
        "hoverinfo": "skip",
        "showlegend": False,
    }
