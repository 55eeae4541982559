"""Why a flow goes wrong and what to change. There is one finding for each cause."""

from summarizer.analysis.analysis import Analysis
from summarizer.analysis.findings import fit, history, server, summaries
from summarizer.analysis.findings.finding import Finding

__all__ = ["Finding", "find"]

_FLOW_RULES = (
    server.max_tokens_over_its_limit,
    server.max_tokens,
    server.cut_answers,
    server.single_exchanges,
    server.past_the_trained_length,
    server.shared_window,
    history.starved_agents,
    fit.unlimited_results,
)
_CHAIN_RULES = (
    fit.avoidable,
    summaries.summarizer_overflow,
    summaries.thrashing,
    summaries.cut_prompts,
    summaries.growing_summaries,
)


def find(analysis: Analysis) -> list[list[Finding]]:
    """Run every rule, and group the findings by kind, the gravest kind and the worst case first."""
    chains = [result for result in analysis.chains if result.calls]
    found = [*server.crashes(analysis), *fit.unavoidable(analysis)]
    found += [finding for rule in _CHAIN_RULES for finding in map(rule, chains) if finding]
    found += [finding for flow_rule in _FLOW_RULES for finding in flow_rule(analysis)]
    groups: dict[str, list[Finding]] = {}
    for finding in found:
        groups.setdefault(finding.title, []).append(finding)
    ordered = [sorted(group, key=lambda finding: -finding.weight) for group in groups.values()]
    return sorted(ordered, key=lambda group: ("error", "warning", "note").index(group[0].severity))
