"""The counted tokens of stored messages. Each is counted once, by a tokenizer or by a server.

A tokenizer counts whatever is missing when a flow is loaded. A server is contacted only when the
operator asks, so a job does its counting, and a flow that has grown since has no complete count.
"""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

import msgspec

from dashboard.models import Chain, DerivedValue, Message, Tokenizer
from dashboard.storage.messages import in_batches
from dashboard.storage.optional_writes import try_writing
from summarizer.chains.messages import digest_of
from summarizer.tokens.counting import ChainCounts, Count, Counter
from summarizer.tokens.tokenizer import TokenCounter


class NotCountedError(Exception):
    """The server has not counted all of a chain."""


class StoredCounts:
    """One chain's counts by one counter. They are kept by the digest of what was counted."""

    def __init__(self, chain: Chain, tokenizer: Tokenizer) -> None:
        self._chain, self._tokenizer = chain, tokenizer
        self._messages = Message.objects.filter(chain=chain)
        self._digests = dict(self._messages.values_list("position", "digest"))
        self._tools = bytes(chain.tools)
        rows = DerivedValue.objects.filter(chain=chain, kind=tokenizer.digest)
        self._known = {
            digest: _decoded(value) for digest, value in rows.values_list("digest", "value")
        }

    @property
    def missing(self) -> int:
        """How many messages and lists of schemas are still to be counted."""
        return len(self._missing_positions()) + self._lacks_schemas

    def count_missing(self, counter: Counter) -> Iterator[DerivedValue]:
        """Count them one by one, and yield a row to store for each."""
        for positions in in_batches(self._missing_positions()):
            rows = self._messages.filter(position__in=positions).values_list("digest", "body")
            for digest, body in rows:
                yield self._noted(digest, counter.count(json.loads(bytes(body))))
        if self._lacks_schemas:
            yield self._noted(digest_of(self._tools), Count(counter.count_schemas(self._tools)))

    def whole(self, length: int) -> ChainCounts:
        """Return a count for each position. It is 0 where a follow has just rewritten a message."""
        if self.missing and self._tokenizer.server:
            raise NotCountedError
        if self.missing:
            new = [*self.count_missing(_token_counter(self._tokenizer.digest))]
            try_writing(partial(store, new))
        digests = (self._digests.get(position, 0) for position in range(length))
        counts = [self._known.get(digest, Count(0)) for digest in digests]
        schemas = self._known.get(digest_of(self._tools), Count(0))
        return ChainCounts(self._tokenizer.counting, counts, len(self._tools), schemas.tokens)

    def _missing_positions(self) -> list[int]:
        positions = {digest: position for position, digest in self._digests.items()}
        return [position for digest, position in positions.items() if digest not in self._known]

    @property
    def _lacks_schemas(self) -> bool:
        return bool(self._tools) and digest_of(self._tools) not in self._known

    def _noted(self, digest: int, count: Count) -> DerivedValue:
        self._known[digest] = count
        value = msgspec.json.encode(count if count.reasoning else count.tokens)
        return DerivedValue(
            chain=self._chain, kind=self._tokenizer.digest, digest=digest, value=value
        )


def store(rows: Sequence[DerivedValue]) -> None:
    DerivedValue.objects.bulk_create(rows, ignore_conflicts=True)


def forget(tokenizer: Tokenizer) -> None:
    """Delete a tokenizer or a server's entry, with all that it has counted."""
    DerivedValue.objects.filter(kind=tokenizer.digest).delete()
    tokenizer.delete()


def _decoded(value: bytes | memoryview) -> Count:
    """Read a stored count. One with no reasoning is a bare number."""
    numbers = msgspec.json.decode(value)
    return Count(numbers) if isinstance(numbers, int) else Count(*numbers)


@lru_cache(maxsize=2)
def _token_counter(digest: str) -> TokenCounter:
    return TokenCounter(bytes(Tokenizer.objects.get(digest=digest).definition))
