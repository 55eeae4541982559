"""Brings a traced flow's chains up to date with its observations."""

import uuid
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec import structs

from dashboard.models import Chain, Flow, TracedChain
from dashboard.storage import messages, packed_logs, plain_sql
from dashboard.storage.runs import is_traced
from dashboard.storage.traced_texts import TextStore, read_folded
from summarizer.chains.observations import UNKNOWN_TIME, Observation
from summarizer.chains.run_log import Exchange, FlowLog
from summarizer.intake.rows.row import SINGLE_EXCHANGES
from summarizer.intake.traces.generations import unpack_message
from summarizer.intake.traces.joining import ChainEnd, JoinedChain
from summarizer.intake.traces.observations import lane_of
from summarizer.intake.traces.sorting import OPEN_CHAINS, JoinedFlow
from summarizer.intake.traces.tally import Tally

_LATEST = f"ORDER BY at DESC, chain_id DESC LIMIT {OPEN_CHAINS}"
_JOINED_FIELDS = (
    *("revision", "length", "turns", "humans", "size", "task_id", "tool_bytes"),
    *("lost_messages", "inherited", "started", "packed_log"),
)
_GROWING = ("bills", "summaries", "system_sizes")
_TALLY = msgspec.msgpack.Decoder(Tally)
_END = msgspec.msgpack.Decoder(ChainEnd)


class Change(NamedTuple):
    old: Observation | None
    new: Observation


def advance(
    flow: Flow, store: TextStore, changes: Sequence[Change], known: Mapping[str, Observation]
) -> bool:
    """Reads only the ends of chains. False, with nothing written, if an event came out of turn."""
    if store.traced.tally is None:
        return False
    joined = JoinedFlow(known, store.texts, _TALLY.decode(store.traced.tally))
    ids: dict[JoinedChain, int] = {}
    for lane in {lane_of(change.new) for change in changes} - {""}:
        ends = plain_sql.values(TracedChain, ["chain", "end"], _LATEST, traced=flow.pk, caller=lane)
        for chain_id, end in reversed(ends):
            ids[joined.pick_up(_END.decode(end))] = chain_id
    before = joined.tally.log
    earlier = {change.new.id: change.old for change in changes}
    for seen in joined.in_order(change.new for change in changes):
        if not joined.is_in_turn(seen, earlier[seen.id]):
            return False
        joined.take(seen)
    if joined.ended_early() or not _extend_log(flow, joined, earlier, before):
        return False
    changed = [chain for chain in joined.chains if chain.is_changed]
    for chain in changed:
        (row,) = (
            plain_sql.find(Chain, id=ids[chain]) if chain in ids else [_new_chain(flow, chain.end)]
        )
        row.packed_log = packed_logs.extended(row.packed_log, chain.log, *_GROWING)
        _write_chain(row, chain, chain.overwritten, store)
    _finish(flow, joined, store)
    return True


def rejoin(flow: Flow, store: TextStore) -> None:
    """Joins all the observations anew, as if they were a file."""
    rows = store.traced.observations.order_by("pk").values_list("packed", flat=True)
    folded = list(map(read_folded, rows))
    store.fetch(digest for each in folded for digest in each.runs)
    known = {each.rest.id: each.unfolded(store.texts) for each in folded}
    joined = JoinedFlow(known, store.texts)
    joined.take_all(known.values())
    stored = {row.key: row for row in flow.chains.all() if is_traced(row.key)}
    for chain in joined.chains:
        row = stored.pop(chain.end.key, None) or _new_chain(flow, chain.end)
        row.log = chain.log
        _write_chain(row, chain, dict(row.messages.values_list("position", "digest")), store)
    for row in stored.values():
        _remove(row, list(range(row.length)), store)
        row.delete()
    flow.log = joined.log
    joined.newly_placed()
    _finish(flow, joined, store)


def _extend_log(
    flow: Flow, joined: JoinedFlow, earlier: Mapping[str, Observation | None], before: FlowLog
) -> bool:
    """False when an entry that is to be amended cannot be found."""
    added: list[Exchange] = []
    amendments = [
        (each, structs.replace(each, condensed_a_chain=True)) for each in joined.newly_placed()
    ]
    for call in joined.exchanges:
        if (old := earlier[call.id]) and old.caller in SINGLE_EXCHANGES:
            amendments.append((joined.exchange(old), joined.exchange(call)))
        else:
            added.append(joined.exchange(call))
    now = joined.tally.log
    if not added and not amendments and now == before:
        return True
    addition = structs.replace(now, exchanges=tuple(added))
    packed: bytes | None = packed_logs.extended(flow.packed_log, addition, "exchanges")
    for amendment in amendments:
        packed = packed and packed_logs.amended(packed, *amendment)
    flow.packed_log = packed or flow.packed_log
    return packed is not None


def _new_chain(flow: Flow, end: ChainEnd) -> Chain:
    return Chain.objects.create(flow=flow, key=end.key, agent=end.caller, running=True)


def _write_chain(
    row: Chain, chain: JoinedChain, stored: Mapping[int, int], store: TextStore
) -> None:
    """`stored` has the digests at the positions that may have to change."""
    end = chain.end
    _remove(row, [at for at, digest in stored.items() if chain.written.get(at) != digest], store)
    fresh = {at: digest for at, digest in chain.written.items() if stored.get(at) != digest}
    store.fetch(fresh.values())
    store.placed.update(fresh.values())
    added = [(at, unpack_message(store.texts[digest])) for at, digest in fresh.items()]
    messages.insert(row, added)
    messages.add_to_totals(row, (message for _, message in added))
    row.task_id, row.tool_bytes = end.task_id, end.tool_bytes
    row.lost_messages, row.inherited = end.lost_messages, end.inherited
    row.started = None if end.started == UNKNOWN_TIME else end.started
    plain_sql.update(row, *_JOINED_FIELDS)
    held = TracedChain(
        chain_id=row.pk,
        traced_id=store.traced.pk,
        caller=end.caller,
        at=end.at,
        system=end.system.key if end.system else None,
        end=msgspec.msgpack.encode(end),
    )
    plain_sql.put([held], "chain")


def _remove(row: Chain, positions: list[int], store: TextStore) -> None:
    for batch in messages.in_batches(positions):
        doomed = row.messages.filter(position__in=batch)
        for digest, outline, body in doomed.values_list("digest", "outline", "body"):
            store.displace(digest, bytes(body))
            messages.count(row, messages.read_outline(outline), -1)
        doomed.delete()


def _finish(flow: Flow, joined: JoinedFlow, store: TextStore) -> None:
    tally = joined.tally
    store.traced.tally = msgspec.msgpack.encode(tally)
    plain_sql.update(store.traced, "tally")
    has_log = "packed_log" not in flow.get_deferred_fields()
    if has_log or any(chain.is_changed for chain in joined.chains):
        model, measured = tally.model, tally.measured
        flow.provider, flow.model = model.provider, model.name
        flow.summary_bytes, flow.id_bytes = measured.summary_bytes, measured.id_bytes
        flow.revision = uuid.uuid4()
        told = ("provider", "model", "summary_bytes", "id_bytes", *["packed_log"] * has_log)
        plain_sql.update(flow, "revision", "updated", *told)
