"""What stands beside the verdict: the limits of the evidence, and what the figures rest on."""

from collections.abc import Iterator, Sequence

from summarizer import units
from summarizer.analysis import happened, longer_run, verdict
from summarizer.analysis.analysis import Analysis
from summarizer.chains.assumptions import NUMBERS
from summarizer.flows.parsed import ParsedFlow
from summarizer.inference.settings_used.recorded_summaries import has_record
from summarizer.pentagi import releases

_MOST_NAMED = 3
_SOURCES = {
    "fitted": "fitted to the flow's own bill",
    "general": "estimated from the kind of text",
    "tokenizer": "counted with a tokenizer, but for summaries and schemas",
    "server": "counted by your server, but for summaries and unrecorded schemas",
    "ratio": "estimated by one ratio",
}


def cautions(analysis: Analysis) -> list[str]:
    found = [
        _ran_all_the_same(analysis),
        _short_sample(analysis),
        lower_bound(analysis),
        cut_by_server(analysis.flows),
    ]
    return [*_endings(analysis), *filter(None, found)]


def release_needed(analysis: Analysis) -> str:
    """Say which release the settings need, for a .env that may be taken to another installation."""
    if analysis.crashes or not verdict.crashing_early_releases(analysis):
        return ""
    return f"These settings need PentAGI {releases.FIRST_SOUND.label} or newer, or it crashes."


def _endings(analysis: Analysis) -> Iterator[str]:
    ended = [
        result for result in analysis.worst_first if result.answered in result.calls.misfits[-1:]
    ]
    # The record tells of those that died.
    for result in [result for result in ended if not result.chain.log.failure][:_MOST_NAMED]:
        tokens, room = result.calls.tokens[-1], result.calls.room_at(result.answered)
        verb = "does" if result.answered in result.calls.surely_over[-1:] else "may"
        yield (
            f"{analysis.name_of(result)} ends at a request that {verb} not fit, its call "
            f"{result.answered + 1:,}: about {tokens:,} tokens, with room for {max(0, room):,}. "
            f"It holds {happened.contents(result)}."
        )


def _ran_all_the_same(analysis: Analysis) -> str:
    """Point out where the replay of a run, as it ran, refuses calls that the run got answers to."""
    scenario, flows = analysis.scenario, analysis.flows
    if scenario.base or scenario.changes or not analysis.surely_over:
        return ""
    went_well = all(has_record(flow) and flow.has_ended and not flow.failed_calls for flow in flows)
    would_refuse = all(series.requests.serving.server.refuses for series in analysis.series)
    if not (went_well and would_refuse):
        return ""
    return (
        "Its server took every call. So it probably ran with a larger window or a lower max_tokens "
        "than is taken here from your installation or from the defaults."
    )


def _short_sample(analysis: Analysis) -> str:
    if analysis.misfits or analysis.unjudged or not any(flow.has_died for flow in analysis.flows):
        return ""
    trouble = _trouble_on_a_longer_run(analysis)
    return trouble and f"A run that died is a short sample. {trouble}"


def on_a_longer_run(analysis: Analysis) -> str:
    """Say how values that fit would do on a longer run."""
    if analysis.misfits or analysis.unjudged or not analysis.chains:
        return ""
    return _trouble_on_a_longer_run(analysis) or "These values also fit a longer run."


