"""The one request that a verdict is about, and the sum that decides whether a request fits."""

from summarizer.analysis.analysis import Analysis
from summarizer.analysis.exchange_kinds import Request
from summarizer.analysis.verdict import Verdict


def deciding_request(analysis: Analysis, verdict: Verdict) -> Request | None:
    """Return the call after which PentAGI crashes, or that died, or else the tightest request."""
    calls = [series for series in analysis.series if series.chain and not series.is_exchange]
    for series in calls:
        chain = series.chain
        if chain and verdict.cause == "crash" and chain.crashes:
            return Request(series, chain.replay.underfilled_at or 0)
        if chain and verdict.cause in ("record", "error") and chain.chain.log.failure:
            return Request(series, len(series.requests) - 1)
    if not analysis.series:
        return None
    # A request within the estimate's error of its limit is not always the one with the least room.
    doubted = [series for series in analysis.series if series.requests.at_risk]
    worst = analysis.worst if analysis.worst in doubted or not doubted else doubted[0]
    return Request(worst, worst.requests.worst)


def the_sum(request: Request) -> str:
    """Add up a request's prompt and the room for its answer, and hold them against the window."""
    requests, place = request.series.requests, request.place
    serving, tokens = requests.serving, requests.tokens[place]
    if (window := serving.model.window) is None:
        return f"Its prompt has about {tokens:,} tokens."
    room = requests.room_at(place)
    answer = min(serving.answer_room, window - room)
    if room < window - answer:
        return (
            f"Its prompt has about {tokens:,} tokens. The window is {window:,}, but another limit "
            f"lets a prompt have at most {room:,}."
        )
    relation = "more than" if tokens > room else "within"
    return (
        f"It needs about {tokens + answer:,} tokens ({tokens:,} of prompt, and {answer:,} kept "
        f"free for the answer), which is {relation} the window of {window:,}."
    )


def why_settings_do_not_help(request: Request) -> str:
    """Explain a request that no summarizer setting makes smaller. Blank for any other."""
    series = request.series
    slot = series.requests.serving.slot
    cure = f"Only a larger window or a lower max_tokens for “{slot}” gives it more room."
    if series.chain is None:
        what = "PentAGI sends this request whatever the settings say"
        if series.sender == "summarizer":
            what = "PentAGI has each long tool result summarized before it enters a chain"
        return f"{what}, so the sliders do not change it. {cure}"
    if series.is_exchange:
        return ""
    least = series.chain.least_possible(request.place)
    if least.tokens < series.requests.tokens[request.place]:
        return ""
    return (
        "It holds only the system prompt, the request and the newest turn, which no setting "
        f"removes, so the sliders do not shrink it. {cure}"
    )
