"""Reads a set of files into flows. Exports that are parts of one table are put together."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from typing import IO, NamedTuple

from msgspec import structs

from summarizer import limits, units
from summarizer.errors import InputError, located
from summarizer.flows.recordings import ChainRecording, FlowRecording
from summarizer.intake.backups.archives import files_in
from summarizer.intake.forecheck import check_size
from summarizer.intake.recognising import Contents
from summarizer.intake.rows.flows import left_out, rebuild_flows
from summarizer.intake.rows.other_tables import OtherTables
from summarizer.intake.rows.row import Row
from summarizer.intake.traces.generations import traced_flows
from summarizer.intake.unreadable import OtherFileError
from summarizer.record.run_log import distinct

_OUT_OF_ORDER = timedelta(seconds=5)  # a row gets its time a moment before its id


class _Export(NamedTuple):
    file: str
    schema: str  # set when a dump has several
    rows: dict[int, Row]
    other_tables: OtherTables | None


def read_files(
    files: Iterable[tuple[str, IO[bytes]]], tell: Callable[[str], object] = lambda _: None
) -> list[FlowRecording]:
    """Return the flows of each export and trace, then one flow made of all the other files.

    `tell` hears of what is left out.
    """
    exports: list[_Export] = []
    whole_flows: list[FlowRecording] = []
    unnumbered: list[FlowRecording] = []
    budget = limits.Budget()
    for name, source in files:
        for place, contents in _contents_of(units.one_line(name), source, budget, tell):
            with located(place):
                for flow in traced_flows(contents.traces, contents.name) if contents.traces else []:
                    budget.spend(
                        sum(len(chain.messages) for chain in flow.chains), len(flow.chains)
                    )
                    (unnumbered if flow.flow_id is None else whole_flows).append(flow)
                if contents.chains:
                    unnumbered.append(FlowRecording(contents.name, list(contents.recordings())))
            whole_flows += contents.stripped
            _add_rows(exports, place, contents)
    flows = [flow for export in exports for flow in _rebuilt(export, tell)] + whole_flows
    if exports and not flows and not unnumbered:
        raise InputError("PentAGI has deleted every flow in these files")
    return [*flows, _as_one(unnumbered)] if unnumbered else flows


def _contents_of(
    name: str, source: IO[bytes], budget: limits.Budget, tell: Callable[[str], object]
) -> Iterator[tuple[str, Contents]]:
    """Read a file, or each file in an archive. Give each one's place, for messages, with it."""
    kept = limits.Meter(limits.UNZIPPED)
    others: dict[str, OtherFileError] = {}
    is_empty = True
    with located(name):
        check_size(source, budget.messages)
        for member, data in files_in(source):
            contents = Contents(member or name, budget)
            try:
                with located(member) if member else nullcontext():
                    contents.read(data, kept)
            except OtherFileError as error:
                others[member] = error
                continue
            is_empty = False
            yield f"{name}: {member}" if member else name, contents
        if is_empty:
            raise next(iter(others.values()), InputError("this archive has no file in it"))
    if others:
        tell(f"{name}: left out {units.listed([*others])}, in no format that Chaintune reads.")


def _as_one(flows: list[FlowRecording]) -> FlowRecording:
    chains: dict[str, ChainRecording] = {}
    for chain in (chain for flow in flows for chain in flow.chains):
        chain.key += f" ({len(chains) + 1})" if chain.key in chains else ""
        chains[chain.key] = chain
    others = f" and {len(chains) - 1} more" if len(chains) > 1 else ""
    most_told = max(flows, key=lambda flow: (len(flow.log.exchanges), bool(flow.model)))
    exchanges = tuple(exchange for flow in flows for exchange in flow.log.exchanges)
    failures = distinct(failed for flow in flows for failed in flow.log.failures)
    return replace(
        most_told,
        name=flows[0].name + others,
        chains=list(chains.values()),
        log=structs.replace(most_told.log, exchanges=exchanges, failures=failures),
        keys_by_file=[{chain.key for chain in flow.chains} for flow in flows],
    )


def _add_rows(exports: list[_Export], name: str, contents: Contents) -> None:
    for table, rows in contents.tables.items():
        other_tables = contents.other_tables.get(table.schema) if table else None
        wholes = (export for export in reversed(exports) if not export.schema)
        if table and len(contents.tables) > 1:
            exports.append(_Export(name, table.schema or "public", rows, other_tables))
        elif whole := next(
            (whole for whole in wholes if _are_of_one_table(whole.rows, rows)), None
        ):
            whole.rows.update(rows)
            exports[exports.index(whole)] = whole._replace(
                other_tables=other_tables or whole.other_tables
            )
        else:
            exports.append(_Export(name, "", rows, other_tables))


def _are_of_one_table(ours: dict[int, Row], theirs: dict[int, Row]) -> bool:
    """Tell whether two sets of rows can come from one table.

    In one table an id is used once, ids rise with time, and a task belongs to one flow.
    """
    if not ours.keys().isdisjoint(theirs):
        return False
    flows: dict[int | None, int | None] = {
        row.task_id: row.flow_id for row in ours.values() if row.task_id is not None
    }
    if any(flows.get(row.task_id, row.flow_id) != row.flow_id for row in theirs.values()):
        return False
    dated = sorted((row.id, row.created) for row in (ours | theirs).values() if row.created)
    return all(
        (one in ours) == (other in ours) or earlier - later < _OUT_OF_ORDER
        for (one, earlier), (other, later) in pairwise(dated)
    )


def _rebuilt(export: _Export, tell: Callable[[str], object]) -> list[FlowRecording]:
    deleted = left_out(export.rows.values(), export.other_tables) if export.other_tables else ""
    with located(export.file):
        flows = rebuild_flows(export.rows.values(), export.other_tables)
        if not flows and not (deleted and export.schema):
            raise InputError(deleted or "no row holds an agent's chain")
    if deleted:
        tell(f"{export.file}: {deleted}.")
    for flow in flows:
        flow.untitled += f" of {export.schema}" if export.schema else ""
        flow.name = flow.log.title or flow.untitled
    return flows
