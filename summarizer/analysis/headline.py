"""Puts a verdict into words."""

from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.on_record import Recorded, open_questions, would_recur
from summarizer.analysis.requests import Requests
from summarizer.analysis.totals import Series
from summarizer.analysis.verdict import Verdict, with_whole_results
from summarizer.deployment.sources import DEFAULT
from summarizer.flows.parsed import agent_title
from summarizer.pentagi import releases

_CLOSE = "Too close to tell"


def brief(verdict: Verdict, analysis: Analysis) -> str:
    """Give the verdict in a few words, for a list of flows."""
    match verdict.state, verdict.cause:
        case _, "no calls":
            return "No calls yet"
        case _, "crash":
            return "PentAGI crashes"
        case _, "record":
            return "Fails as it did"
        case _, "error":
            return "Cause of an error unknown"
        case "unknown", cause:
            return "Window unknown" if cause == "window" else "Release unknown"
        case "close", _:
            return _CLOSE
        case "fails", cause:
            return _brief_misfits(with_whole_results(analysis) if cause == "what-if" else analysis)
    return "Fits so far" if verdict.so_far else "Fits"


def _brief_misfits(analysis: Analysis) -> str:
    counts = {"call": analysis.misfit_calls, "single exchange": analysis.misfit_exchanges}
    what = " and ".join(units.counted(count, noun) for noun, count in counts.items() if count)
    return f"{what} {'does' if analysis.misfits == 1 else 'do'} not fit"


def headline(verdict: Verdict, analysis: Analysis) -> str:
    """Give the verdict as a sentence that names its cause."""
    match verdict.cause:
        case "no calls":
            return "There are no model calls to replay yet."
        case "crash":
            rest = f" Also, {_misfits(analysis)}." if analysis.misfits else ""
            return _crash(analysis) + rest
        case "record":
            name = would_recur(analysis)[0].name
            return f"{name} would fail as it did: these values give it no more room."
        case "error":
            return _error_question(open_questions(analysis)[0])
        case "window":
            return _window_question(analysis)
        case "guard":
            return (
                "It depends on your release of PentAGI. "
                f"With the guard of {releases.FIRST_GUARDED.label}, "
                f"{_outcome(analysis)}; without it, {_outcome(analysis.unguarded)}."
            )
        case "what-if":
            most = units.size(analysis.scenario.typed.max_result_bytes or 0)
            return (
                f"If no tool result were over {most}, {_fitting(analysis, 'would fit')}. "
                f"As they are, {_outcome(with_whole_results(analysis))}."
            )
    if verdict.state == "close":
        return f"{_CLOSE}. By the estimate, {_close(analysis)}."
    if verdict.state == "fails":
        return units.sentence(_misfits(analysis))
    so_far = "so far, " if verdict.so_far else ""
    return units.sentence(f"{so_far}{_fitting(analysis)}; {_spare(analysis)}")


def request_name(analysis: Analysis, series: Series, index: int) -> str:
    if not series.chain:
        whose = f" in {analysis.flow_names[series.flow]}" if len(analysis.flows) > 1 else ""
        return f"a prompt to the {agent_title(series.sender).lower()}{whose}"
    name = analysis.name_of(series.chain)
    if series.is_exchange:
        return f"a summarizer prompt for {name}"
    return f"{series.chain.call_name(index)} of {name}"


def _outcome(analysis: Analysis) -> str:
    if analysis.surely_over:
        return misfit_counts(analysis)
    return (
        "it is too close to tell" if analysis.misfits or analysis.close_calls else "all calls fit"
    )


def _fitting(analysis: Analysis, verb: str = "") -> str:
    if analysis.calls > 1:
        return f"all {analysis.calls:,} calls {verb or 'fit'} {analysis.target}"
    return f"the one call {verb or 'fits'} {analysis.target}"


def _spare(analysis: Analysis) -> str:
    return f"the tightest has about {analysis.least_headroom:,} tokens to spare"


