"""Findings that the 14 settings alone do not cause: max_tokens, single exchanges, the release."""

from collections.abc import Iterator

from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.findings.finding import Finding, variable_name
from summarizer.analysis.totals import Series, Totals
from summarizer.analysis.verdict import refused_at_default_max_tokens, request_name
from summarizer.chains.parsed import agent_title


def crash(result: ChainResult) -> Finding | None:
    if not result.crashes:
        return None
    keep, size = (variable_name(result, each) for each in ("keep_qa_sections", "max_qa_bytes"))
    return Finding(
        "error",
        "This release of PentAGI crashes",
        result,
        result.replay.underfilled_at or 0,
        f"The chain is due for a merge while it has fewer sections than {keep}, and that stops "
        "the whole server.",
        f"Upgrade to v2.1.0, lower {keep}, or raise {size}.",
    )


def max_tokens(analysis: Analysis) -> Iterator[Finding]:
    known = [s for s in analysis.series if len(s.requests.misfits) > len(s.requests.too_large)]
    if known:
        count = sum(len(s.requests.misfits) - len(s.requests.too_large) for s in known)
        facts = (
            "The server counts max_tokens against the window, and refuses "
            f"{units.counted(count, 'call')} that would fit without it."
        )
        yield _too_high(analysis, known, facts)._replace(severity="error")
    elif doubtful := [s for s in refused_at_default_max_tokens(analysis) if not s.requests.misfits]:
        facts = (
            "Your max_tokens is not known. Servers such as vLLM count it against the window, "
            "and would refuse calls at PentAGI's default."
        )
        yield _too_high(analysis, doubtful, facts)


def _too_high(analysis: Analysis, series: list[Series], facts: str) -> Finding:
    worst = Totals(series, []).worst
    slots = dict.fromkeys(each.requests.seat.slot for each in series)
    limits = [
        f"{slot} {safe:,}"
        for slot in slots
        if (safe := analysis.by_slot[slot].safe_max_tokens or 0) >= worst.requests.seat.reserve
    ]
    advice = f"In the provider's configuration, set it to at most: {', '.join(limits)}."
    return Finding(
        "warning",
        "max_tokens leaves too little room",
        None if worst.is_exchange else worst.chain,
        worst.requests.worst,
        facts,
        advice if limits else "Recommend finds settings and max_tokens that fit together.",
    )


def single_exchanges(analysis: Analysis) -> Iterator[Finding]:
    for series in analysis.series:
        requests = series.requests
        if series.chain or not requests.too_large:
            continue
        name, seat = request_name(analysis, series, requests.worst), requests.seat
        why = ", such as one with a long tool result," if series.sender == "summarizer" else ""
        yield Finding(
            "error",
            "A single exchange does not fit, whatever the settings",
            None,
            0,
            units.sentence(
                f"{name}{why} has about {requests.peak:,} tokens, and there is room for "
                f"{max(0, seat.best_room):,}. This affects {len(requests.too_large):,} of "
                f"the {agent_title(series.sender).lower()}'s prompts"
            ),
            f"Give the “{seat.slot}” slot a model with a window of "
            f"{requests.peak + min(seat.answer_room, seat.reserve):,} tokens or more.",
            requests.peak,
        )
