"""Loads stored flows as a replay takes them. No text is read, and a revision is parsed once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.utils import timezone

from dashboard import models
from dashboard.storage import messages
from dashboard.storage.calibrations import calibration_of
from dashboard.storage.look_backs import needs_by_chain
from dashboard.storage.runs import fuller_chains
from dashboard.storage.token_counts import NotCountedError, StoredCounts
from summarizer.caching import Cache
from summarizer.chains.history import History, build_history
from summarizer.chains.messages import Outline
from summarizer.flows.parsed import ChainSource, ParsedFlow, build_chains
from summarizer.record.run_log import ModelName
from summarizer.tokens.counting import counted_history

_CACHED_TURNS = 300_000  # about 250 MB


class _Loaded(NamedTuple):
    """A flow in memory. Only its newest state is kept, so a growing chain leaves nothing behind."""

    flow: ParsedFlow
    state: tuple[object, ...]
    histories: Mapping[UUID, History]  # by the chain's revision
    until: datetime | None  # set while some of it is of an earlier state

    def weight(self) -> int:
        turns = sum(len(history.turns) + 10 for history in self.histories.values())
        return min(_CACHED_TURNS, 1 + turns + len(self.flow.log.exchanges))


# By the flow's id and the tokenizer's digest.
_loaded = Cache[tuple[int, str], _Loaded](_CACHED_TURNS, _Loaded.weight)


def load_flow(flow: models.Flow, tokenizer: models.Tokenizer | None = None) -> ParsedFlow:
    """Return the same object for as long as the flow is unchanged.

    Where `tokenizer` is a server that has not counted all of the flow, its tokens are estimated.
    """
    try:
        return _load(flow, tokenizer).flow
    except NotCountedError:
        return _load(flow, None).flow


def forget(flow_id: int) -> None:
    """Drop all that memory holds of a flow."""
    _loaded.drop(lambda key: key[0] == flow_id)


@contextmanager
def borrowed(flow: models.Flow) -> Iterator[tuple[ParsedFlow, bool]]:
    """Lend a flow, and tell whether none of its results is stale.

    Afterwards it leaves memory again, unless it is live or was there before.
    """
    stays = flow.is_live or _loaded.get((flow.pk, ""))
    entry = _load(flow, None)
    yield entry.flow, entry.until is None
    if not stays:
        _loaded.drop(lambda key: key == (flow.pk, ""))


def _load(flow: models.Flow, tokenizer: models.Tokenizer | None) -> _Loaded:
    key, now = (flow.pk, tokenizer.digest if tokenizer else ""), timezone.now()
    old, state = _loaded.get(key), (flow.revision, flow.name)
    if old and old.state == state and (old.until is None or now < old.until):
        return old
    rows = [*flow.chains.order_by("pk")]
    rows = fuller_chains(rows) if flow.rows_log else rows
    histories = _histories(rows, old.histories if old else {}, tokenizer)
    needs, needs_until = needs_by_chain(flow, rows, histories)
    sources = [
        ChainSource(row, row.agent, histories[row.revision], needs[row.pk], row.pk) for row in rows
    ]
    parsed = ParsedFlow(
        flow.name,
        build_chains(sources, flow.measured, ModelName(flow.provider, flow.model)),
        flow.pk,
        flow.pentagi_id,
        flow.whole_log,
        counting=tokenizer.counting if tokenizer else None,
        window=flow.window,
        guard=flow.guard,
    )
    calibration, calibration_until = calibration_of(flow, parsed)
    until = min(filter(None, (needs_until, calibration_until)), default=None)
    parsed = replace(parsed, calibration=calibration)
    return _loaded.put(key, _Loaded(parsed, state, histories, until))


def _histories(
    rows: Sequence[models.Chain], known: Mapping[UUID, History], tokenizer: models.Tokenizer | None
) -> dict[UUID, History]:
    found = {row.revision: known[row.revision] for row in rows if row.revision in known}
    for batch in messages.in_batches([row for row in rows if row.revision not in found]):
        stored = models.Message.objects.filter(chain__in=batch).order_by("chain", "position")
        outlines = defaultdict(list)
        for chain_id, outline in stored.values_list("chain", "outline"):
            outlines[chain_id].append(messages.read_outline(outline))
        for row in batch:
            found[row.revision] = _history(row, outlines[row.pk][: row.length], tokenizer)
    return found


def _history(
    row: models.Chain, outlines: Sequence[Outline], tokenizer: models.Tokenizer | None
) -> History:
    if not tokenizer:
        return build_history(outlines, running=row.running, log=row.log)
    counts = StoredCounts(row, tokenizer).whole(len(outlines))
    return counted_history(outlines, counts, running=row.running, log=row.log)
