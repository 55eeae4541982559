"""Reads what PentAGI's tables other than msgchains tell of its flows. Bad cells are passed over."""

from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import msgspec

from summarizer import limits
from summarizer.chains.messages import Json
from summarizer.intake.rows.originals import Originals
from summarizer.intake.rows.row import id_in, moment_of, text_in
from summarizer.intake.rows.wordings import Quote, in_report, in_tool_error
from summarizer.pentagi import releases
from summarizer.pentagi.catalogue import SLOTS, Prices
from summarizer.record.run_log import Provider, Slot

_OF_A_RUN = ("model_provider_name", "model_provider_type", "trace_id", "created_at", "deleted_at")
# All that is read of each.
TABLES = {
    "flows": ("id", "title", "status", "user_id", *_OF_A_RUN),
    "assistants": ("id", "flow_id", "msgchain_id", *_OF_A_RUN),
    "providers": ("user_id", "type", "name", "config", "created_at", "updated_at", "deleted_at"),
    "toolcalls": ("flow_id", "task_id", "status", "name", "result", "updated_at"),
    "msglogs": ("flow_id", "task_id", "type", "message", "created_at"),
    "assistantlogs": ("flow_id", "assistant_id", "type", "message", "created_at"),
    "goose_db_version": ("id", "version_id", "is_applied"),
}
_LONGEST_VERSION = 14  # a date with a time. Others have only the date.


class Run(NamedTuple):
    """A row of flows or of assistants."""

    title: str = ""
    status: str = ""
    user_id: int | None = None
    provider_name: str = ""
    provider_type: str = ""
    trace_id: str = ""
    created: datetime | None = None
    is_deleted: bool = False


class FailedCall(NamedTuple):
    quote: Quote
    task_id: int | None
    ended: datetime | None


class Report(NamedTuple):
    """A failed call of an agent that has no parent, as v2.2 tells it to the user."""

    quote: Quote
    task_id: int | None
    assistant_id: int | None
    written: datetime | None


class _ProviderRow(NamedTuple):
    user_id: int | None
    type: str
    slots: tuple[Slot, ...]
    created: datetime | None
    updated: datetime | None
    deleted: datetime | None


class _Price(msgspec.Struct):
    input: float = 0
    output: float = 0
    cache_read: float | None = None
    cache_write: float | None = None


class _Options(msgspec.Struct):
    model: str | None = None
    max_tokens: int | None = None
    price: _Price | None = None


