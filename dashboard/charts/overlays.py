"""Series over the model calls of one chain: presets on shared axes."""

from collections.abc import Sequence
from typing import NamedTuple

from dashboard.charts import common
from dashboard.charts.common import MUTED, PALETTE, Figure
from summarizer.analysis.chain_result import ChainResult

_DASHES = ("solid", "dash", "dashdot", "longdash", "longdashdot", "dot")
_LAYOUT = {"showlegend": True, "meta": {}}


class Overlay(NamedTuple):
    name: str
    result: ChainResult


def _line(number: int, name: str, calls: Sequence[int], values: Sequence[float]) -> Figure:
    """Dashes as well as colours, since presets often run along the same line."""
    return common.line(common.label(name), calls, values, PALETTE[number], dash=_DASHES[number])


def sent_chart(series: Sequence[Overlay], reference: Overlay) -> Figure:
    data = [
        _line(number, name, common.calls_to_draw(result), result.replay.sizes)
        for number, (name, result) in enumerate(series)
    ]
    calls, first = common.calls_to_draw(reference.result), series[0].result
    data.append(
        common.line(reference.name, calls, reference.result.replay.sizes, MUTED, dash="dot")
    )
    room = common.room_line(first, common.calls_to_draw(first))
    return common.by_call(data + room, first, common.amount_axis("Bytes sent"), **_LAYOUT)


def verbatim_chart(series: Sequence[Overlay]) -> Figure:
    data = [
        _line(number, name, common.thinned([result.replay.verbatim]), result.replay.verbatim)
        for number, (name, result) in enumerate(series)
    ]
    return common.by_call(
        data, series[0].result, common.amount_axis("Bytes word for word"), **_LAYOUT
    )
