"""The result in words, the same on the page, in the terminal and at the head of a .env."""

from summarizer import units
from summarizer.analysis.measures import FlowResult, MaxTokens
from summarizer.assumptions import NUMBERS


def verdict(result: FlowResult) -> str:
    calls, model = result.calls, result.scenario.lineup
    if not calls:
        return "There are no model calls to replay yet."
    if result.least_headroom is None:
        peak = f"{result.peak_tokens:,}"
        return f"The peak is about {peak} tokens; with no window, whether that fits is unknown."
    if not result.misfits:
        subject = f"All {calls:,} calls fit" if calls > 1 else "The one call fits"
        spare = f"{result.least_headroom:,}"
        return f"{subject} {model}; the tightest has about {spare} tokens to spare."
    worst = result.worst_first[0]
    headroom = worst.least_headroom or 0
    how = f"about {-headroom:,} tokens over" if headroom < 0 else "refused by the guard"
    verb = "does" if result.misfits == 1 else "do"
    return (
        f"{result.misfits:,} of {units.counted(calls, 'call')} {verb} not fit {model}; "
        f"the worst, call {worst.worst_call + 1} of {worst.chain.label}, is {how}."
    )


def lower_bound(result: FlowResult) -> str:
    """Blank when every history is whole."""
    partial = [each.chain for each in result.worst_first if each.chain.gaps]
    if not partial:
        return ""
    named = "; ".join(f"{chain.label} ({chain.gaps})" for chain in partial[:3])
    more = f"; and {len(partial) - 3} more" if len(partial) > 3 else ""
    return f"The peak is a lower bound, since part of the history is missing: {named}{more}."


def max_tokens_advice(limit: MaxTokens) -> str:
    if limit.safe <= 0:
        return f"No max_tokens is safe for {limit.agent}: its peak alone fills the window."
    advice = f"Safe max_tokens for {limit.agent}: about {limit.safe:,}."
    if limit.is_too_high:
        whose = "The model's setting" if limit.at.setup.model.max_tokens else "PentAGI's default"
        advice += f" Warning: {whose} of {limit.configured:,} is larger."
    return advice


def assumptions_used(result: FlowResult) -> list[str]:
    scenario = result.scenario
    lines = []
    for number in NUMBERS:
        found = {scenario.assumption(number.name, each.chain) for each in result.chains}
        if found:
            least, most = min(found)[0], max(found)[0]
            values = f"{least}" if least == most else f"{least} to {most}, by chain"
            lines.append(f"{number.label}: {values} ({', '.join(sorted({s for _, s in found}))})")
    restore = {None: "by agent (assumed)", True: "on (typed)", False: "off (typed)"}
    lines.append(f"Restore: {restore[scenario.typed.restore]}")
    if any(each.chain.history.system_counts.tokens for each in result.chains):
        lines.append("Recorded text is counted with a tokenizer; the ratio covers the rest")
    return lines


def _model(result: FlowResult) -> str:
    lineup = result.scenario.lineup
    has_one_window = lineup.model.window and not lineup.by_slot
    return f"{lineup.label} ({lineup.model.window} tokens)" if has_one_window else lineup.label


def env_comments(result: FlowResult) -> list[str]:
    lines = [
        f"PentAGI summarizer settings from Chaintune. Model: {_model(result)}",
        "Assumptions:",
        *(f"  {line}" for line in assumptions_used(result)),
        f"Estimate: {verdict(result)}",
        lower_bound(result),
        *map(max_tokens_advice, result.max_tokens),
    ]
    if result.max_tokens:
        lines.append("max_tokens is set in the provider's configuration, not in this file.")
    return [line for line in lines if line]
