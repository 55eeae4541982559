"""Sends the operator's server one synthetic request of a given size, and sees what it does."""

from contextlib import suppress
from random import Random

from dashboard.connectors.model_servers.api import DeclinedError, number_at
from dashboard.connectors.model_servers.discovery import ModelServer, discover
from summarizer.advice.server_trial import Observed, Outcome, ServerTrial
from summarizer.chains.messages import Json
from summarizer.condensing.answers import Complaint, complaint_in
from summarizer.errors import InputError
from summarizer.record.error_reading import read_failure
from summarizer.record.run_log import SHARED_CACHE, Failure

_SECONDS = 30 * 60  # a long prompt on a slow machine
# Each is one token in the usual vocabularies, and none can be less.
_WORDS = (" the", " of", " and", " to", " in", " is", " that", " for", " it", " with")
# These end any answer at once. A low max_tokens would too, but would make it another request.
_STOP_AT = (" ", "\n", "e", ".")


def try_on(server: ModelServer, trial: ServerTrial) -> Observed:
    """Send the request. Raises InputError if it fails for a cause other than its size."""
    model = server.model_for(trial.model)
    if model.is_forwarded or not server.key:  # a server of unknown kind has no key
        raise InputError(
            f"nothing was sent, because {server.title} may pass the request on to a provider, who "
            "would bill it. Give the address of the server that runs the model"
        )
    words, tokens = _size_for(server, model.name, trial.tokens)
    request: Json = {"model": model.name, "messages": _messages(words), "stop": _STOP_AT}
    if trial.max_tokens:
        request["max_tokens"] = trial.max_tokens
    reply = server.api.ask("/v1/chat/completions", request, _SECONDS)
    # The request has loaded the model, so a server that did not know its window now does.
    model = discover(server.api).model_for(trial.model)
    if complaint := complaint_in(reply):
        refusal = _refusal_in(complaint, server)
        window, said = refusal.window or model.window, server.api.quote(complaint.said)
        size = refusal.tokens or tokens
        return Observed("refused", size, server.key, window, model.guard_window, said=said)
    billed = number_at(reply.body, "usage", "prompt_tokens")
    if billed is None:
        raise InputError("the server did not say how many tokens it read, so it may have cut some")
    outcome: Outcome = "cut" if billed < tokens else "took"
    size = max(billed, tokens)
    return Observed(outcome, size, server.key, model.window, model.guard_window, billed)


def _size_for(server: ModelServer, model: str, tokens: int) -> tuple[int, int]:
    """Return how many words to send, and the fewest tokens that the request then has.

    Where the server cannot count, its chat template makes the request a few tokens larger.
    """
    if server.kind.count_prompt:
        with suppress(DeclinedError):
            one_word = {"model": model, "messages": _messages(1)}
            template = server.kind.count_prompt(server.api, one_word) - 1
            words = max(1, tokens - template)
            return words, words + template
    return tokens, tokens


def _messages(words: int) -> list[Json]:
    """Make new text each time, since some servers do not count what they find in their cache."""
    text = "".join(Random().choices(_WORDS, k=words - 1))
    return [{"role": "user", "content": f"a{text}"}]


def _refusal_in(complaint: Complaint, server: ModelServer) -> Failure:
    failure = read_failure(f"status code: {complaint.status}: {complaint.said}")
    answered = f"the server answered {complaint.status}: {server.api.quote(complaint.said)}"
    if not failure or failure.kind != "refused":
        raise InputError(f"{answered}. That does not tell whether the request fits")
    if failure.cause == SHARED_CACHE:
        raise InputError(f"{answered}. Other requests were sharing its window, so try again")
    return failure
