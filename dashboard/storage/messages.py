"""Message rows, in both directions. Imports, appends and traces all write through `write`."""

import json
import uuid
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TypeVar

import msgspec
from django.db import connection

from dashboard import models
from summarizer.chains.history import check_length
from summarizer.chains.messages import Json, Outline, PackedMessage, digest_of

T = TypeVar("T")

BATCH = 500
# Through the ORM, storing an import takes a third longer.
_INSERT = (
    "INSERT INTO dashboard_message (chain_id, position, role, digest, outline, body) "
    "VALUES (%s, %s, %s, %s, %s, %s)"
)
_OUTLINE = msgspec.json.Decoder(Outline)


def in_batches(values: Sequence[T]) -> Iterator[list[T]]:
    """Split values into lists that are short enough for one query."""
    return (list(values[start : start + BATCH]) for start in range(0, len(values), BATCH))


def differences(chain: models.Chain, digests: Sequence[int]) -> tuple[list[int], list[int]]:
    """Return the positions to remove and those to write, for the chain to hold these messages."""
    rows = chain.messages.order_by("position").values_list("digest", flat=True)
    pairs = enumerate(zip_longest(rows if chain.length else (), digests))
    differing = [at for at, (old, new) in pairs if old != new]
    stale = [at for at in differing if at < chain.length]
    return stale, [at for at in differing if at < len(digests)]


def write(
    chain: models.Chain, stale: Sequence[int], fresh: Sequence[tuple[int, PackedMessage]]
) -> None:
    """Replace messages, and save the chain with a new revision. Call it inside a transaction."""
    for positions in in_batches(stale):
        doomed = chain.messages.filter(position__in=positions)
        for outline in doomed.values_list("outline", flat=True):
            _count(chain, read_outline(outline), -1)
        doomed.delete()
    for _, message in fresh:
        _count(chain, message.outline, 1)
    check_length(chain.turns, chain.humans)
    encode = msgspec.json.encode
    rows = [
        (chain.pk, at, its.outline.role, digest_of(its.body), encode(its.outline), its.body)
        for at, its in fresh
    ]
    with connection.cursor() as cursor:
        cursor.executemany(_INSERT, rows)
    chain.revision = uuid.uuid4()
    chain.save()


def _count(chain: models.Chain, outline: Outline, sign: int) -> None:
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
