"""Groups msgchains rows into flows and histories, and measures the assumptions from them."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Optional

from summarizer import limits
from summarizer.assumptions import ID_BYTES, RATIO, Assumptions
from summarizer.catalogue import AGENTS
from summarizer.chains.messages import size_of
from summarizer.chains.recordings import ChainRecording, FlowRecording, opening_of
from summarizer.chains.run_log import ModelName
from summarizer.errors import located
from summarizer.formats.rows import Row
from summarizer.rebuild.expand import Expander, Expansion, ExpansionBudget, RebuiltSection
from summarizer.rebuild.logs import chain_log, flow_log
from summarizer.tokens.cuts import read_in_full


@dataclass(eq=False)
class _Lineage:
    """Rows that restores copied from one another. The newest stands for them all."""

    rows: list[Row]
    copied_from: Optional["_Lineage"] = None


def rebuild_flows(rows: Iterable[Row]) -> list[FlowRecording]:
    by_flow: dict[int | None, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.id):
        by_flow[row.flow_id].append(row)
    lineages = {flow_id: _lineages(its_rows) for flow_id, its_rows in by_flow.items()}
    limits.CHAINS.check(sum(map(len, lineages.values())))
    budget = ExpansionBudget()
    return [_flow(by_flow[key], its, budget) for key, its in lineages.items() if its]


def _flow(rows: list[Row], lineages: list[_Lineage], budget: ExpansionBudget) -> FlowRecording:
    measured = _measure(rows)
    expander = Expander(rows, measured.id_bytes or ID_BYTES, budget)
    whole: dict[_Lineage | None, list[RebuiltSection]] = {}
    chains = []
    models: Counter[ModelName] = Counter()
    replayed: set[int] = set()
    for lineage in lineages:
        newest = lineage.rows[-1]
        with located(f"row {newest.id}"):
            expansion = expander.expand(newest)
            whole[lineage] = expansion.sections.copy()
            chains.append(_chain(lineage, expansion, whole.get(lineage.copied_from, [])))
        models[newest.model] += len(chains[-1].messages)
        replayed.update(each.row.id for each in expansion.undone)
    flow_id = rows[0].flow_id
    model = models.most_common(1)[0][0]
    name = "Flow" if flow_id is None else f"Flow {flow_id}"
    log = flow_log(rows, replayed)
    return FlowRecording(name, chains, flow_id, model.provider, model.name, measured, log)


def _lineages(rows: list[Row]) -> list[_Lineage]:
    lineages = []
    # The newest row of each type and task so far. A caller with no task copies from any.
    newest: dict[tuple[str, int | None], tuple[Row, _Lineage]] = {}
    for row in rows:
        if not row.messages:
            continue
        restored = row.type in AGENTS and AGENTS[row.type].restored
        source, copied = newest.get((row.type, row.task_id), (None, None))
        if copied and restored and copied.rows[-1] is source:
            lineage = copied
            lineage.rows.append(row)
        else:
            lineage = _Lineage([row], copied if restored or row.type == "assistant" else None)
            lineages.append(lineage)
        newest[row.type, row.task_id] = newest[row.type, None] = (row, lineage)
    return lineages


def _chain(lineage: _Lineage, expansion: Expansion, source: list[RebuiltSection]) -> ChainRecording:
    opening = _opening(expansion)
    # What a chain took over from another stays condensed, as it was, so that no turn counts twice.
    inherited = 0
    for own, theirs in zip(expansion.sections[:-1], source, strict=False):
        if not own.summary or _section_opening(own) != _section_opening(theirs):
            break
        expansion.sections[inherited] = RebuiltSection(own.humans, [own.summary])
        inherited += 1
    expansion.undone = [each for each in expansion.undone if each.last[0] >= inherited]
    first, row = lineage.rows[0], lineage.rows[-1]
    return ChainRecording(
        key=f"{row.type}, row {first.id}",
        messages=expansion.messages(),
        agent=row.type if row.type in AGENTS else None,
        task_id=row.task_id,
        running=True,
        started=first.created,
        opening=opening,
        cut_prompts=expansion.cut_prompts,
        lost_messages=expansion.lost_messages,
        inherited=inherited,
        log=chain_log(lineage.rows, expansion, inherited),
    )


def _section_opening(section: RebuiltSection) -> str:
    return opening_of([*section.humans, *(section.turns[0] if section.turns else [])])


def _opening(expansion: Expansion) -> str:
    """Blank when the start is condensed, and so would differ between two exports."""
    first = expansion.sections[0]
    if first.turns and first.turns[0][0].outline.is_condensed:
        return ""
    return _section_opening(first)


def _bytes_per_token(rows: list[Row]) -> float:
    """Of the single exchanges that the server read in full."""
    sent: dict[ModelName, list[tuple[int, int]]] = defaultdict(list)
    for row in rows:
        if row.usage.input and (size := sum(each.size for each in row.texts[:2])):
            sent[row.model].append((size, row.usage.input))
    whole = [each for its in sent.values() for each in compress(its, read_in_full(its))]
    tokens = sum(billed for _, billed in whole)
    return round(sum(size for size, _ in whole) / tokens, 2) if tokens else 0


def _measure(rows: list[Row]) -> Assumptions:
    summaries = [len(row.summary) for row in rows if row.summary]
    ratio = _bytes_per_token(rows)
    ids = [
        size_of(call_id)
        for row in rows
        for message in row.messages
        for call_id, _, _ in message.outline.tools
        if 0 < len(call_id) <= 256
    ]
    return Assumptions(
        summary_bytes=int(statistics.median(summaries)) if summaries else None,
        bytes_per_token=ratio if RATIO.least <= ratio <= RATIO.most else None,
        id_bytes=statistics.mode(ids) if ids else None,
    )
