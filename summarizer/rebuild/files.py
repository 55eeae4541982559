"""Files in, flows out."""

from collections.abc import Iterable
from dataclasses import replace
from typing import IO, NamedTuple

from msgspec import structs

from summarizer import units
from summarizer.chains.recordings import ChainRecording, FlowRecording
from summarizer.errors import InputError, located
from summarizer.formats.files import Contents, ImportBudget, read_file
from summarizer.formats.rows import Row
from summarizer.rebuild.flows import rebuild_flows
from summarizer.rebuild.generations import traced_flows


class _Export(NamedTuple):
    file: str
    schema: str  # set when a dump has several
    rows: dict[int, Row]


def read_files(files: Iterable[tuple[str, IO[bytes]]]) -> list[FlowRecording]:
    """The flows of each export and trace, then one flow made of all the other files."""
    exports: list[_Export] = []
    traced: list[FlowRecording] = []
    unnumbered: list[FlowRecording] = []
    budget = ImportBudget()
    for name, source in files:
        name = units.one_line(name)
        with located(name):
            contents = read_file(name, source, budget)
            for flow in traced_flows(contents.traces, contents.name) if contents.traces else []:
                budget.spend(sum(len(each.messages) for each in flow.chains), len(flow.chains))
                (unnumbered if flow.flow_id is None else traced).append(flow)
            if contents.chains:
                unnumbered.append(FlowRecording(contents.name, list(contents.recordings())))
        _add_rows(exports, name, contents)
    flows = [flow for export in exports for flow in _rebuilt(export)] + traced
    return [*flows, _as_one(unnumbered)] if unnumbered else flows


def _as_one(flows: list[FlowRecording]) -> FlowRecording:
    chains: dict[str, ChainRecording] = {}
    for chain in (chain for flow in flows for chain in flow.chains):
        chain.key += f" ({len(chains) + 1})" if chain.key in chains else ""
        chains[chain.key] = chain
    others = f" and {len(chains) - 1} more" if len(chains) > 1 else ""
    most_told = max(flows, key=lambda flow: (len(flow.log.exchanges), bool(flow.model)))
    exchanges = tuple(each for flow in flows for each in flow.log.exchanges)
    return replace(
        most_told,
        name=flows[0].name + others,
        chains=list(chains.values()),
        log=structs.replace(most_told.log, exchanges=exchanges),
    )


def _add_rows(exports: list[_Export], name: str, contents: Contents) -> None:
    for table, rows in contents.tables.items():
        last = exports[-1] if exports and not exports[-1].schema else None
        if table and len(contents.tables) > 1:
            exports.append(_Export(name, table.schema or "public", rows))
        elif last and last.rows.keys().isdisjoint(rows):
            last.rows.update(rows)  # files with no row id in common are parts of one export
        else:
            exports.append(_Export(name, "", rows))


def _rebuilt(export: _Export) -> list[FlowRecording]:
    with located(export.file):
        if not (flows := rebuild_flows(export.rows.values())):
            raise InputError("no row holds an agent's chain")
    for flow in flows:
        flow.name += f" of {export.schema}" if export.schema else ""
    return flows
