"""The request that puts a verdict to the test on a real server, and what its outcome corrects."""

from dataclasses import dataclass
from typing import Literal

from summarizer.analysis.analysis import Analysis
from summarizer.analysis.headline import request_name
from summarizer.analysis.totals import Totals
from summarizer.deployment.changes import UNKNOWN, Change
from summarizer.deployment.models import is_hosted
from summarizer.deployment.servers import SERVERS, Server
from summarizer.deployment.sources import SERVER

Outcome = Literal["took", "refused", "cut"]


@dataclass(frozen=True)
class ServerTrial:
    """The tightest request to one of the operator's own models, as it was judged."""

    request: str  # its name, for a sentence
    model: str
    server: str  # a key of SERVERS
    window: int
    tokens: int
    max_tokens: int | None
    answer_room: int


@dataclass(frozen=True)
class Observed:
    """What a server did with that request, and what it said of itself."""

    outcome: Outcome
    tokens: int  # of the prompt that was sent
    server: str  # a key of SERVERS
    window: int | None = None
    guard_window: int | None = None
    read_tokens: int | None = None  # fewer than `tokens`, if it cut the prompt
    said: str = ""  # its words, if it refused


def trial_of(analysis: Analysis) -> ServerTrial | None:
    """Describe the tightest request that goes to the operator's own server, if any does."""
    models = ((series, series.requests.serving.model) for series in analysis.series)
    own = [series for series, model in models if model.window and not is_hosted(model)]
    if not own:
        return None
    series = Totals(own, []).worst
    requests, serving = series.requests, series.requests.serving
    place = requests.worst
    sent = serving.sent_at(requests.estimate(requests.sizes[place]))
    return ServerTrial(
        request_name(analysis, series, place),
        serving.model.label,
        serving.server.key,
        serving.model.window or 0,
        requests.tokens[place],
        max(1, sent) if serving.max_tokens else None,
        serving.answer_room,
    )


def expected_outcome(trial: ServerTrial, tokens: int | None = None) -> Outcome:
    """Say what the judged server does with the request, or with one of `tokens` in its place."""
    return _outcome(SERVERS[trial.server], trial.window, tokens or trial.tokens, trial.max_tokens)


def _outcome(server: Server, window: int, tokens: int, max_tokens: int | None) -> Outcome:
    if not server.refuses:
        return "cut" if tokens > window else "took"
    if server.caps_max_tokens and (max_tokens or 0) > window:
        return "refused"
    return "refused" if tokens + _least_answer(server, max_tokens) > window else "took"


def _least_answer(server: Server, max_tokens: int | None) -> int:
    """Return the tokens that must be free beside a prompt for the server to take it."""
    return max_tokens if max_tokens and server.counts_max_tokens else 1


def corrections(trial: ServerTrial, observed: Observed) -> list[Change]:
    """Return the changes after which the judged model behaves as the server did."""
    server, window = _explanation(trial, observed)
    values: dict[str, object] = {}
    if server.key != trial.server:
        values["server"] = server.key
    if window != trial.window:
        values |= {"window": window or UNKNOWN, "guard": observed.guard_window or "false"}
    subject = f".{trial.model}" if trial.model else ""
    return [Change(kind + subject, str(value), SERVER) for kind, value in values.items()]


def _explanation(trial: ServerTrial, observed: Observed) -> tuple[Server, int | None]:
    """Find the kind of server and the window that account for the outcome.

    What the server said of itself comes first, then another version of it, and then the outcome
    alone. A refusal alone gives no window, only a size that is too large.
    """
    said, window = SERVERS[observed.server], observed.window or trial.window
    versions = (server for server in SERVERS.values() if server.name == said.name)
    for server in (said, *versions):
        if _outcome(server, window, observed.tokens, trial.max_tokens) == observed.outcome:
            return server, window
    if observed.outcome == "took":
        return said, observed.tokens + _least_answer(said, trial.max_tokens)
    return said, observed.read_tokens
