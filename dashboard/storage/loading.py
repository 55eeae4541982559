"""Stored chains as histories. No text is read, and each revision is parsed once."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from cachetools import LRUCache

from dashboard import models
from dashboard.storage import messages, readings
from summarizer.analysis.scenario import Chain
from summarizer.assumptions import Assumptions
from summarizer.chains.history import History, build_history
from summarizer.chains.messages import Outline

_CACHED_TURNS = 300_000  # about 250 MB
_histories: LRUCache[tuple[UUID, str], History] = LRUCache(
    _CACHED_TURNS, lambda history: len(history.pairs) + 10
)
_lock = threading.Lock()


def load_chains(flow: models.Flow, tokenizer: models.Tokenizer | None = None) -> list[Chain]:
    rows = list(flow.chains.order_by("pk"))
    histories = _load_histories(rows, tokenizer)
    summary_bytes = flow.adopted_summary_bytes or flow.summary_bytes
    return [
        Chain(
            histories[row.pk],
            row.agent,
            str(row),
            row.pk,
            flow.pentagi_id,
            row.task_id,
            Assumptions(summary_bytes, flow.bytes_per_token, None, row.tool_bytes, flow.id_bytes),
            row.cut_prompts,
            row.lost_messages,
            row.inherited,
        )
        for row in rows
    ]


def _load_histories(
    rows: Sequence[models.Chain], tokenizer: models.Tokenizer | None
) -> dict[int, History]:
    counted_by = tokenizer.digest if tokenizer else ""
    with _lock:
        cached = {row.pk: _histories.get((row.revision, counted_by)) for row in rows}
    found = {pk: history for pk, history in cached.items() if history}
    missing = [row for row in rows if row.pk not in found]
    for start in range(0, len(missing), messages.BATCH):
        batch = missing[start : start + messages.BATCH]
        outlines = _outlines(batch)
        for row in batch:
            its = outlines[row.pk][: row.length]
            counts = readings.token_counts(row.pk, len(its), tokenizer) if tokenizer else None
            found[row.pk] = build_history(its, running=row.running, counts=counts)
            with _lock:
                _histories[row.revision, counted_by] = found[row.pk]
    return found


def _outlines(rows: Sequence[models.Chain]) -> dict[int, list[Outline]]:
    stored = models.Message.objects.filter(chain__in=rows).order_by("chain", "position")
    outlines = defaultdict(list)
    for chain_id, outline in stored.values_list("chain", "outline"):
        outlines[chain_id].append(messages.read_outline(outline))
    return outlines
