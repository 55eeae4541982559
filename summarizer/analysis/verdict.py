"""Whether the server would take every request, in one headline. It never falsely reassures."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.totals import Series, Totals
from summarizer.chains.parsed import agent_title

Tone = Literal["good", "unsure", "bad", "unknown"]


class Verdict(NamedTuple):
    tone: Tone
    brief: str  # for a list of flows
    headline: str


def verdict_of(analysis: Analysis) -> Verdict:
    if not analysis.series:
        return Verdict("unknown", "No calls yet", "There are no model calls to replay yet.")
    if analysis.crashes:
        rest = f" Also, {_misfits(analysis)}" if analysis.misfits else ""
        return Verdict("bad", "PentAGI crashes", crash(analysis) + rest)
    if analysis.misfits:
        return _failing(analysis)
    if analysis.unjudged:
        return Verdict("unknown", "Window unknown", _unjudged(analysis))
    return _fitting(analysis)


def _failing(analysis: Analysis) -> Verdict:
    headline = _misfits(analysis)
    if _rests_on_the_guard(analysis) and analysis.on_release("v2.1").fits:
        headline += " On PentAGI v2.1.0, which has no guard, all would fit."
    if analysis.surely_over:
        verb = "does" if analysis.misfits == 1 else "do"
        return Verdict("bad", f"{analysis.misfits:,} {verb} not fit", units.sentence(headline))
    return Verdict("unsure", "Too close to tell", f"Too close to tell. By the estimate, {headline}")


def _misfits(analysis: Analysis) -> str:
    calls = sum(len(each.requests.misfits) for each in analysis.series if not each.is_exchange)
    counts = [
        f"{count:,} of {total:,} {noun}s" if total > 1 else f"the one {noun}"
        for count, total, noun in (
            (calls, analysis.calls, "call"),
            (analysis.misfits - calls, analysis.single_exchanges, "single exchange"),
        )
        if count
    ]
    worst = analysis.worst.requests
    headroom = worst.headroom_at(worst.worst)
    how = f"about {-headroom:,} tokens over" if headroom < 0 else "refused by the guard"
    if headroom < 0 and worst.room_at(worst.worst) <= 0 < worst.seat.asked:
        how += f", as max_tokens of {worst.seat.asked:,} leaves no room"
    verb, which = ("does", "that one") if analysis.misfits == 1 else ("do", "the worst")
    return (
        f"{' and '.join(counts)} {verb} not fit {analysis.target}; "
        f"{which}, {request_name(analysis, analysis.worst, worst.worst)}, is {how}."
    )


def request_name(analysis: Analysis, series: Series, index: int) -> str:
    if not series.chain:
        whose = f" in {analysis.flow_names[series.flow]}" if len(analysis.flows) > 1 else ""
        return f"a prompt to the {agent_title(series.sender).lower()}{whose}"
    name = analysis.name_of(series.chain)
    if series.is_exchange:
        return f"a summarizer prompt for {name}"
    return f"{series.chain.call_name(index)} of {name}"


def crash(analysis: Analysis) -> str:
    first = next(each for each in analysis.chains if each.replay.underfilled_at is not None)
    call = (first.replay.underfilled_at or 0) + 1
    return f"PentAGI v2.0.0 and earlier crash after call {call:,} of {analysis.name_of(first)}."


def _unjudged(analysis: Analysis) -> str:
    if analysis.least_headroom is None:
        peak = f"{analysis.peak_tokens:,}"
        return f"The peak is about {peak} tokens; with no window, whether that fits is unknown."
    missing = units.listed(analysis.missing_windows) or "some agents"
    return f"Whether all calls fit is unknown: there is no window for {missing}. The others fit."


def _fitting(analysis: Analysis) -> Verdict:
    subject = f"all {analysis.calls:,} calls fit" if analysis.calls > 1 else "the one call fits"
    fit, spare = (
        f"{subject} {analysis.target}",
        f"about {analysis.least_headroom:,} tokens to spare",
    )
    conditions = "; and ".join(_conditions(analysis))
    if analysis.close_calls:
        headline = (
            f"Too close to tell. By the estimate, {fit}, but the tightest has {spare}, and the "
            f"estimate may be {units.percent(analysis.error)} off."
        )
        more = f" They also fit only {conditions}." if conditions else ""
        return Verdict("unsure", "Too close to tell", headline + more)
    if conditions:
        return Verdict(
            "unsure", "Fits, on conditions", units.sentence(f"{fit}, but only {conditions}")
        )
    return Verdict("good", "Fits", units.sentence(f"{fit}; the tightest has {spare}"))


def _conditions(analysis: Analysis) -> Iterator[str]:
    if doubtful := refused_at_default_max_tokens(analysis):
        tightest = Totals(doubtful, [])
        default = tightest.worst.requests.seat.max_tokens
        yield (
            f"if max_tokens is at most about {tightest.safe_max_tokens:,}, where PentAGI's "
            f"default is {default:,}"
        )
    if _rests_on_the_guard(analysis) and (unguarded := analysis.on_release("v2.1").misfits):
        yield f"on a PentAGI newer than v2.1.0: with no guard, {unguarded:,} would not"
    elif analysis.scenario.pentagi is None and needs_v2_1(analysis):
        yield "on PentAGI v2.1.0 or newer, as earlier releases crash with these settings"
    if most := analysis.scenario.typed.max_result_bytes:
        yield f"if no tool result is over {units.size(most)}"
    if any(each.chain.gaps for each in analysis.chains):
        yield "as far as the history is there, since part of it is missing"


def refused_at_default_max_tokens(totals: Totals) -> list[Series]:
    """Where max_tokens is unknown, and the default would make a call too large."""
    return [
        each
        for each in totals.series
        if each.requests.seat.max_tokens_source == "assumed"
        and len(each.requests.with_default_max_tokens.misfits) > len(each.requests.misfits)
    ]


def needs_v2_1(analysis: Analysis) -> bool:
    """Earlier releases have no guard, which could have kept the chain from that state."""
    is_compacted = any(each.replay.compacted for each in analysis.chains)
    chains = analysis.on_release("v2.1").chains if is_compacted else analysis.chains
    return any(each.replay.underfilled_at is not None for each in chains)


def _rests_on_the_guard(analysis: Analysis) -> bool:
    def acts(series: Series) -> bool:
        requests = series.requests
        lowers = requests.peak_estimate > requests.seat.lowers_from
        return bool(lowers or requests.refused or (series.chain and series.chain.replay.compacted))

    return analysis.scenario.pentagi is None and any(map(acts, analysis.series))
