"""Why a flow goes wrong and what to change. Each finding points at one call of one chain."""

from summarizer.analysis.findings import fit, idle, summaries
from summarizer.analysis.findings.finding import Finding
from summarizer.analysis.measures import FlowResult

_CHAIN_RULES = (
    fit.unavoidable,
    fit.avoidable,
    fit.misjudged,
    summaries.thrashing,
    summaries.cut_prompts,
    summaries.summarizer_overflow,
    summaries.growing_summaries,
)
_FLOW_RULES = (fit.no_guard, fit.max_tokens, idle.idle_settings)


def find(result: FlowResult) -> list[list[Finding]]:
    """Grouped by kind, the gravest kind first and its worst case first."""
    found = [each for rule in _CHAIN_RULES for c in result.chains if c.calls and (each := rule(c))]
    found += [each for flow_rule in _FLOW_RULES for each in flow_rule(result)]
    groups: dict[str, list[Finding]] = {}
    for finding in found:
        groups.setdefault(finding.title, []).append(finding)
    ordered = [sorted(group, key=lambda each: -each.weight) for group in groups.values()]
    return sorted(ordered, key=lambda group: ("error", "warning", "note").index(group[0].severity))
