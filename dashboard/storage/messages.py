"""Message rows, in both directions."""

import json
import uuid
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import msgspec

from dashboard import models
from dashboard.storage import plain_sql
from summarizer.chains.messages import Json, Outline, PackedMessage
from summarizer.intake.traces import blocks as requests

T = TypeVar("T")

BATCH = 500
_OUTLINE = msgspec.json.Decoder(Outline)


def in_batches(values: Sequence[T]) -> Iterator[list[T]]:
    """Each is short enough for one query."""
    return (list(values[start : start + BATCH]) for start in range(0, len(values), BATCH))


def digest_of(message: PackedMessage) -> int:
    return requests.digest_of(message.body)


def insert(chain: models.Chain, messages: Sequence[tuple[int, PackedMessage]]) -> None:
    for batch in in_batches(messages):
        rows = [
            models.Message(
                chain_id=chain.pk,
                position=position,
                role=message.outline.role,
                digest=digest_of(message),
                outline=msgspec.json.encode(message.outline),
                body=message.body,
            )
            for position, message in batch
        ]
        plain_sql.put(rows)


def add_to_totals(chain: models.Chain, messages: Iterable[PackedMessage]) -> None:
    for message in messages:
        count(chain, message.outline, 1)
    chain.revision = uuid.uuid4()


def count(chain: models.Chain, outline: Outline, sign: int) -> None:
    chain.length += sign
    chain.turns += sign * (outline.role == "ai")
    chain.humans += sign * (outline.role == "human")
    chain.size += sign * outline.size


def read_outline(stored: bytes | memoryview) -> Outline:
    return _OUTLINE.decode(stored)


def load_text(chain_id: int, position: int) -> Json:
    messages = models.Message.objects.values_list("body", flat=True)
    stored: Json = json.loads(bytes(messages.get(chain_id=chain_id, position=position)))
    return stored
