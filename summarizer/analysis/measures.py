"""The one table of measures, which the pages, the commands' text and the CSV all read."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from summarizer import units
from summarizer.analysis.cost import Cost
from summarizer.analysis.totals import Totals

Unit = Literal["count", "tokens", "bytes", "share", "cost"]
Value = float | Cost | None

_SPELLINGS: dict[Unit, Callable[[float], str]] = {
    "count": units.number,
    "tokens": units.number,
    "bytes": units.size,
    "share": units.percent,
}
# With this many times its peak to spare, a call's size no longer bears on the verdict.
_AMPLE = 2


class Measure(NamedTuple):
    key: str  # its name in Totals
    label: str
    unit: Unit
    better: Literal["more", "less", "neither"]
    help: str

    def of(self, totals: Totals) -> Value:
        value: Value = getattr(totals, self.key)
        return value

    def spell(self, value: Value) -> str:
        if value is None or isinstance(value, Cost):
            return str(value or "–")
        if self.unit == "share" and value <= -0.005:
            return f"grew {units.percent(-value)}"
        return _SPELLINGS[self.unit](value)

    def shown(self, totals: Totals) -> str:
        is_part = self is LOOK_BACKS and totals.look_backs.total
        return str(totals.look_backs) if is_part else self.spell(self.of(totals))

    def label_for(self, *all_totals: Totals) -> str:
        """Return its label, which does not say "Cost" over figures that are only tokens."""
        costs = [value for value in map(self.of, all_totals) if isinstance(value, Cost)]
        is_unpriced = costs and all(cost.dollars is None for cost in costs)
        return "Tokens used, as there is no price" if is_unpriced else self.label

    @property
    def is_estimate(self) -> bool:
        return self.unit in ("tokens", "cost")


CALLS = Measure("calls", "Calls", "count", "neither", "The agents' requests to their models.")
REQUESTS = Measure(
    "requests", "Requests", "count", "neither", "The agents' calls and the single exchanges."
)
MISFITS = Measure(
    "judged_misfits",
    "Requests that do not fit",
    "count",
    "less",
    "The calls and the single exchanges that the server or PentAGI would refuse or cut.",
)
CALL_MISFITS = Measure(
    "misfit_calls",
    "Calls that do not fit",
    "count",
    "less",
    "The agents' calls that the server or PentAGI would refuse or cut.",
)
EXCHANGE_MISFITS = Measure(
    "misfit_exchanges",
    "Single exchanges that do not fit",
    "count",
    "less",
    "The requests of the summarizer, the adviser and the like that would be refused or cut.",
)
PEAK = Measure("peak_tokens", "Peak tokens", "tokens", "less", "The tokens of the largest prompt.")
HEADROOM = Measure(
    "least_headroom",
    "Least headroom",
    "tokens",
    "more",
    "The tokens that the tightest request leaves free: the window, less the room for the answer, "
    "less the prompt. Below zero, that request does not fit.",
)
WINDOW_NEEDED = Measure(
    "window_needed",
    "Window needed",
    "tokens",
    "less",
    (
        "The smallest window in which every request fits, with the room for its answer and the "
        "estimate's error."
    ),
)
VERBATIM = Measure(
    "verbatim",
    "Kept word for word",
    "bytes",
    "more",
    "How much of its past turns the agent still sees unsummarized, as a mean over calls.",
)
SHARE_CONDENSED = Measure(
    "share_condensed",
    "Share condensed",
    "share",
    "neither",
    "How much less is sent than with no summarizing. Summaries of short turns can add bytes.",
)
SUMMARIES = Measure(
    "summaries", "Summarizer calls", "count", "less", "Calls to the model that writes summaries."
)
CUT_PROMPTS = Measure(
    "cut_prompts",
    "Summaries that miss text",
    "count",
    "less",
    "PentAGI cuts the middle out of a long prompt, so the summarizer never reads that part.",
)
COST = Measure(
    "total_cost", "Cost", "cost", "less", "The input and the output of every request in the flow."
)
COST_WITHOUT_HITS = Measure(
    "cost_without_hits",
    "Cost with no cache hits",
    "cost",
    "less",
    "The same, if the provider's prompt cache never hits.",
)
LOOK_BACKS = Measure(
    "look_backs_kept",
    "Look-backs kept",
    "count",
    "more",
    "Turns that use a literal from an earlier tool result, and can still read it word for word.",
)
REPEATS = Measure(
    "repeats", "Repeats", "count", "less", "Tool calls made again after the first was summarized."
)

# The row of figures on the workbench.
HEADLINE = (PEAK, HEADROOM, WINDOW_NEEDED, VERBATIM, LOOK_BACKS, SUMMARIES, COST)
# For a table of chains, with titles that fit a narrow column.
OF_CHAINS = {REQUESTS: "Calls", MISFITS: "Do not fit", PEAK: "Peak tokens", HEADROOM: "Headroom"}
# For the tables by flow and by agent.
BREAKDOWN = (REQUESTS, MISFITS, PEAK, HEADROOM, VERBATIM, SUMMARIES, COST)
# The rows of Compare, of its CSV, of the report and of `replay --baseline`.
COMPARED = (
    CALLS,
    CALL_MISFITS,
    EXCHANGE_MISFITS,
    PEAK,
    HEADROOM,
    WINDOW_NEEDED,
    VERBATIM,
    LOOK_BACKS,
    REPEATS,
    SHARE_CONDENSED,
    SUMMARIES,
    CUT_PROMPTS,
    COST,
    COST_WITHOUT_HITS,
)


def compared(*all_totals: Totals) -> list[Measure]:
    """List the measures for a comparison, without those that say nothing of these totals."""
    is_cached = any(totals.total_cost != totals.cost_without_hits for totals in all_totals)
    says = {
        EXCHANGE_MISFITS: any(totals.misfit_exchanges for totals in all_totals),
        COST_WITHOUT_HITS: is_cached,
        LOOK_BACKS: any(totals.look_backs.total for totals in all_totals),
        REPEATS: any(totals.repeats for totals in all_totals),
    }
    return [measure for measure in COMPARED if says.get(measure, True)]


class Cell(NamedTuple):
    """A measure's value, and its change from a baseline."""

    text: str
    delta: str = ""
    judgement: Literal["better", "worse", ""] = ""


