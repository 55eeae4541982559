"""Reads the body of one call to Langfuse's ingestion route. A bad event spoils no other."""

from dataclasses import dataclass, field
from typing import Any

from summarizer import limits
from summarizer.errors import InputError
from summarizer.intake.chat.deep_json import parse_deep_json
from summarizer.intake.traces.blocks import RequestReader
from summarizer.intake.traces.observations import read_event
from summarizer.record.observations import Observation, Texts


@dataclass
class Batch:
    texts: Texts
    event_ids: list[str] = field(default_factory=list)  # of those that were read
    observations: list[Observation] = field(default_factory=list)
    faults: list[tuple[str, InputError]] = field(default_factory=list)  # with the event's id


def read_batch(text: str) -> Batch:
    reader = RequestReader()
    batch = Batch(reader.texts)
    for event in _events(text):
        given = event.get("id") if isinstance(event, dict) else None
        event_id = given if isinstance(given, str) else ""
        try:
            batch.observations += read_event(event, reader)
        except InputError as error:
            batch.faults.append((event_id, error))
        else:
            batch.event_ids += [event_id] if event_id else []
    return batch


def _events(text: str) -> list[Any]:
    match parse_deep_json(text):
        case {"batch": list(events)}:
            limits.EVENTS.check(len(events))
            return events
    raise InputError("the body must be a JSON object with a list of events under “batch”")
