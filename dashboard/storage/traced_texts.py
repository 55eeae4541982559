"""Keeps each message of a traced flow once: in its chain if it stands in one, and else aside."""

from collections.abc import Collection, Iterable, Iterator

import msgspec
from msgspec import Struct, structs

from dashboard.models import Message, TracedFlow, TracedText
from dashboard.storage import plain_sql
from dashboard.storage.messages import in_batches
from summarizer.chains.observations import Block, Observation, Texts
from summarizer.intake.traces.blocks import digest_of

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


class TextStore:
    """For one transaction. `texts` has what came with the batch, and gains what is fetched."""

    def __init__(self, traced: TracedFlow, texts: Texts) -> None:
        self.traced = traced
        self.texts = texts
        self.named: set[int] = set()
        self.placed: set[int] = set()
        self.displaced: set[int] = set()

    def fetch(self, digests: Iterable[int]) -> None:
        if not (wanted := {digest for digest in digests if digest not in self.texts}):
            return
        aside = self.traced.texts.exclude(body=None)
        in_chains = Message.objects.filter(chain__flow=self.traced.pk)
        for rows in (aside, in_chains):
            for batch in in_batches([digest for digest in wanted if digest not in self.texts]):
                found = rows.filter(digest__in=batch).values_list("digest", "body")
                self.texts.update((digest, bytes(body or b"")) for digest, body in found)

    def displace(self, digest: int, body: bytes) -> None:
        """Called before a chain loses a message, since a late event may put it back."""
        self.texts[digest] = body
        self.displaced.add(digest)

    def save(self) -> None:
        changed = self.named.difference(self._known(self.named)) | self.placed | self.displaced
        rows = [
            TracedText(
                traced_id=self.traced.pk,
                digest=digest,
                body=None if digest in self.placed else self.texts[digest],
            )
            for digest in changed
        ]
        plain_sql.put(rows, "traced", "digest")

    def _known(self, digests: Collection[int]) -> Iterator[int]:
        for batch in in_batches(list(digests)):
            rows = plain_sql.values(TracedText, ["digest"], traced=self.traced.pk, digest=batch)
            yield from (digest for (digest,) in rows)