def against(measure: Measure, totals: Totals, base: Totals) -> Cell:
    value, before, text = measure.of(totals), measure.of(base), measure.shown(totals)
    if value is None or before is None or measure.spell(value) == measure.spell(before):
        return Cell(text)
    if not (isinstance(value, Cost) or isinstance(before, Cost)):
        delta, is_more = _difference(measure, value, before), value > before
    elif (
        isinstance(value, Cost)
        and isinstance(before, Cost)
        and (value.dollars is None) == (before.dollars is None)
    ):
        delta, is_more = value.change_from(before), value.order > before.order
    else:
        return Cell(text)
    is_ample = all((t.least_headroom or 0) > _AMPLE * t.peak_tokens for t in (totals, base))
    # A larger prompt is no worse in a larger window. The headroom then says which is better.
    is_relative = measure in (PEAK, WINDOW_NEEDED) and totals.windows != base.windows
    if measure.better == "neither" or is_relative or (is_ample and measure.unit == "tokens"):
        return Cell(text, delta)
    return Cell(text, delta, "better" if is_more == (measure.better == "more") else "worse")


def _difference(measure: Measure, value: float, base: float) -> str:
    if measure.unit == "share":  # of the figures as shown, so that they add up
        amount = units.counted(abs(round(value * 100) - round(base * 100)), "point")
    else:
        amount = measure.spell(abs(value - base))
    return ("+" if value > base else "−") + amount
