"""Message rows, in both directions."""

import hashlib
import json
import uuid
from collections.abc import Iterable, Sequence

import msgspec

from dashboard import models
from summarizer.chains.messages import Json, Outline, PackedMessage

BATCH = 500
_OUTLINE = msgspec.json.Decoder(Outline)


def digest_of(message: PackedMessage) -> int:
    return int.from_bytes(hashlib.blake2b(message.body, digest_size=8).digest(), signed=True)


def insert(chain: models.Chain, messages: Sequence[tuple[int, PackedMessage]]) -> None:
    for start in range(0, len(messages), BATCH):
        models.Message.objects.bulk_create(
            models.Message(
                chain_id=chain.pk,
                position=position,
                role=message.outline.role,
                digest=digest_of(message),
                outline=msgspec.json.encode(message.outline),
                body=message.body,
            )
            for position, message in messages[start : start + BATCH]
        )


def add_to_totals(chain: models.Chain, messages: Iterable[PackedMessage]) -> None:
    for message in messages:
        chain.length += 1
        chain.turns += message.outline.role == "ai"
        chain.humans += message.outline.role == "human"
        chain.size += message.outline.size
    chain.revision = uuid.uuid4()


def read_outline(stored: bytes | memoryview) -> Outline:
    return _OUTLINE.decode(stored)


def load_text(chain_id: int, position: int) -> Json:
    messages = models.Message.objects.values_list("body", flat=True)
    stored: Json = json.loads(bytes(messages.get(chain_id=chain_id, position=position)))
    return stored