def _close(analysis: Analysis) -> str:
    if analysis.misfits:
        return _misfits(analysis)
    doubted = [series.requests for series in analysis.series if series.requests.at_risk]
    doubt = "the estimate may be off by more"
    if any(requests.serving.tokens_a_minute for requests in doubted):
        doubt += ", or max_tokens count against the tokens a minute"
    if any(requests.unproven for requests in doubted):
        return (
            f"{_fitting(analysis)}, but the server refused a request without stating its limit, "
            "and some calls are larger than any that it took"
        )
    if any(requests.missing for requests in doubted):
        doubt = "part of the history is missing"
    return f"{_fitting(analysis)}, but {_spare(analysis)}, and {doubt}"


def misfit_counts(analysis: Analysis) -> str:
    calls = analysis.misfit_calls or 0
    counts = [
        f"{count:,} of {total:,} {noun}s" if total > 1 else f"the one {noun}"
        for count, total, noun in (
            (calls, analysis.calls, "call"),
            (analysis.misfits - calls, analysis.single_exchanges, "single exchange"),
        )
        if count
    ]
    verb = "does" if analysis.misfits == 1 else "do"
    return f"{' and '.join(counts)} {verb} not fit {analysis.target}"


def _misfits(analysis: Analysis) -> str:
    worst = analysis.worst.requests
    how = why_not(worst, worst.worst)
    which = "that one" if analysis.misfits == 1 else "the worst"
    name = request_name(analysis, analysis.worst, worst.worst)
    return f"{misfit_counts(analysis)}; {which}, {name}, is {how}"


def why_not(requests: Requests, index: int) -> str:
    serving = requests.serving
    if index in requests.asking_too_much:
        return (
            f"refused for its max_tokens of {serving.max_tokens:,}, "
            f"which must be at most {serving.max_tokens_limit:,}"
        )
    if index in requests.cut:
        limit = max(0, int(requests.answer_limit_at(index)))
        tokens = requests.answers[index]
        return f"cut short: its answer has about {tokens:,} tokens, and gets {limit:,}"
    if (headroom := requests.headroom_at(index)) >= 0:
        return "refused by the guard"
    over = f"about {-headroom:,} tokens over"
    if requests.room_at(index) == serving.tokens_a_minute:
        return f"{over} the account's tokens a minute"
    if requests.room_at(index) == serving.input_limit:
        return f"{over} the limit of {serving.input_limit:,} on the input alone"
    if requests.room_at(index) + 1 == serving.refusals.refused_tokens:
        return "at least as large as a request that the server refused"
    if requests.room_at(index) <= 0 < serving.asked:
        return f"{over}, as max_tokens of {serving.asked:,} leaves no room"
    is_default = serving.asked and serving.sources.max_tokens == DEFAULT
    return over + (
        f", with PentAGI's default max_tokens of {serving.asked:,}" if is_default else ""
    )


def _crash(analysis: Analysis) -> str:
    first = next(result for result in analysis.chains if result.crashes)
    call = (first.replay.underfilled_at or 0) + 1
    release = first.release.label
    return f"PentAGI {release} crashes after call {call:,} of {analysis.name_of(first)}."


def _error_question(unread: Recorded) -> str:
    text = units.one_line(unread.failure.text, 300)
    return (
        f"Whether all calls fit is unknown. {unread.name} failed with an error that does not say "
        "whether it was about size" + (f": “{text}”" if text else ".")
    )


def _window_question(analysis: Analysis) -> str:
    if analysis.least_headroom is None:
        peak, models = f"{analysis.peak_tokens:,}", units.listed(analysis.missing_windows)
        return (
            f"The peak is about {peak} tokens; with no window{f' for {models}' if models else ''}, "
            "whether that fits is unknown."
        )
    missing = units.listed(analysis.missing_windows) or "some agents"
    return f"Whether all calls fit is unknown: there is no window for {missing}."
