"""Turns the engine's headers and turns back into messages."""

import base64
import secrets
import string
from collections.abc import Callable, Sequence

from summarizer.chains.history import NO_ARGUMENTS, UNHANDLED, Header, History, Turn
from summarizer.chains.messages import (
    MARKER,
    SUMMARY_ARGUMENTS,
    SUMMARY_TOOL,
    Json,
    call_part,
    message,
    objects_at,
    parts_of,
    result_message,
    text_part,
)
from summarizer.engine.summaries import Summary, human_sources

_SIGNATURE = base64.b64encode(b"skip_thought_signature_validator").decode()
_ID_ALPHABET = string.ascii_letters + string.digits  # Mistral takes nothing else


class Transcript:
    """A message that needs no change is returned as the very object that `load` gave."""

    def __init__(self, history: History, load: Callable[[int], Json], id_bytes: int) -> None:
        self.history, self.load, self.id_bytes = history, load, id_bytes

    def human(self, header: Header, summaries: Sequence[Summary]) -> Json | None:
        recorded = [self.load(at) for at in human_sources(header, self.history, summaries)]
        parts = [part.stored for stored in recorded for part in parts_of(stored)]
        if header.made_by is not None:
            return message("human", [text_part(summaries[header.made_by].text.words or ""), *parts])
        if len(recorded) > 1:
            return message("human", parts)
        return recorded[0] if recorded else None

    def turn(self, turn: Turn, summaries: Sequence[Summary]) -> list[Json]:
        if turn.made_by is None:
            return self._repaired(turn)
        words = summaries[turn.made_by].text.words or ""
        if turn.kind == "completion":
            return [message("ai", [text_part(MARKER + words)])]
        call_id = "".join(secrets.choice(_ID_ALPHABET) for _ in range(self.id_bytes))
        call = call_part(call_id, SUMMARY_TOOL, SUMMARY_ARGUMENTS)
        if turn.signed:
            call["tool_call"]["reasoning"] = {"signature": _SIGNATURE}
        carried = [] if turn.carried is None else [self._carried_part(turn, summaries)]
        return [message("ai", [*carried, call]), result_message(call_id, SUMMARY_TOOL, words)]

    def _carried_part(self, turn: Turn, summaries: Sequence[Summary]) -> Json:
        while turn.made_by is not None:
            turn = next(
                replaced
                for replaced in summaries[turn.made_by].turns
                if replaced.carried is not None
            )
        parts = parts_of(self.load(turn.positions[0]))
        return next(part.stored for part in parts if part.kind == "text" and part.reasoning)

    def _repaired(self, turn: Turn) -> list[Json]:
        ai, *results = map(self.load, turn.positions)
        kept = [part.stored for part in parts_of(ai)]
        if turn.missing_calls or len(kept) < len(objects_at(ai, "parts")):
            added = [call_part(*result, NO_ARGUMENTS, "") for result in turn.missing_calls]
            ai = ai | {"parts": kept + added}
        fillers = [result_message(*call, UNHANDLED) for call in turn.missing_results]
        return [ai, *results, *fillers]
