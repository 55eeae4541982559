"""Facts and token counts: worked out from a message's text on first use, and then kept."""

import json
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

import msgspec
from cachetools import LRUCache
from django.db import DatabaseError, transaction

from dashboard.models import DerivedValue, Message, Tokenizer
from dashboard.storage.database import waiting_at_most
from summarizer import limits
from summarizer.analysis.facts import facts_in_message
from summarizer.chains.history import History
from summarizer.chains.messages import METHOD, Json, Outline, outline_of
from summarizer.flows.parsed import ParsedChain
from summarizer.tokens.tokenizer import TokenCounter

_TEXTS_AT_ONCE = 200
_WAIT_MS = 100


class _Facts(NamedTuple):
    history: weakref.ref[History]  # a new object at each revision
    facts: list[list[str]]

    def weight(self) -> int:
        """Roughly in bytes."""
        return 100 * (len(self.facts) + sum(map(len, self.facts)))


_facts: LRUCache[int, _Facts] = LRUCache(100 * limits.MB, _Facts.weight)
_lock = threading.Lock()


def facts(chain: ParsedChain) -> list[list[str]]:
    with _lock:
        kept = _facts.get(chain.id)
    if kept and kept.history() is chain.history:
        return kept.facts
    read = _derived(chain.id, chain.history.length, "facts", facts_in_message)
    found = [each or [] for each in read]
    with _lock, suppress(ValueError):  # too large for the cache
        _facts[chain.id] = _Facts(weakref.ref(chain.history), found)
    return found


def forget() -> None:
    """Facts are quotes from a flow's text. Those of other flows come back from their table."""
    with _lock:
        _facts.clear()


def try_writing(write: Callable[[], object]) -> None:
    """For writes that only save time later. They neither fail a page nor make it wait."""
    with suppress(DatabaseError), waiting_at_most(_WAIT_MS), transaction.atomic():
        write()


def recounted(chain_id: int, outlines: Sequence[Outline]) -> list[Outline]:
    """Those that an earlier release made are made again, once."""
    found = list(outlines)
    outdated = [at for at, outline in enumerate(outlines) if outline.method != METHOD]
    for start in range(0, len(outdated), _TEXTS_AT_ONCE):
        positions = outdated[start : start + _TEXTS_AT_ONCE]
        batch = Message.objects.filter(chain_id=chain_id, position__in=positions)
        changed = []
        for pk, position, body in batch.values_list("pk", "position", "body"):
            found[position] = outline_of(json.loads(bytes(body)))
            changed.append(Message(pk=pk, outline=msgspec.json.encode(found[position])))
        try_writing(partial(Message.objects.bulk_update, changed, ["outline"]))
    return found


def token_counts(chain_id: int, length: int, tokenizer: Tokenizer) -> list[int]:
    def count(stored: Json) -> list[int]:  # a list, as format 1 stored it
        return [_counter(tokenizer.digest).count(stored)]

    return [each[0] if each else 0 for each in _derived(chain_id, length, tokenizer.digest, count)]


@lru_cache(maxsize=2)
def _counter(digest: str) -> TokenCounter:
    return TokenCounter(bytes(Tokenizer.objects.get(digest=digest).definition))


def _derived(chain_id: int, length: int, kind: str, read: Callable[[Json], Any]) -> list[Any]:
    """One for each position. None where a follow has rewritten the message meanwhile."""
    rows = Message.objects.filter(chain_id=chain_id)
    digests = dict(rows.values_list("position", "digest"))
    stored = DerivedValue.objects.filter(chain_id=chain_id, kind=kind).values_list(
        "digest", "value"
    )
    known = {digest: msgspec.json.decode(value) for digest, value in stored}
    pending = list({digest: at for at, digest in digests.items() if digest not in known}.values())
    new = []
    for start in range(0, len(pending), _TEXTS_AT_ONCE):
        batch = rows.filter(position__in=pending[start : start + _TEXTS_AT_ONCE])
        for digest, body in batch.values_list("digest", "body"):
            known[digest] = read(json.loads(bytes(body)))
            value = msgspec.json.encode(known[digest])
            new.append(DerivedValue(chain_id=chain_id, kind=kind, digest=digest, value=value))
    if new:
        try_writing(partial(DerivedValue.objects.bulk_create, new, ignore_conflicts=True))
    return [known.get(digests.get(position, 0)) for position in range(length)]
