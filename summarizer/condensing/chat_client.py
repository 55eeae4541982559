"""Writes summaries with any OpenAI-compatible endpoint."""

import re
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz

import tenacity

from summarizer import units
from summarizer.condensing.answers import Complaint, complaint_in, summary_in
from summarizer.condensing.http import Endpoint, UnreachableError
from summarizer.errors import RefusedError, SummaryError

_SYSTEM_PROMPT = (
    "You keep notes for an agent that does authorised security testing. "
    "You are exact, you are brief, and you record only what you are shown."
)
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504, *range(520, 530))
_ABOUT_THE_PROMPT = (400, 413, 422)
_LONGEST_WAIT = 120


class _BusyError(SummaryError):
    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class ChatClient:
    """Call it with a prompt to get a summary. Every failure is a SummaryError.

    `base_url` is what comes before /chat/completions. Time-outs, lost connections, 408, 429 and
    5xx answers are retried up to `retries` times, after the wait that Retry-After asks for.
    An answer that was cut short by its length is a failure too. `while_waiting` is called a few
    times a second during a request, and may raise to give it up.
    """

    def __init__(
        self,
        base_url: str,
        model: str,
        *,
        api_key: str = "",
        max_tokens: int = 2048,
        timeout: float = 300,
        retries: int = 3,
        sleep: Callable[[float], None] = time.sleep,
        while_waiting: Callable[[], None] = lambda: None,
    ) -> None:
        self._endpoint = Endpoint(base_url, api_key, timeout)
        self._model, self._max_tokens, self._while_waiting = model, max_tokens, while_waiting
        # Ollama ignores the newer name, so that goes only to a server that asks for it.
        self._limit_name = "max_tokens"
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_BusyError),
            stop=tenacity.stop_after_attempt(retries + 1),
            wait=_wait,
            sleep=sleep,
            reraise=True,
        )

    def __call__(self, prompt: str) -> str:
        return self._retrying(self._ask, units.encodable(prompt))

    def _ask(self, prompt: str) -> str:
        messages = [
            {"role": "system", "content": _SYSTEM_PROMPT},
            {"role": "user", "content": prompt},
        ]
        limit = {self._limit_name: self._max_tokens}
        request = {"model": self._model, "messages": messages, "stream": False, **limit}
        try:
            reply = self._endpoint.ask("/chat/completions", request, self._while_waiting)
        except UnreachableError as error:
            raise _BusyError(str(error)) from None
        complaint = complaint_in(reply)
        if not complaint:
            return summary_in(reply.body, self._endpoint.quote)
        if complaint.wants_max_completion_tokens and "max_tokens" in limit:
            self._limit_name = "max_completion_tokens"
            return self._ask(prompt)
        raise self._failure(complaint, _seconds(reply.retry_after))

    def _failure(self, complaint: Complaint, wait: float | None) -> SummaryError:
        message = f"The endpoint answered {complaint.status}"
        if complaint.said:
            message += f": {self._endpoint.quote(complaint.said)}"
        if complaint.is_about_credit:
            return SummaryError(f"{message}. Add credit to the account.")
        if complaint.is_about_moderation:
            return RefusedError(f"{message}. Its moderation stopped the prompt.")
        if complaint.status in _ABOUT_THE_PROMPT:
            return RefusedError(f"{message}.")
        if complaint.status not in _WORTH_RETRYING:
            is_denied = complaint.status in (401, 403)
            hint = "the API key" if is_denied else "the model's name and the address, often …/v1"
            return SummaryError(f"{message}. Check {hint}.")
        if wait and wait > _LONGEST_WAIT:
            return SummaryError(f"{message}. It asks for a wait of {wait:.0f} s; try again then.")
        return _BusyError(f"{message}.", wait)


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.wait if isinstance(error, _BusyError) else None
    return min(30, 0.5 * 2.0**state.attempt_number) if asked is None else asked


def _seconds(retry_after: str) -> float | None:
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", retry_after):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(0, mktime_tz(date) - time.time()) if date and date[0] < 9999 else None
