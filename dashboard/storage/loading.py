"""Stored flows as a replay takes them. No text is read, and each revision is parsed once."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from cachetools import LRUCache
from django.utils import timezone

from dashboard import models
from dashboard.storage import derived, messages
from dashboard.storage.calibrations import calibrations, stamp_of
from summarizer.chains.history import History, build_history
from summarizer.chains.messages import Outline
from summarizer.chains.run_log import ModelName
from summarizer.flows.parsed import ChainSource, ParsedChain, ParsedFlow, build_chains

_CACHED_TURNS = 300_000  # about 250 MB


class _Loaded(NamedTuple):
    """Only a flow's newest state is kept, so a growing chain leaves no old histories behind."""

    flow: ParsedFlow
    state: tuple[object, ...]
    histories: Mapping[UUID, History]  # by the chain's revision
    until: datetime | None

    def weight(self) -> int:
        turns = sum(len(history.turns) + 10 for history in self.histories.values())
        return min(_CACHED_TURNS, 1 + turns + len(self.flow.log.exchanges))

    def is_current(self, state: tuple[object, ...]) -> bool:
        return self.state == state and (self.until is None or timezone.now() < self.until)


# By the flow's id and the tokenizer's digest.
_loaded: LRUCache[tuple[int, str], _Loaded] = LRUCache(_CACHED_TURNS, _Loaded.weight)
_lock = threading.Lock()


def load_flow(flow: models.Flow, tokenizer: models.Tokenizer | None = None) -> ParsedFlow:
    """The same object for as long as the flow is unchanged."""
    return load_flows([flow], tokenizer)[0]


def load_flows(
    flows: Iterable[models.Flow], tokenizer: models.Tokenizer | None = None
) -> list[ParsedFlow]:
    """In the same order, with a few queries for hundreds of flows."""
    rows = list(flows)
    batches = (rows[at : at + messages.BATCH] for at in range(0, len(rows), messages.BATCH))
    return [flow for batch in batches for flow in _load_batch(batch, tokenizer)]


def load_chains(flow: models.Flow, tokenizer: models.Tokenizer | None = None) -> list[ParsedChain]:
    return list(load_flow(flow, tokenizer).chains)


def forget(flow_id: int) -> None:
    """Drops all that memory holds of a flow."""
    with _lock:
        for key in [key for key in _loaded if key[0] == flow_id]:
            del _loaded[key]
    derived.forget()


def _load_batch(
    flows: Sequence[models.Flow], tokenizer: models.Tokenizer | None
) -> list[ParsedFlow]:
    counted_by = tokenizer.digest if tokenizer else ""
    stamps = _stamps(flows)
    states = {f.pk: (stamps[f.pk], f.name, f.window, f.guard) for f in flows}
    with _lock:
        known = {f.pk: entry for f in flows if (entry := _loaded.get((f.pk, counted_by)))}
    stale = [f for f in flows if f.pk not in known or not known[f.pk].is_current(states[f.pk])]
    chains = _chains(stale)
    histories = _histories(chains, known, tokenizer)
    parsed = [_parsed(f, chains[f.pk], histories, tokenizer is not None) for f in stale]
    found = calibrations([(f, p, stamps[f.pk]) for f, p in zip(stale, parsed, strict=True)])
    for flow, (calibration, until) in zip(parsed, found, strict=True):
        its = {row.revision: histories[row.revision] for row in chains[flow.id]}
        entry = _Loaded(replace(flow, calibration=calibration), states[flow.id], its, until)
        with _lock:
            known[flow.id] = _loaded[flow.id, counted_by] = entry
    return [known[flow.pk].flow for flow in flows]


def _stamps(flows: Sequence[models.Flow]) -> dict[int, str]:
    """The chains are asked too, since the flow's row may have been read before they changed."""
    rows = models.Chain.objects.filter(flow__in=flows).order_by("pk")
    chains = defaultdict(list)
    for flow_id, revision, agent in rows.values_list("flow", "revision", "agent"):
        chains[flow_id].append((revision.int, agent))
    return {
        f.pk: stamp_of(f.revision, f.provider, f.model, f.measured, chains[f.pk]) for f in flows
    }


def _chains(flows: Sequence[models.Flow]) -> dict[int, list[models.Chain]]:
    chains: dict[int, list[models.Chain]] = {flow.pk: [] for flow in flows}
    for row in models.Chain.objects.filter(flow__in=flows).order_by("pk"):
        chains[row.flow_id].append(row)
    return chains


def _parsed(
    flow: models.Flow,
    rows: Sequence[models.Chain],
    histories: Mapping[UUID, History],
    tokenized: bool,
) -> ParsedFlow:
    sources = [ChainSource(row, row.agent, histories[row.revision], row.pk) for row in rows]
    return ParsedFlow(
        flow.name,
        build_chains(sources, flow.measured, ModelName(flow.provider, flow.model)),
        flow.pk,
        flow.pentagi_id,
        flow.log,
        tokenized=tokenized,
        window=flow.window,
        guard=flow.guard,
    )


def _histories(
    chains: Mapping[int, Sequence[models.Chain]],
    known: Mapping[int, _Loaded],
    tokenizer: models.Tokenizer | None,
) -> dict[UUID, History]:
    found: dict[UUID, History] = {}
    for flow_id in chains.keys() & known.keys():
        found |= known[flow_id].histories
    missing = [row for rows in chains.values() for row in rows if row.revision not in found]
    for start in range(0, len(missing), messages.BATCH):
        batch = missing[start : start + messages.BATCH]
        outlines = _outlines(batch)
        for row in batch:
            its = derived.recounted(row.pk, outlines[row.pk][: row.length])
            tokens = derived.token_counts(row.pk, len(its), tokenizer) if tokenizer else None
            found[row.revision] = build_history(
                its, running=row.running, tokens=tokens, log=row.log
            )
    return found


def _outlines(rows: Sequence[models.Chain]) -> dict[int, list[Outline]]:
    stored = models.Message.objects.filter(chain__in=rows).order_by("chain", "position")
    outlines = defaultdict(list)
    for chain_id, outline in stored.values_list("chain", "outline"):
        outlines[chain_id].append(messages.read_outline(outline))
    return outlines
