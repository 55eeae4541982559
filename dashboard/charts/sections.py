"""Bytes per section at each model call."""

from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest

from dashboard.charts import common
from dashboard.charts.common import BAD, NEUTRAL, PALETTE, PAPER, TEXT, Figure
from summarizer.analysis.chain_result import ChainResult
from summarizer.engine.chain import LiveChain
from summarizer.engine.replay import Watcher

_MOST_BANDS = 16
_MOST_BARS = 150  # past this, bars get thinner than their gaps and slow to draw
_MOST_MARKS = 12
_LONG = 1000  # calls
_SYSTEM = (-1, False)

Band = tuple[int, bool]  # its number, and whether it is the summaries of those sections
Stacks = dict[int, dict[Band, int]]  # by call
_KINDS = {_SYSTEM: "System", (0, False): "Turns", (0, True): "Requests, summaries"}


def sections_chart(
    result: ChainResult,
    calls: list[int],
    watch: Callable[[ChainResult, Watcher], None],
    is_zoomed: bool,
    base: Sequence[Figure] = (),
) -> Figure:
    is_overview = len(result.chain.history.sections) > _MOST_BANDS and len(result.calls) > _LONG
    if is_overview and not is_zoomed:
        stacks, names = _by_kind(result, calls), _KINDS
    else:
        stacks, names = _by_section(result, calls, watch)
    bands = sorted({band for stack in stacks.values() for band in stack}, key=_bottom_up)
    draw = _bars if len(result.calls) <= _MOST_BARS else _area
    data = [
        draw(band, {call + 1: stack.get(band, 0) for call, stack in stacks.items()})
        | {
            "name": names[band],
            "legendgroup": str(band[0]),
            "showlegend": not band[1] or names is _KINDS,
            "hoverinfo": "skip",
        }
        for band in bands
    ]
    data.append(_totals(result, stacks, names))
    # A legend gives every entry the width of its longest, so these have their own.
    signs = [*base, *common.room_line(result, calls), *_marks(result, calls)]
    data += [sign | {"legend": "legend2"} for sign in signs]
    return common.by_call(
        data,
        result,
        common.amount_axis("Bytes"),
        hovermode="x",
        legend2={"orientation": "h", "x": 0, "xref": "container", "y": 0, "yref": "container"},
        barmode="stack",
        bargap=0.12,
        meta={"calls": True, "thinned": len(calls) < len(result.calls)},
    )


def _by_kind(result: ChainResult, calls: list[int]) -> Stacks:
    """Stack each call by kind of text, for a chain with too many sections to tell apart."""
    system, sizes, turns = (
        result.chain.history.system_size,
        result.replay.sizes,
        result.replay.verbatim,
    )
    parts = ((system, turns[call], sizes[call] - system - turns[call]) for call in calls)
    return {
        call: dict(zip(_KINDS, its, strict=True)) for call, its in zip(calls, parts, strict=True)
    }


def _by_section(
    result: ChainResult, calls: list[int], watch: Callable[[ChainResult, Watcher], None]
) -> tuple[Stacks, dict[Band, str]]:
    sections = len(result.chain.history.sections)
    # Each area has a point at every call drawn, so on a long chain their number sets the pace.
    per_band = -(-sections // (len(PALETTE) if len(result.calls) > _LONG else _MOST_BANDS))
    stacks: Stacks = {call: {} for call in calls}

    def measure(chain: LiveChain) -> None:
        if chain.calls in stacks:
            stacks[chain.calls] = _stack(chain, per_band)

    watch(result, measure)
    bands = {band for stack in stacks.values() for band in stack}
    return stacks, {
        band: _name(band[0], per_band, sections) + (", summaries" if band[1] else "")
        for band in bands
    }


def _stack(chain: LiveChain, per_band: int) -> dict[Band, int]:
    """Split a chain's bytes into bands. A merged section takes the number of its first one."""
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


def _totals(result: ChainResult, stacks: Stacks, names: dict[Band, str]) -> Figure:
    """Make an invisible line that gives each call one tooltip, in place of one for every band."""

    def tooltip(call: int) -> str:
        size, tokens = result.replay.sizes[call], result.calls.tokens[call]
        lines = [
            f"<b>{result.call_name(call).capitalize()}</b>: {size:,} bytes, about {tokens:,} tokens"
        ]
        for band in sorted(stacks[call], key=_bottom_up, reverse=True)[:12]:
            lines.append(f"{names[band]}: {stacks[call][band]:,}")
        return "<br>".join(lines)

    return common.line("Total", [*stacks], result.replay.sizes, TEXT, width=0) | {
        "text": [tooltip(call) for call in stacks],
        "hoverinfo": "text",
        "hoverlabel": {"align": "left"},
        "showlegend": False,
    }


def _marks(result: ChainResult, calls: list[int]) -> Iterator[Figure]:
    is_thinned = len(calls) < len(result.calls)
    kinds = (
        ("Shrunk by the guard", {*result.replay.compacted}, "triangle-down"),
        ("Worst" if is_thinned else "Does not fit", {*result.calls.misfits}, "x"),
    )
    for name, marked, symbol in kinds:
        shown = [call for call in calls if call in marked]
        if is_thinned:  # more would run into a blot
            shown = sorted(nlargest(_MOST_MARKS, shown, key=result.calls.tokens.__getitem__))
        if shown:
            yield common.line(name, shown, result.replay.sizes, TEXT) | {
                "mode": "markers",
                "marker": {"symbol": symbol, "size": 7, "color": TEXT},
                "hoverinfo": "skip",
            }
    if result.calls.misfits and is_thinned:
        yield _misfit_strip(result.calls.misfits, len(result.calls))


def _runs(calls: list[int], gap: int) -> list[list[int]]:
    """List the first and last call of each run of calls that are at most `gap` apart."""
    runs = [[calls[0], calls[0]]]
    for call in calls:
        if call - runs[-1][1] > gap:
            runs.append([call, call])
        runs[-1][1] = call
    return runs


def _misfit_strip(misfits: list[int], count: int) -> Figure:
    """Mark every call that does not fit along the axis, since a thinned chart omits some."""
    runs = _runs(misfits, 1)
    if len(runs) > common.BUCKETS:
        runs = _runs(misfits, count // common.BUCKETS)
    ends = [end for first, last in runs for end in (first + 0.5, last + 1.5, None)]
    style = {"color": BAD, "width": 8, "simplify": False}
    return common.points(
        "Do not fit", ends, [0] * len(ends), mode="lines", line=style, hoverinfo="skip"
    )
