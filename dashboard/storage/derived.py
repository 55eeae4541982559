"""Facts and token counts: worked out from a message's text on first use, and then kept."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
from cachetools import LRUCache, cached
from django.db import IntegrityError, transaction

from dashboard.models import DerivedValue, Message, Tokenizer
from summarizer import limits
from summarizer.analysis.facts import facts_in_message
from summarizer.chains.messages import Json
from summarizer.chains.parsed import ParsedChain
from summarizer.tokens.tokenizer import TokenCounter

_TEXTS_AT_ONCE = 200


# A history is a new object at each revision, so it is the key. The weight is roughly bytes.
@cached(
    LRUCache(100 * limits.MB, lambda found: 100 * (len(found) + sum(map(len, found)))),
    key=lambda chain: chain.history,
    lock=threading.Lock(),
)
def facts(chain: ParsedChain) -> list[list[str]]:
    found = _derived(chain.id, chain.history.length, "facts", facts_in_message)
    return [each or [] for each in found]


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
    unread = list({digest: at for at, digest in digests.items() if digest not in known}.values())
    new = []
    for start in range(0, len(unread), _TEXTS_AT_ONCE):
        batch = rows.filter(position__in=unread[start : start + _TEXTS_AT_ONCE])
        for digest, body in batch.values_list("digest", "body"):
            known[digest] = read(json.loads(bytes(body)))
            value = msgspec.json.encode(known[digest])
            new.append(DerivedValue(chain_id=chain_id, kind=kind, digest=digest, value=value))
    if new:
        with suppress(IntegrityError), transaction.atomic():  # the flow may have been deleted
            DerivedValue.objects.bulk_create(new, ignore_conflicts=True)
    return [known.get(digests.get(position, 0)) for position in range(length)]
