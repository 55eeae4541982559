"""Writes summaries with any OpenAI-compatible endpoint."""

import re
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import tenacity

from summarizer import units
from summarizer.endpoints.http import Endpoint, Reply, UnreachableError
from summarizer.errors import RefusedError, SummaryError

_SYSTEM_PROMPT = (
    "You keep notes for an agent that does authorised security testing. "
    "You are exact, you are brief, and you record only what you are shown."
)
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504, 529)
_ABOUT_THE_PROMPT = (400, 413, 422)
_LONGEST_WAIT = 120
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)


class _BusyError(SummaryError):
    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class ChatClient:
    """Call it with a prompt to get a summary. Every failure is a SummaryError.

    `base_url` is what comes before /chat/completions. Time-outs, lost connections, 408, 429 and
    5xx answers are retried up to `retries` times, after the wait that Retry-After asks for.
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
    ) -> None:
        self._endpoint = Endpoint(base_url, api_key, timeout)
        self._request = {"model": model, "max_tokens": max_tokens, "stream": False}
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
        try:
            answer = self._endpoint.ask("/chat/completions", self._request | {"messages": messages})
        except UnreachableError as error:
            raise _BusyError(str(error)) from None
        if answer.status != 200:
            raise self._failure(answer)
        return self._summary(answer.body)

    def _failure(self, answer: Reply) -> SummaryError:
        message = f"The endpoint answered {answer.status}"
        match answer.body:
            case {"error": {"message": said}} | {"error": said} | {"message": said}:
                message += f": {self._endpoint.quote(said)}"
        if answer.status in _ABOUT_THE_PROMPT:
            return RefusedError(f"{message}.")
        if answer.status not in _WORTH_RETRYING:
            is_denied = answer.status in (401, 403)
            hint = "the API key" if is_denied else "the model's name and the address, often …/v1"
            return SummaryError(f"{message}. Check {hint}.")
        wait = _seconds(answer.retry_after)
        if wait and wait > _LONGEST_WAIT:
            return SummaryError(f"{message}. It asks for a wait of {wait:.0f} s; try again then.")
        return _BusyError(f"{message}.", wait)

    def _summary(self, body: Any) -> str:
        match body:
            case {"choices": [{"message": {"refusal": str(reason)}}, *_]} if reason:
                raise RefusedError(f"The model refused: {self._endpoint.quote(reason)}.")
            case {"choices": [{"finish_reason": "content_filter"}, *_]}:
                raise RefusedError("The model refused: its content filter stopped the answer.")
            case {"choices": [{"message": dict(said)} as choice, *_]}:
                content = said.get("content")
                if isinstance(content, str) and (words := _THINKING.sub("", content).strip()):
                    return words
                spent = choice.get("finish_reason") == "length"
                hint = " It spent max_tokens on thinking; raise that." if spent else ""
                raise RefusedError(f"The model's answer is empty.{hint}")
        raise SummaryError("The answer is no chat completion. Check the address, often …/v1.")


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.wait if isinstance(error, _BusyError) else None
    return min(30, 0.5 * 2.0**state.attempt_number) if asked is None else asked


def _seconds(retry_after: str) -> float | None:
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", retry_after):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(0, mktime_tz(date) - time.time()) if date and date[0] < 9999 else None