def _trouble_on_a_longer_run(analysis: Analysis) -> str:
    """Say which window a longer run needs, unless it is sure to fit the present one."""
    longer = longer_run.analyse_longer(analysis)
    if not (longer.misfits or longer.close_calls):
        return ""
    needed = -(-(longer.window_needed or 0) // 1000) * 1000
    if longer.misfits:
        said = f"would need a window of about {needed:,} tokens, so it might not fit."
    else:
        said = f"would only just fit. To be sure, it needs a window of about {needed:,} tokens."
    has_stand_ins = len(longer.flows) > len(analysis.flows)
    more = " That run has synthetic flows in place of what is missing." if has_stand_ins else ""
    return f"With these values, a longer run {said}{more}"


def lower_bound(analysis: Analysis) -> str:
    """Say which parts of the history are missing. It is blank when every history is whole."""
    partial = [result for result in analysis.worst_first if result.chain.gaps]
    lost = sum(flow.log.lost_chains for flow in analysis.flows)
    unsent = f"The trace lacks {units.counted(lost, 'whole chain')}: add a backup to fill it in."
    if not partial:
        return unsent if lost else ""
    named = [
        f"{analysis.name_of(result)} ({result.chain.gaps})" for result in partial[:_MOST_NAMED]
    ]
    more = f"; and {len(partial) - _MOST_NAMED} more" if len(partial) > _MOST_NAMED else ""
    missing = "; ".join(named) + more
    allowance = max(result.calls.missing for result in partial)
    said = (
        f"Part of the history is missing: {missing}. So the peak is a lower bound, and the verdict "
        f"allows for about {allowance:,} tokens more."
    )
    return f"{said} {unsent}" if lost else said


def cut_by_server(flows: Sequence[ParsedFlow]) -> str:
    fits = (named_fit for flow in flows for named_fit in flow.calibration.models.items())
    names = [*dict.fromkeys(name or "the model" for name, fit in fits if fit.cut_prompts)]
    if not names:
        return ""
    return (
        f"By its bill, the server of {units.listed(names)} cut long prompts and counted only what "
        "it read, as Ollama does past its window."
    )


def accuracy(analysis: Analysis) -> str:
    """How the tokens were arrived at, and one figure for how far off they may be."""
    ways = {series.requests.serving.estimator.source for series in analysis.series}
    error = f", and may be {units.percent(max(analysis.error, 0.01))} off" if analysis.error else ""
    said = " or ".join(text for source, text in _SOURCES.items() if source in ways)
    return f"Tokens are {said}{error}." if ways else ""


def unpriced(analysis: Analysis) -> str:
    """Say why the cost is in tokens, where only some of the models lack a price."""
    names = [model.label or "one model" for model in analysis.models if not model.prices]
    if not 0 < len(names) < len(analysis.models):
        return ""
    return (
        f"The cost is in tokens, because {units.listed([*dict.fromkeys(names)])} has no price. "
        "Give it one for its slot."
    )


def cost_notes(analysis: Analysis) -> list[str]:
    notes = [*filter(None, [unpriced(analysis)])]
    if analysis.cost_without_hits != analysis.total_cost:
        notes.append(f"With no cache hits, the cost is about {analysis.cost_without_hits}.")
    tiered = {
        model.label: model.price_tier
        for series in analysis.series
        if (model := series.requests.serving.model).price_tier
    }
    if tiered:
        notes.append(
            f"The price of {units.listed([*tiered])} is the lowest tier's: prompts of over "
            f"{units.window(min(tiered.values()))} tokens cost more."
        )
    return notes


def assumptions_used(analysis: Analysis) -> list[str]:
    scenario, lines = analysis.scenario, []
    # Chains that agree in these agree in every assumption, and a flow can have thousands.
    kinds = {(c.flow, c.chain.agent, c.chain.measured, c.setup.serving): c for c in analysis.chains}
    is_cached = any(
        model.prices and model.prices.cache_read is not None for model in analysis.models
    )
    for number in NUMBERS:
        found = [scenario.assumption(number.name, c.flow, c.chain) for c in kinds.values()]
        values = [value for value, _ in found if value is not None]
        if values and (is_cached or number.name != "cache_hits"):
            least, most = round(min(values), 2), round(max(values), 2)
            span = f"{least}" if least == most else f"{least} to {most}, by chain"
            sources = sorted({source for value, source in found if value is not None})
            lines.append(f"{number.label}: {span} ({', '.join(sources)})")
    thinking = (c.setup.serving.reasoning for c in analysis.chains if c.chain.history.has_reasoning)
    if ways := {
        f"{'' if reasoning.is_sent else 'not '}sent back ({reasoning.source})"
        for reasoning in thinking
    }:
        lines.append(f"Reasoning: {', or '.join(sorted(ways))}")
    restore = {None: "by agent (assumed)", True: "on (typed)", False: "off (typed)"}
    lines.append(f"Restore: {restore[scenario.typed.restore]}")
    return lines
