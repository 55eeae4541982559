"""Series over the model calls of one chain: presets on shared axes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dashboard.charts import common
from dashboard.charts.common import MUTED, PALETTE, Figure
from summarizer.analysis.chain_result import ChainResult

_LAYOUT = {"showlegend": True, "meta": {}}


class Overlay(NamedTuple):
    name: str
    result: ChainResult


def _lines(
    series: Sequence[Overlay], values_of: Callable[[ChainResult], list[int]]
) -> list[Figure]:
    """Draw a line for each column. Columns that are equal throughout share one, under both names.

    Each line is thinner than the one before, so that it does not hide that one where they agree.
    """
    alike: dict[tuple[int, ...], list[int]] = {}
    for number, (_, result) in enumerate(series):
        alike.setdefault(tuple(values_of(result)), []).append(number)
    lines = []
    for place, (values, numbers) in enumerate(alike.items()):
        first = series[numbers[0]].result
        calls = common.thinned([values], first.calls.misfits)
        width = 1.6 + 1.2 * (len(alike) - 1 - place)
        lines.append(
            common.line(_names(series, numbers), calls, values, PALETTE[numbers[0]], width=width)
        )
    return lines


def _names(series: Sequence[Overlay], numbers: Sequence[int]) -> str:
    return " = ".join(common.label(series[number].name, 60) for number in numbers)


def _room_lines(series: Sequence[Overlay]) -> list[Figure]:
    """Draw the room of each window, and say whose it is where the columns differ."""
    alike: dict[int | None, list[int]] = {}
    for number, (_, result) in enumerate(series):
        alike.setdefault(result.calls.serving.room, []).append(number)
    lines = []
    for numbers in alike.values():
        first = series[numbers[0]].result
        for line in common.room_line(first, common.calls_to_draw(first)):
            if len(alike) > 1:
                line["name"] += f" ({_names(series, numbers)})"
                line["line"]["color"] = PALETTE[numbers[0]]
            lines.append(line)
    return lines


def sent_chart(series: Sequence[Overlay], reference: Overlay) -> Figure:
    whole, calls = reference.result.replay.sizes, common.calls_to_draw(reference.result)
    data = [
        *_lines(series, lambda result: result.replay.sizes),
        common.line(reference.name, calls, whole, MUTED, dash="dot"),
        *_room_lines(series),
    ]
    return common.by_call(data, series[0].result, common.amount_axis("Bytes sent"), **_LAYOUT)


def verbatim_chart(series: Sequence[Overlay]) -> Figure:
    data = _lines(series, lambda result: result.replay.verbatim)
    axis = common.amount_axis("Bytes word for word")
    return common.by_call(data, series[0].result, axis, **_LAYOUT)
