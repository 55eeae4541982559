"""Stored flows as a replay takes them. No text is read, and each revision is parsed once."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from cachetools import LRUCache
from django.utils import timezone

from dashboard import models
from dashboard.storage import derived, messages
from dashboard.storage.calibrations import AGE, GROWTH, calibrations
from dashboard.storage.runs import fuller_chains
from dashboard.storage.stamps import stamp_of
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
    return [each.flow for batch in batches for each in _load_batch(batch, tokenizer)]


def load_chains(flow: models.Flow, tokenizer: models.Tokenizer | None = None) -> list[ParsedChain]:
    return list(load_flow(flow, tokenizer).chains)


def forget(flow_id: int) -> None:
    """Drops all that memory holds of a flow."""
    with _lock:
        for key in [key for key in _loaded if key[0] == flow_id]:
            del _loaded[key]


@contextmanager
def borrowed(flow: models.Flow) -> Iterator[tuple[ParsedFlow, bool]]:
    """With whether all is worked out for this revision. Unless it is live, it leaves no trace."""
    with _lock:
        stays = flow.is_live or (flow.pk, "") in _loaded
    (entry,) = _load_batch([flow], None)
    yield entry.flow, entry.until is None
    if not stays:
        with _lock:
            _loaded.pop((flow.pk, ""), None)


def _load_batch(flows: Sequence[models.Flow], tokenizer: models.Tokenizer | None) -> list[_Loaded]:
    counted_by = tokenizer.digest if tokenizer else ""
    stamps = _stamps(flows)
    states = {f.pk: (stamps[f.pk], f.name, f.window, f.guard) for f in flows}
    with _lock:
        known = {f.pk: entry for f in flows if (entry := _loaded.get((f.pk, counted_by)))}
    stale = [f for f in flows if f.pk not in known or not known[f.pk].is_current(states[f.pk])]
    chains = _chains(stale)
    histories = _histories(chains, known, tokenizer)
    needs = _needs(stale, chains, histories)
    parsed = [_parsed(f, chains[f.pk], histories, needs, tokenizer is not None) for f in stale]
    found = calibrations([(f, p, stamps[f.pk]) for f, p in zip(stale, parsed, strict=True)])
    for flow, (calibration, until) in zip(parsed, found, strict=True):
        if any(needs[row.pk].revision != row.revision for row in chains[flow.id]):
            until = until or timezone.now() + AGE
        its = {row.revision: histories[row.revision] for row in chains[flow.id]}
        entry = _Loaded(replace(flow, calibration=calibration), states[flow.id], its, until)
        with _lock:
            known[flow.id] = _loaded[flow.id, counted_by] = entry
    return [known[flow.pk] for flow in flows]


def _stamps(flows: Sequence[models.Flow]) -> dict[int, str]:
    """The chains are asked too, since the flow's row may have been read before they changed."""
    rows = models.Chain.objects.filter(flow__in=flows).order_by("pk")
    chains = defaultdict(list)
    for flow_id, revision, agent in rows.values_list("flow", "revision", "agent"):
        chains[flow_id].append((revision.int, agent))
    return {
        f.pk: stamp_of(f.revision, f.is_behind, f.provider, f.model, f.measured, chains[f.pk])
        for f in flows
    }


def _chains(flows: Sequence[models.Flow]) -> dict[int, list[models.Chain]]:
    chains: dict[int, list[models.Chain]] = {flow.pk: [] for flow in flows}
    for row in models.Chain.objects.filter(flow__in=flows).order_by("pk"):
        chains[row.flow_id].append(row)
    return {f.pk: fuller_chains(chains[f.pk]) if f.rows_log else chains[f.pk] for f in flows}


def _needs(
    flows: Sequence[models.Flow],
    chains: Mapping[int, Sequence[models.Chain]],
    histories: Mapping[UUID, History],
) -> dict[int, derived.StoredNeeds]:
    found: dict[int, derived.StoredNeeds] = {}
    now = timezone.now()
    for is_growing in (False, True):
        its = (f for f in flows if is_growing == (f.is_live and now - f.updated < AGE))
        for batch in messages.in_batches([row for flow in its for row in chains[flow.pk]]):
            found |= derived.needs(batch, histories, GROWTH * is_growing)
    return found


def _parsed(
    flow: models.Flow,
    rows: Sequence[models.Chain],
    histories: Mapping[UUID, History],
    needs: Mapping[int, derived.StoredNeeds],
    tokenized: bool,
) -> ParsedFlow:
    sources = [
        ChainSource(row, row.agent, histories[row.revision], needs[row.pk].needs, row.pk)
        for row in rows
    ]
    return ParsedFlow(
        flow.name,
        build_chains(sources, flow.measured, ModelName(flow.provider, flow.model)),
        flow.pk,
        flow.pentagi_id,
        flow.whole_log,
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
            its = outlines[row.pk][: row.length]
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
