"""A hand-over as one HTML file, with no script, and small enough to mail."""

from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from dashboard.charts.common import thinned
from dashboard.templatetags.formats import printable
from summarizer.advice.handover import Handover
from summarizer.analysis import measures
from summarizer.analysis.stated import base_name, stated_values

_WIDTH, _HEIGHT = 700, 200


class Drawing(NamedTuple):
    name: str
    top: int
    calls: int
    lines: dict[str, str]  # the points of each


def report_html(handover: Handover) -> str:
    before, after = handover.before.analysis, handover.after.analysis
    rows = [
        (measure, measure.shown(before), measures.against(measure, after, before))
        for measure in measures.compared(before, after)
    ]
    context = {
        "handover": handover,
        "report": handover.after,
        "analysis": after,
        "deploy": handover.deploy,
        "rows": rows,
        "base": base_name(before.scenario),
        "stated": stated_values(after),
        "drawing": _drawing(handover),
        "version": version("chaintune"),
        "shared_styles": Path(str(finders.find("chaintune/style.css"))).read_text("utf-8"),
    }
    return printable(render_to_string("report.html", context))


def _drawing(handover: Handover) -> Drawing | None:
    """Draw the tokens at each call of the chain that was the tightest, before and after."""
    before, after = handover.before.analysis, handover.after.analysis
    if not (old := next((result for result in before.worst_first if len(result.calls) > 1), None)):
        return None
    new = after.chains[before.chains.index(old)]
    series = {"before": old.calls.tokens, "after": new.calls.tokens}
    highest, count = max(old.calls.peak, new.calls.peak), len(old.calls)
    if 0 < (room := new.setup.serving.room or 0) < 4 * highest:
        series["room"], highest = [room] * count, max(highest, room)
    lines = {
        name: " ".join(
            f"{_WIDTH * at / (count - 1):.1f},{_HEIGHT * (1 - tokens[at] / max(1, highest)):.1f}"
            for at in thinned([tokens])
        )
        for name, tokens in series.items()
    }
    return Drawing(before.name_of(old), highest, count, lines)
