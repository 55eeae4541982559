"""The body of one call to Langfuse's ingestion route. No event can spoil it for the others."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from summarizer import limits
from summarizer.chains.messages import compact
from summarizer.chains.observations import Observation, Texts
from summarizer.errors import InputError
from summarizer.formats.observations import read_event
from summarizer.formats.requests import RequestReader
from summarizer.formats.streams import parse_json

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[][{}]', re.DOTALL)


@dataclass
class Batch:
    texts: Texts
    event_ids: list[str] = field(default_factory=list)
    observations: list[Observation] = field(default_factory=list)
    faults: list[InputError] = field(default_factory=list)


def read_batch(text: str) -> Batch:
    reader = RequestReader()
    batch = Batch(reader.texts)
    for event in _events(text):
        match event:
            case {"id": str(event_id)}:
                batch.event_ids.append(event_id)
        try:
            batch.observations += read_event(event, reader)
        except InputError as error:
            batch.faults.append(error)
    return batch


def _events(text: str) -> list[Any]:
    try:
        body = parse_json(text)
    except limits.LimitError:
        body = parse_json("".join(_flattened(text)))
    match body:
        case {"batch": list(events)}:
            limits.EVENTS.check(len(events))
            return events
    raise InputError("the body must be a JSON object with a list of events under “batch”")


def _flattened(text: str) -> Iterator[str]:
    """Turns what is nested too deeply into text.

    PentAGI parses any tool result that is JSON, so a scanned site decides how deep an event is.
    """
    depth = start = 0
    for count, found in enumerate(_STRING_OR_BRACKET.finditer(text)):
        limits.RECORD_VALUES.check(count)
        depth += found[0] in "[{"
        if depth == limits.NESTING.most and found[0] in "[]{}":
            piece = text[start : found.start() if found[0] in "[{" else found.end()]
            start += len(piece)
            yield piece if found[0] in "[{" else compact(piece)
        depth -= found[0] in "]}"
    yield text[start:]
