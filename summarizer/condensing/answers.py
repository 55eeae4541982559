"""Reads what an OpenAI-compatible server answered: a summary, or why there is none."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from summarizer.condensing.http import Reply
from summarizer.errors import RefusedError, SummaryError

_OUT_OF_ROOM = ("length", "model_length")  # the second is Mistral's, for a full window
_PROVIDER_FAILED = 502


class CutShortError(SummaryError):
    """The answer ends where its room did. `words` is as far as it got."""

    def __init__(self, words: str) -> None:
        super().__init__("The model's answer was cut short by max_tokens or by its window.")
        self.words = words


class Complaint(NamedTuple):
    """An error, in the server's words."""

    status: int
    said: str = ""
    code: str = ""

    @property
    def is_about_credit(self) -> bool:
        # OpenAI tells of an empty account with a 429, which otherwise passes.
        return self.status == 402 or self.code == "insufficient_quota"

    @property
    def is_about_moderation(self) -> bool:
        return self.status == 403 and bool(re.search("moderation|flagged", self.said, re.I))

    @property
    def wants_max_completion_tokens(self) -> bool:
        # vLLM also names that field, but to say that the value is too large.
        return self.status == 400 and "use 'max_completion_tokens'" in self.said.lower()


def complaint_in(reply: Reply) -> Complaint | None:
    """Find the error in a reply, if there is one.

    A status of 200 is no proof: OpenRouter sends it before a provider fails, and puts the real
    status in the body.
    """
    match reply.body:
        case {"error": error} | [{"error": error}] if error:
            return _complaint(reply.status, error)
        case {"choices": [{"error": error}, *_]} if error:
            return _complaint(_PROVIDER_FAILED, error)
        case {"choices": [{"finish_reason": "error"}, *_]}:
            return Complaint(_PROVIDER_FAILED, "the model failed in the middle of its answer")
        case {"message": error} | {"detail": error} if reply.status != 200:
            return _complaint(reply.status, error)
    return None if reply.status == 200 else Complaint(reply.status)


def _complaint(status: int, error: Any) -> Complaint:
    if not isinstance(error, dict):
        return Complaint(status, str(error))
    said, code = str(error.get("message") or error), str(error.get("code"))
    match error.get("metadata"):
        case {"reasons": [*reasons]}:
            said += f" (flagged for {', '.join(map(str, reasons))})"
        case {"raw": raw} if raw:
            said += f" ({raw})"
    is_hidden = status in (200, _PROVIDER_FAILED) and re.fullmatch("[45][0-9][0-9]", code)
    return Complaint(int(code) if is_hidden else status, said, code)


def summary_in(body: Any, quote: Callable[[str], str]) -> str:
    match body:
        case {"choices": [{"message": {"refusal": str(reason)}}, *_]} if reason:
            raise RefusedError(f"The model refused: {quote(reason)}.")
        case {"choices": [{"finish_reason": "content_filter"}, *_]}:
            raise RefusedError("The model refused: its content filter stopped the answer.")
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            thought_apart = bool(message.get("reasoning_content") or message.get("reasoning"))
            words = _after_thinking(_text_of(message.get("content")), thought_apart).strip()
            is_cut = choice.get("finish_reason") in _OUT_OF_ROOM
            if not words:
                hint = " It spent max_tokens on thinking; raise that." if is_cut else ""
                raise RefusedError(f"The model's answer is empty.{hint}")
            if is_cut:
                raise CutShortError(words)
            return words
    raise SummaryError("The answer is no chat completion. Check the address, often …/v1.")


def _text_of(content: Any) -> str:
    """Return a message's text.

    Mistral's reasoning models give chunks, of which some are thinking.
    """
    match content:
        case str(text) | {"type": "text", "text": str(text)}:
            return text
        case list(chunks):
            return "".join(map(_text_of, chunks))
    return ""


def _after_thinking(text: str, thought_apart: bool) -> str:
    before, closed, after = text.partition("</think>")
    if before.lstrip().startswith("<think>"):
        return after
    # Some chat templates open the tag in the prompt. In any other case, a summary is quoting it.
    return after if closed and "<think>" not in before and not thought_apart else text
