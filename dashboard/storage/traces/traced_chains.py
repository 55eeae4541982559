"""Brings a traced flow's stored chains into line with its joined ones, writing what differs."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple, Self

import msgspec

from dashboard.models import Chain
from dashboard.storage import messages
from dashboard.storage.runs import is_traced
from dashboard.storage.traces import traced_texts
from summarizer.chains.messages import PackedMessage, digest_of
from summarizer.intake.traces.generations import unpack_message
from summarizer.intake.traces.joining import JoinedChain
from summarizer.record.observations import Texts

_COPIED = ("task_id", "tool_bytes", "lost_messages", "inherited", "started", "log")


class _Contents(NamedTuple):
    digests: list[int]  # of its messages
    facts: dict[str, Any]  # the values of _COPIED
    tools: int  # the digest of its schemas, or 0


class Change(NamedTuple):
    key: str
    agent: str
    contents: _Contents | None  # None for a chain that a late event has done away with
    fields: dict[str, Any]
    stale: list[int]  # positions
    fresh: list[tuple[int, PackedMessage]]


class StoredChains:
    """What one flow's traced chains hold. Only joining writes them, so this stays true."""

    def __init__(self, flow_id: int, contents: dict[str, _Contents]) -> None:
        self._flow_id = flow_id
        self._contents = contents  # by the chain's key

    @classmethod
    def read(cls, flow_id: int) -> Self:
        contents = {}
        for row in Chain.objects.filter(flow=flow_id):
            if is_traced(row.key):
                digests = row.messages.order_by("position").values_list("digest", flat=True)
                tools = digest_of(bytes(row.tools)) if row.tools else 0
                contents[row.key] = _Contents([*digests], _facts_of(row), tools)
        return cls(flow_id, contents)

    def changes_to(self, chains: Sequence[JoinedChain], made: Texts) -> list[Change]:
        """Work out what to write, with no lock. `made` has the messages that no event holds."""
        changes = []
        for chain in chains:
            contents = _Contents(chain.digests, _facts_of(chain), chain.tools)
            if contents != self._contents.get(chain.key):
                changes.append(self._change(chain, contents, made))
        for key in self._contents.keys() - {chain.key for chain in chains}:
            positions = [*range(len(self._contents[key].digests))]
            changes.append(Change(key, "", None, {}, positions, []))
        return changes

    def write(self, changes: Sequence[Change]) -> None:
        """Store the changes, inside a transaction that has locked the flow."""
        rows = Chain.objects.defer("packed_log", "tools")
        for change in changes:
            new = {"agent": change.agent, "running": True}
            row, _ = rows.get_or_create(new, flow_id=self._flow_id, key=change.key)
            for name, value in change.fields.items():
                setattr(row, name, value)
            self._move_texts(row, change)
            messages.write(row, change.stale, change.fresh)
            if change.contents:
                self._contents[change.key] = change.contents
            else:
                row.delete()
                del self._contents[change.key]

    def _change(self, chain: JoinedChain, contents: _Contents, made: Texts) -> Change:
        stored = self._contents.get(chain.key)
        old, new = stored.digests if stored else [], chain.digests
        differing = [at for at, (was, now) in enumerate(zip_longest(old, new)) if was != now]
        stale = [at for at in differing if at < len(old)]
        places = [at for at in differing if at < len(new)]
        texts = traced_texts.fetch(self._flow_id, (new[at] for at in places), made.copy())
        fresh = [(at, unpack_message(texts[new[at]])) for at in places]
        fields = dict(contents.facts)
        fields["packed_log"] = msgspec.json.encode(fields.pop("log"))
        if chain.tools != (stored.tools if stored else 0):
            schemas = traced_texts.fetch(self._flow_id, [chain.tools], made.copy())
            fields["tools"] = schemas.get(chain.tools, b"")
        return Change(chain.key, chain.caller, contents, fields, stale, fresh)

    def _move_texts(self, row: Chain, change: Change) -> None:
        """Put the messages that leave the chain aside, since a late event may bring them back."""
        aside: dict[int, Any] = {}
        for batch in messages.in_batches(change.stale):
            aside.update(row.messages.filter(position__in=batch).values_list("digest", "body"))
        digests = change.contents.digests if change.contents else []
        placed = dict.fromkeys(digests[at] for at, _ in change.fresh)
        traced_texts.put(self._flow_id, aside | placed)


def _facts_of(chain: Chain | JoinedChain) -> dict[str, Any]:
    return {name: getattr(chain, name) for name in _COPIED}