class OtherTables:
    """The other tables of one schema."""

    def __init__(self) -> None:
        self.flows: dict[int | None, Run] = {}
        self.assistants: dict[int | None, dict[int | None, Run]] = defaultdict(dict)  # by row too
        self.failed_calls: dict[int | None, list[FailedCall]] = defaultdict(list)
        self.reports: dict[int | None, list[Report]] = defaultdict(list)
        self.assistant_rows: dict[int | None, int | None] = {}  # msgchains' id, by the assistant's
        self.originals = Originals()
        self._providers: dict[str, list[_ProviderRow]] = defaultdict(list)
        self._migrations: list[tuple[int, int, bool]] = []
        self._size = 0

    def take(self, table: str, cells: Json) -> None:
        if table == "toolcalls":
            if not (call := _failed_call(cells)):
                return
            self.failed_calls[id_in(cells, "flow_id")].append(call)
        elif table in ("msglogs", "assistantlogs"):
            if not (report := _report(cells)):
                return
            self.reports[id_in(cells, "flow_id")].append(report)
        elif table == "flows":
            self.flows[id_in(cells, "id") or 0] = _run(cells)
        elif table == "assistants":
            self.assistants[id_in(cells, "flow_id")][id_in(cells, "msgchain_id")] = _run(cells)
            if assistant_id := id_in(cells, "id"):
                self.assistant_rows[assistant_id] = id_in(cells, "msgchain_id")
        elif table == "providers":
            self._providers[text_in(cells, "name")].append(_provider_row(cells))
        else:
            is_applied = not text_in(cells, "is_applied").lower().startswith("f")
            version = id_in(cells, "version_id") or 0
            self._migrations.append((id_in(cells, "id") or 0, version, is_applied))
        self._size += 1
        limits.MESSAGES.check(self._size)

    def schema_version(self) -> int | None:
        """Return the latest of PentAGI's own migrations that no later row has taken back."""
        states = {version: is_applied for _, version, is_applied in sorted(self._migrations)}
        applied = (version for version in states if version and states[version])
        own = filter(releases.with_schema, applied)
        return max(own, key=lambda version: str(version).ljust(_LONGEST_VERSION, "0"), default=None)

    def provider(self, run: Run, user_id: int | None, until: datetime | None) -> Provider | None:
        """Find the provider that a run used.

        A provider's name belongs to one user, is free again once deleted, and wins over a built-in
        one.
        """
        rows = [
            row
            for row in self._providers.get(run.provider_name, ())
            if (row.user_id == user_id or None in (row.user_id, user_id))
            and (row.type == run.provider_type or "" in (row.type, run.provider_type))
            and not _is_before(row.deleted, run.created)
            and not _is_before(until, row.created)
        ]
        if not rows:
            is_built_in = run.provider_name in ("", run.provider_type)
            return Provider(run.provider_type, not is_built_in) if run.provider_type else None
        if len({row.user_id for row in rows}) > 1:
            return Provider(run.provider_type, made_in_pages=True)
        row = max(rows, key=lambda row: row.created.timestamp() if row.created else 0)
        changed = any(_is_before(run.created, moment) for moment in (row.created, row.updated))
        return Provider(row.type or run.provider_type, True, changed, row.slots)


def _is_before(one: datetime | None, other: datetime | None) -> bool:
    return bool(one and other and one < other)


def _run(cells: Json) -> Run:
    return Run(
        text_in(cells, "title"),
        text_in(cells, "status"),
        id_in(cells, "user_id"),
        text_in(cells, "model_provider_name"),
        text_in(cells, "model_provider_type"),
        text_in(cells, "trace_id"),
        moment_of(cells.get("created_at")),
        bool(text_in(cells, "deleted_at")),
    )


def _failed_call(cells: Json) -> FailedCall | None:
    if cells.get("status") != "failed":
        return None
    quote = in_tool_error(text_in(cells, "name"), cells.get("result") or "")
    return quote and FailedCall(quote, id_in(cells, "task_id"), moment_of(cells.get("updated_at")))


def _report(cells: Json) -> Report | None:
    if cells.get("type") != "report" or not (quote := in_report(cells.get("message") or "")):
        return None
    written = moment_of(cells.get("created_at"))
    return Report(quote, id_in(cells, "task_id"), id_in(cells, "assistant_id"), written)


def _provider_row(cells: Json) -> _ProviderRow:
    slots = []
    with suppress(msgspec.DecodeError, RecursionError):
        config = msgspec.json.decode(cells.get("config") or "", type=dict[str, msgspec.Raw])
        for name in filter(config.__contains__, SLOTS):
            with suppress(msgspec.DecodeError):
                slots.append(_slot(name, msgspec.json.decode(config[name], type=_Options)))
    created, updated, deleted = (
        moment_of(cells.get(f"{event}_at")) for event in ("created", "updated", "deleted")
    )
    kind = text_in(cells, "type")
    return _ProviderRow(id_in(cells, "user_id"), kind, tuple(slots), created, updated, deleted)


def _slot(name: str, options: _Options) -> Slot:
    def amount(value: float | None) -> float:
        return value if value and 0 < value <= limits.NUMBER.most else 0

    prices = None
    if options.price:
        paid, answered, cached, stored = map(amount, msgspec.structs.astuple(options.price))
        prices = Prices(paid, answered, cached or None, stored or None)
    model = text_in({"model": options.model}, "model")
    return Slot(name, model, int(amount(options.max_tokens)) or None, prices)
