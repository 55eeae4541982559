"""Files in, flows out."""

from collections.abc import Iterable
from typing import IO

from summarizer import units
from summarizer.chains.recordings import ChainRecording, FlowRecording
from summarizer.errors import InputError, located
from summarizer.formats.files import ImportBudget, read_file
from summarizer.formats.rows import Row
from summarizer.rebuild.flows import rebuild_flows


def read_files(files: Iterable[tuple[str, IO[bytes]]]) -> list[FlowRecording]:
    """The flows of each export, then one flow made of all the other files."""
    exports: list[tuple[str, dict[int, Row]]] = []
    chains: dict[str, ChainRecording] = {}
    budget = ImportBudget()
    for name, source in files:
        name = units.one_line(name)
        with located(name):
            contents = read_file(name, source, budget)
            for chain in contents.recordings():
                chain.key += f" ({len(chains) + 1})" if chain.key in chains else ""
                chains[chain.key] = chain
        # Files with no row id in common are parts of one export.
        if exports and exports[-1][1].keys().isdisjoint(contents.rows):
            exports[-1][1].update(contents.rows)
        elif contents.rows:
            exports.append((name, contents.rows))

    flows = []
    for name, rows in exports:
        with located(name):
            if not (rebuilt := rebuild_flows(rows.values())):
                raise InputError("no row holds an agent's chain")
            flows += rebuilt
    if chains:
        others = f" and {len(chains) - 1} more" if len(chains) > 1 else ""
        flows.append(FlowRecording(next(iter(chains)) + others, list(chains.values())))
    return flows
