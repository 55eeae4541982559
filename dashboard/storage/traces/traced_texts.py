"""Keeps each message of a traced flow once: in its chain if it stands in one, and else aside."""

from collections.abc import Iterable, Mapping, Set

import msgspec
from django.db import connection
from msgspec import Struct, structs

from dashboard.models import Message, TracedText
from dashboard.storage.messages import in_batches
from summarizer.chains.messages import digest_of
from summarizer.record.observations import Block, Observation, Texts

_RUN = 16
# Each batch of a stream runs these, and the ORM would take longer to build them than they take.
_KNOWN = "SELECT digest FROM dashboard_tracedtext WHERE traced_id = %s AND digest IN ({})"
_PUT = (
    "INSERT INTO dashboard_tracedtext (traced_id, digest, body) VALUES (%s, %s, %s)"
    " ON CONFLICT (traced_id, digest) DO UPDATE SET body = excluded.body"
)


class FoldedObservation(Struct, frozen=True, array_like=True):
    """An observation as it is stored. Requests begin alike, so they share runs of blocks."""

    runs: tuple[int, ...]
    rest: Observation

    @classmethod
    def of(cls, seen: Observation, texts: Texts) -> "FoldedObservation":
        whole = len(seen.request) // _RUN * _RUN
        runs = [
            msgspec.msgpack.encode(seen.request[at : at + _RUN]) for at in range(0, whole, _RUN)
        ]
        digests = tuple(map(digest_of, runs))
        texts.update(zip(digests, runs, strict=True))
        return cls(digests, structs.replace(seen, request=seen.request[whole:]))

    def unfolded(self, texts: Texts) -> Observation:
        blocks = [block for digest in self.runs for block in _BLOCKS.decode(texts[digest])]
        return structs.replace(self.rest, request=(*blocks, *self.rest.request))


_BLOCKS = msgspec.msgpack.Decoder(list[Block])
read_folded = msgspec.msgpack.Decoder(FoldedObservation).decode


def fetch(flow_id: int, digests: Iterable[int], texts: Texts) -> Texts:
    """Load into `texts` the messages with these digests that it lacks."""
    wanted = set(digests)
    aside = TracedText.objects.filter(traced=flow_id).exclude(body=None)
    for rows in (aside, Message.objects.filter(chain__flow=flow_id)):
        for batch in in_batches([*wanted.difference(texts)]):
            found = rows.filter(digest__in=batch).values_list("digest", "body")
            texts.update((digest, bytes(body or b"")) for digest, body in found)
    return texts


def add_new(flow_id: int, digests: Set[int], texts: Texts) -> None:
    """Store those of the messages that the flow does not have yet."""
    new = set(digests)
    with connection.cursor() as cursor:
        for batch in in_batches([*digests]):
            cursor.execute(_KNOWN.format(", ".join(["%s"] * len(batch))), [flow_id, *batch])
            new -= {digest for (digest,) in cursor.fetchall()}
    put(flow_id, {digest: texts[digest] for digest in new})


def put(flow_id: int, bodies: Mapping[int, bytes | None]) -> None:
    """Store messages by their digests. The body is None for one that stands in a chain."""
    if bodies:
        with connection.cursor() as cursor:
            cursor.executemany(_PUT, [(flow_id, digest, body) for digest, body in bodies.items()])
