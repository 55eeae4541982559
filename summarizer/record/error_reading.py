"""Reads the error of a failed model call: whether it was about size, and which limit it states.

A known wording is tried first, and then the message's general sense. A message that tells neither
its size nor a harmless cause stays unread, and the verdict asks the operator about it.
"""

import re

from msgspec import structs

from summarizer import units
from summarizer.pentagi.releases import FIRST_GUARDED
from summarizer.record import error_wordings as says
from summarizer.record.run_log import GUARD, MAX_TOKENS, SHARED_CACHE, Failure

MOST_READ = 20_000  # characters of one quotation, which has up to six errors
MODEL_CALL_FAILED = "agent model call failed: "  # v2.2 puts this before an agent's errors
_MOST_KEPT = 500
_NO_ANSWER = "no content and tool calls in response: stop reason '"
_CUT = re.compile("length|max_?tokens|FinishReasonMaxTokens|model_context_window_exceeded", re.I)
_TOO_LARGE_STATUS = 413
_THROTTLED_STATUS = 429
_REFUSING_STATUSES = (400, 413, 422)


def read_failure(message: str) -> Failure | None:
    """Read one attempt's error. Return None for a call that the operator stopped."""
    text = message[:MOST_READ].strip()
    if text.endswith("context canceled") and says.STATUS.number_in(text) is None:
        return None
    failure = _read(text.removeprefix(MODEL_CALL_FAILED))
    if text.startswith(MODEL_CALL_FAILED) or failure.cause == GUARD:
        return structs.replace(failure, release=FIRST_GUARDED.key)
    return failure


def read_again(failure: Failure) -> Failure:
    """Read a stored error again, since the release that stored it may not have understood it."""
    if not (failure.is_unread and failure.text and (found := read_failure(failure.text))):
        return failure
    return structs.replace(found, count=failure.count, release=found.release or failure.release)


def is_cut(stop_reason: str) -> bool:
    return bool(_CUT.match(stop_reason))


def _read(text: str) -> Failure:
    if text.startswith(_NO_ANSWER) and is_cut(text.removeprefix(_NO_ANSWER)):
        return Failure("cut")
    if refusal := _by_wording(text):
        return refusal
    status = says.STATUS.number_in(text)
    if says.TOKEN_RATE.are_in(text) and not says.NOT_OF_A_PROMPT.are_in(text):
        tokens, limit = says.RATE_REQUESTED.number_in(text), says.RATE_LIMIT.number_in(text)
        # With one of these statuses it is no request to wait, but a refusal of that call.
        refused_with = status if status in _REFUSING_STATUSES else None
        return Failure("rate", tokens=tokens, limit=limit, status=refused_with)
    if refusal := _by_sense(text, status):
        return refusal
    kept = units.encodable(text[:_MOST_KEPT])
    return Failure("other", text=kept, cause=_harmless_cause(text, status), status=status)


def _by_wording(text: str) -> Failure | None:
    """Return the refusal, if the message states a limit in words that we know."""
    window, input_limit = says.WINDOW.number_in(text), says.INPUT_LIMIT.number_in(text)
    output_bound = says.OUTPUT_BOUND.number_in(text)
    output_limit = output_bound - 1 if output_bound else says.OUTPUT_LIMIT.number_in(text)
    if output_limit:
        refusal = _refusal(text, MAX_TOKENS)
        return structs.replace(refusal, window=window, output_limit=output_limit)
    if window or input_limit:
        refusal = _refusal(text, GUARD if says.GUARD.are_in(text) else "")
        return structs.replace(refusal, window=window, input_limit=input_limit)
    return None


def _by_sense(text: str, status: int | None) -> Failure | None:
    """Return the refusal, if the message says in any words that something was too large."""
    if status not in _REFUSING_STATUSES and _is_of_the_account_or_the_line(text):
        return None  # “token quota exceeded” and “context deadline exceeded” only sound like it
    if says.MAX_TOKENS_TOO_HIGH.are_in(text) and not says.NAMES_THE_PROMPT.are_in(text):
        return _refusal(text, MAX_TOKENS)
    if not (says.TOO_LARGE.are_in(text) or status == _TOO_LARGE_STATUS):
        return None
    if status == _THROTTLED_STATUS and not says.NAMES_THE_WINDOW.are_in(text):
        return Failure("rate")
    return structs.replace(
        _refusal(text, SHARED_CACHE if says.SHARED_CACHE.are_in(text) else ""),
        window=says.LIKELY_WINDOW.number_in(text),
        input_limit=says.LIKELY_INPUT_LIMIT.number_in(text),
    )


def _is_of_the_account_or_the_line(text: str) -> bool:
    sounds_harmless = says.QUOTA.are_in(text) or says.CONNECTION.are_in(text)
    return sounds_harmless and not says.NAMES_THE_WINDOW.are_in(text)


def _refusal(text: str, cause: str) -> Failure:
    """Return a refusal with what the message tells of the call and of the server."""
    tokens = says.PROMPT_TOKENS.number_in(text)
    return Failure(
        "refused",
        max_tokens=says.ASKED_MAX_TOKENS.number_in(text),
        tokens=tokens and tokens + (says.TOOL_TOKENS.number_in(text) or 0),
        server=next((key for key, signs in says.SERVERS.items() if signs.are_in(text)), ""),
        cause=cause,
    )


def _harmless_cause(text: str, status: int | None) -> str:
    """Name a cause that has nothing to do with size. Blank when the message shows none."""
    for cause, wordings in says.HARMLESS.items():
        if wordings.are_in(text):
            return cause
    if says.QUOTA.are_in(text):
        return "quota"
    if status in says.HARMLESS_STATUSES:
        return says.HARMLESS_STATUSES[status]
    # A server that has answered with a refusal was reached, whatever else its message mentions.
    is_cut_off = status not in _REFUSING_STATUSES and says.CONNECTION.are_in(text)
    return "connection" if is_cut_off else ""
