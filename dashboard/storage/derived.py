"""Look-backs: worked out from a chain's text once, and then kept."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from uuid import UUID

import msgspec
from django.db import DatabaseError, transaction

from dashboard.faults import BUSY, DELETED, fault_of, log_failure
from dashboard.models import Chain, DerivedValue, Flow
from dashboard.storage.database import upsert, waiting_at_most
from summarizer import limits
from summarizer.chains.history import History
from summarizer.chains.look_backs import needs_of
from summarizer.chains.needs import Needs

logger = logging.getLogger(__name__)

_TEXTS_AT_ONCE = 200
BRIEF_WAIT_MS = 100
_NEEDS = "needs 1"  # renamed when `needs_of` changes its answers
_QUICKLY_READ = limits.MB


class StoredNeeds(msgspec.Struct, array_like=True):
    revision: UUID
    turns: int
    needs: Needs


def try_writing(write: Callable[[], object], wait_ms: int = BRIEF_WAIT_MS) -> bool:
    """Make a write that could as well be made later, and return whether it was made.

    It fails no page and hardly makes one wait. A failure is logged, unless the database was only
    busy or the flow has been deleted.
    """
    try:
        with waiting_at_most(wait_ms), transaction.atomic():
            write()
    except DatabaseError as error:
        if fault_of(error) not in (BUSY, DELETED):
            log_failure(logger, "A result could not be stored", error)
        return False
    return True


def needs(
    flow: Flow, rows: Sequence[Chain], histories: Mapping[UUID, History], may_lag: float
) -> dict[int, StoredNeeds]:
    """By chain. A long one keeps what it had until it has grown by the share `may_lag`."""
    values = DerivedValue.objects.filter(chain__flow=flow, kind=_NEEDS).values_list(
        "chain", "value"
    )
    found = {pk: msgspec.msgpack.decode(value, type=StoredNeeds) for pk, value in values}
    new = []
    for row in rows:
        old, history = found.get(row.pk), histories[row.revision]
        turns = len(history.turns)
        is_near = old and row.size > _QUICKLY_READ and 0 <= turns - old.turns < may_lag * turns
        if not (is_near or (old and old.revision == row.revision)):
            found[row.pk] = StoredNeeds(row.revision, turns, _needs_in(row, history))
            value = msgspec.msgpack.encode(found[row.pk])
            new.append(DerivedValue(chain=row, kind=_NEEDS, digest=0, value=value))
    if new:
        try_writing(partial(upsert, new, "chain", "kind", "digest"))
    return found


def _needs_in(row: Chain, history: History) -> Needs:
    if row.log.needs is not None:
        return row.log.needs  # a stripped chain has no text to find them in
    bodies = row.messages.order_by("position").values_list("body").iterator(_TEXTS_AT_ONCE)
    messages = [json.loads(bytes(body)) for (body,) in bodies] if len(history.turns) > 1 else []
    # A follow may have rewritten the chain meanwhile, and then it has a new revision.
    return needs_of(history, messages) if messages and len(messages) >= history.length else Needs()
