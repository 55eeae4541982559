"""Keeps each message of a traced flow once: in its chain if it stands in one, and else aside."""

from collections.abc import Iterable, Mapping, Set

import msgspec
from msgspec import Struct, structs

from dashboard.models import Message, TracedText
from dashboard.storage.database import upsert
from dashboard.storage.messages import in_batches
from summarizer.chains.messages import digest_of
from summarizer.chains.observations import Block, Observation, Texts

_RUN = 16


class FoldedObservation(Struct, frozen=True, array_like=True):
    """Requests begin alike, so their blocks are kept like texts, in runs that they share."""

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
    """Adds those that `texts` lacks."""
    wanted = set(digests)
    aside = TracedText.objects.filter(traced=flow_id).exclude(body=None)
    for rows in (aside, Message.objects.filter(chain__flow=flow_id)):
        for batch in in_batches([*wanted.difference(texts)]):
            found = rows.filter(digest__in=batch).values_list("digest", "body")
            texts.update((digest, bytes(body or b"")) for digest, body in found)
    return texts


def add_new(flow_id: int, digests: Set[int], texts: Texts) -> None:
    rows = TracedText.objects.filter(traced=flow_id).values_list("digest", flat=True)
    known = (each for batch in in_batches([*digests]) for each in rows.filter(digest__in=batch))
    put(flow_id, {digest: texts[digest] for digest in digests - {*known}})


def put(flow_id: int, bodies: Mapping[int, bytes | None]) -> None:
    """None is for one that stands in a chain."""
    rows = [TracedText(traced_id=flow_id, digest=key, body=body) for key, body in bodies.items()]
    upsert(rows, "traced", "digest")
