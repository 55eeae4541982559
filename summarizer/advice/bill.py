"""Where the money goes: a flow's cost by agent and by kind of text, and the summarizer's part."""

from collections import Counter
from typing import NamedTuple

from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.cost import Cost, Traffic, total_cost
from summarizer.deployment.changes import Change
from summarizer.deployment.models import exact_name, is_hosted
from summarizer.flows.parsed import agent_title
from summarizer.pentagi.catalogue import MODELS, Model, slot_of

_SLOT = slot_of("summarizer")
_UNJUDGED = "Chaintune cannot judge how good its summaries would be, so try it on a flow first."
_LONG_RESULTS = "Summarizer, for long results"  # its summaries of a chain count as that agent's
_PARTS = {
    "system": "System prompts",
    "schemas": "Tool schemas",
    "history": "History: requests, turns and summaries",
    "output": "The agents' answers",
    "exchanges": "The summarizer and other single exchanges",
    "cache": "The prompt cache",
}


class Line(NamedTuple):
    name: str
    amount: str
    share: float


class Bill(NamedTuple):
    total: Cost
    by_agent: list[Line]
    by_part: list[Line]
    cheaper_summarizer: str


def bill_of(analysis: Analysis) -> Bill:
    """Split the cost in dollars, or in tokens where a model has no price."""
    total = analysis.total_cost
    is_priced = bool(total.dollars)

    def amount(cost: Cost) -> float:
        return (cost.dollars or 0) if is_priced else cost.tokens

    def line(name: str, value: float) -> Line:
        spelled = units.dollars(abs(value)) if is_priced else f"{round(abs(value)):,} tokens"
        return Line(name, f"−{spelled}" if value < 0 else spelled, value / (amount(total) or 1))

    agents = [
        (
            _LONG_RESULTS if sender == "summarizer" else agent_title(sender),
            amount(totals.total_cost),
        )
        for sender, totals in analysis.by_sender.items()
    ]
    parts: Counter[str] = Counter()
    for part, traffic in _traffic_by_part(analysis):
        parts[part] += amount(traffic.cost())  # type: ignore[assignment]
    # The parts are at the full price, so what the total has less is the cache's doing.
    if is_priced and abs(saved := amount(total) - parts.total()) >= 0.0005:
        parts["cache"] = saved  # type: ignore[assignment]
    return Bill(
        total,
        [line(name, value) for name, value in sorted(agents, key=lambda a: -a[1]) if value],
        [line(name, parts[part]) for part, name in _PARTS.items() if parts[part]],
        _cheaper_summarizer(analysis) if is_priced else "",
    )


def _traffic_by_part(analysis: Analysis) -> list[tuple[str, Traffic]]:
    parts = []
    for result in analysis.chains:
        serving, calls = result.setup.serving, result.chain.history.calls
        sent, summarizing = result.traffic
        system = sum(result.weights.systems[call.section] for call in calls)
        schemas = len(calls) * result.weights.schemas(result.setup.plan.tool_bytes)
        parts += [
            ("system", Traffic(serving, system)),
            ("schemas", Traffic(serving, schemas)),
            ("history", Traffic(serving, sent.read - system - schemas)),
            ("output", Traffic(serving, written=result.answers.tokens)),
            ("exchanges", summarizing),
        ]
    recorded = analysis.exchanges
    return parts + [
        ("exchanges", Traffic(r.serving, sum(r.tokens), sum(r.answers))) for r in recorded
    ]


def _cheaper_summarizer(analysis: Analysis) -> str:
    """Say what another model in the summarizer's slot would save."""
    total = analysis.total_cost.dollars or 0
    traffic = (part for _, part in _traffic_by_part(analysis) if part.serving.slot == _SLOT)
    if not (spent := total_cost(part.cost() for part in traffic).dollars):
        return ""
    said = (
        f"The summarizer's slot, “{_SLOT}”, takes about {units.dollars(spent)}, or "
        f"{units.percent(spent / total)} of the bill."
    )
    if not (cheapest := _cheapest_with_room(analysis)):
        return f"{said} That is the most that a cheaper model there could save. {_UNJUDGED}"
    change = Change(f"model.{_SLOT}", exact_name(cheapest))
    saved = total - (
        analysis.under(analysis.scenario.with_changes([change])).total_cost.dollars or 0
    )
    return f"{said} {cheapest.label} there would save about {units.dollars(saved)}. {_UNJUDGED}"


def _cheapest_with_room(analysis: Analysis) -> Model | None:
    """Find the same provider's cheapest model that takes the slot's requests, if it is cheaper."""
    present = analysis.scenario.deployment.model_of(_SLOT)
    if not (is_hosted(present) and present.prices and _SLOT in analysis.by_slot):
        return None
    needed = max(series.requests.window_needed for series in analysis.by_slot[_SLOT].series)
    cheaper = {
        model: model.prices.input
        for model in MODELS.values()
        if model.provider == present.provider and (model.window or 0) >= needed and model.prices
        if 0 < model.prices.input < present.prices.input
        and model.prices.output <= present.prices.output
    }
    return min(cheaper, key=cheaper.__getitem__, default=None)
