"""The summarizer for other programs: messages in, condensed messages out."""

import copy
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from summarizer.chains.assumptions import ID_BYTES
from summarizer.chains.history import build_history, check_role
from summarizer.chains.messages import Json, Outline, outline_of
from summarizer.condensing.prompt import prompting
from summarizer.condensing.transcript import Transcript
from summarizer.engine.chain import LiveChain
from summarizer.engine.comparing import Limits
from summarizer.engine.guard import Guard
from summarizer.engine.passes import run_pass
from summarizer.engine.summaries import UnwrittenError
from summarizer.errors import InputError, SummaryError
from summarizer.flows.recordings import in_message
from summarizer.intake.chat.messages import ChatReader, to_openai
from summarizer.pentagi.settings import Settings, effective

logger = logging.getLogger("summarizer")


class WindowOverflowError(Exception):
    """The chain does not fit even after compaction. `messages` is the compacted chain."""

    def __init__(self, messages: list[dict[str, Any]], window: int) -> None:
        super().__init__(f"the chain does not fit a window of {window:,} tokens, even compacted")
        self.messages = messages


def _log(error: Exception) -> None:
    logger.warning("A summary failed, so its messages stay: %r", error)


def condense(
    messages: Sequence[Mapping[str, Any]],
    settings: Settings | None,
    summarize: Callable[[str], str],
    *,
    window: int | None = None,
    tool_bytes: int = 0,
    id_bytes: int = ID_BYTES,
    on_error: Callable[[Exception], None] = _log,
) -> list[dict[str, Any]]:
    """Repair the chain, run one pass of PentAGI's summarizer, then its window guard.

    `messages` are in PentAGI's or OpenAI's format. They are never changed, and the result is a
    copy in the same format. `settings=None` skips the pass and `window=None` skips the guard.

    `summarize` turns a prompt into a summary. If it raises or returns no text, `on_error` gets
    the exception and the chain is kept as PentAGI keeps it; `on_error` may raise to stop instead.

    Raises InputError for a malformed chain, and WindowOverflowError when the guard refuses it.
    """
    if id_bytes < 1 or tool_bytes < 0 or (window is not None and window < 1):
        raise InputError("window and id_bytes must be positive, and tool_bytes not negative")
    stored, outlines = _read(messages)
    history = build_history(outlines)
    transcript = Transcript(history, stored.__getitem__, id_bytes)
    chain = LiveChain(prompting(transcript, _reporting(summarize, on_error)), id_bytes)
    for section in history.sections:
        chain.open(section.header)
        for turn in section.turns:
            chain.append(turn)

    if settings is not None:
        run_pass(chain, Limits(effective(settings)))
    guard = Guard(window, tool_bytes) if window else None
    if guard and chain.size > guard.most_bytes:
        guard.compact(chain)

    result = stored[: history.has_system]
    for live in chain.sections:
        if human := transcript.human(live.header, chain.summaries):
            result.append(human)
        result += [
            message for turn in live.turns for message in transcript.turn(turn, chain.summaries)
        ]
    if any("content" in message or "tool_calls" in message for message in messages):
        originals = {id(ours): dict(theirs) for ours, theirs in zip(stored, messages, strict=True)}
        result = [originals.get(id(stored)) or to_openai(stored) for stored in result]
    result = copy.deepcopy(result)
    if window and guard and chain.size > guard.most_bytes:
        raise WindowOverflowError(result, window)
    return result


def _read(messages: Sequence[Mapping[str, Any]]) -> tuple[list[Json], list[Outline]]:
    reader = ChatReader()
    stored: list[Json] = []
    outlines: list[Outline] = []
    for position, raw in enumerate(messages):
        with in_message(position):
            stored.append(reader.read_one(dict(raw) if isinstance(raw, Mapping) else raw))
            outlines.append(outline_of(stored[-1], counted=False))
            check_role(outlines[-1].role, position)
    return stored, outlines


def _reporting(
    summarize: Callable[[str], str], on_error: Callable[[Exception], None]
) -> Callable[[str], str]:
    def checked(prompt: str) -> str:
        try:
            words = summarize(prompt)
            if not isinstance(words, str) or not words.strip():
                raise SummaryError("the summary is empty")
        except Exception as error:
            on_error(error)
            raise UnwrittenError from error
        return words

    return checked
