"""Each chain's look-backs, which are found in its text once and then kept."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from uuid import UUID

import msgspec
from django.utils import timezone

from dashboard.models import Chain, DerivedValue, Flow
from dashboard.storage.database import upsert
from dashboard.storage.optional_writes import try_writing
from dashboard.storage.stamps import KeptResult, stamp_of
from summarizer import limits
from summarizer.chains.history import History
from summarizer.chains.look_backs import needs_of
from summarizer.text.needs import Needs

_KIND = "needs"
_TEXTS_AT_ONCE = 200
_QUICKLY_READ = limits.MB


def needs_by_chain(
    flow: Flow, rows: Sequence[Chain], histories: Mapping[UUID, History]
) -> tuple[dict[int, Needs], datetime | None]:
    """Return each chain's look-backs and, if some are stale, until when they may stand in."""
    stored = dict(
        DerivedValue.objects.filter(chain__flow=flow, kind=_KIND).values_list("chain", "value")
    )
    found, deadlines, new = {}, [], []
    for row in rows:
        history, stamp = histories[row.revision], stamp_of(row.revision)
        turns = len(history.turns)
        if row.pk in stored:
            kept, packed = msgspec.msgpack.decode(
                stored[row.pk], type=tuple[KeptResult, msgspec.Raw]
            )
            may_lag = kept.stamp != stamp and flow.is_live and row.size > _QUICKLY_READ
            until = kept.stands_in_until(turns) if may_lag else None
            if until or kept.stamp == stamp:
                found[row.pk] = msgspec.msgpack.decode(packed, type=Needs)
                deadlines.append(until)
                continue
        found[row.pk] = _needs_in(row, history)
        value = msgspec.msgpack.encode((KeptResult(stamp, turns, timezone.now()), found[row.pk]))
        new.append(DerivedValue(chain=row, kind=_KIND, digest=0, value=value))
    if new:
        try_writing(partial(upsert, new, "chain", "kind", "digest"))
    return found, min(filter(None, deadlines), default=None)


def _needs_in(row: Chain, history: History) -> Needs:
    if row.log.needs is not None:
        return row.log.needs  # a stripped chain has no text to find them in
    bodies = row.messages.order_by("position").values_list("body").iterator(_TEXTS_AT_ONCE)
    messages = [json.loads(bytes(body)) for (body,) in bodies] if len(history.turns) > 1 else []
    # A follow may have rewritten the chain meanwhile, and then it has a new revision.
    return needs_of(history, messages) if messages and len(messages) >= history.length else Needs()
