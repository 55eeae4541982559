"""Stored chains as histories. No text is read, and each revision is parsed once."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from cachetools import LRUCache

from dashboard import models
from dashboard.storage import derived, messages
from summarizer.chains.history import History, build_history
from summarizer.chains.messages import Outline
from summarizer.chains.parsed import ChainSource, ParsedChain, ParsedFlow, build_chains
from summarizer.chains.run_log import ModelName

_CACHED_TURNS = 300_000  # about 250 MB
_histories: LRUCache[tuple[UUID, str], History] = LRUCache(
    _CACHED_TURNS, lambda history: len(history.turns) + 10
)
_lock = threading.Lock()


def load_flow(flow: models.Flow, tokenizer: models.Tokenizer | None = None) -> ParsedFlow:
    rows = list(flow.chains.order_by("pk"))
    histories = _load_histories(rows, tokenizer)
    sources = [ChainSource(row, row.agent, histories[row.pk], row.pk) for row in rows]
    return ParsedFlow(
        flow.name,
        build_chains(sources, flow.measured, ModelName(flow.provider, flow.model)),
        flow.pk,
        flow.pentagi_id,
        flow.log,
        tokenized=tokenizer is not None,
        window=flow.window,
        guard=flow.guard,
    )


def load_chains(flow: models.Flow, tokenizer: models.Tokenizer | None = None) -> list[ParsedChain]:
    return list(load_flow(flow, tokenizer).chains)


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
            tokens = derived.token_counts(row.pk, len(its), tokenizer) if tokenizer else None
            found[row.pk] = build_history(
                its, running=row.running, tokens=tokens, summaries=row.log.summaries
            )
            with _lock:
                _histories[row.revision, counted_by] = found[row.pk]
    return found


def _outlines(rows: Sequence[models.Chain]) -> dict[int, list[Outline]]:
    stored = models.Message.objects.filter(chain__in=rows).order_by("chain", "position")
    outlines = defaultdict(list)
    for chain_id, outline in stored.values_list("chain", "outline"):
        outlines[chain_id].append(messages.read_outline(outline))
    return outlines
