"""Groups msgchains rows into flows and histories, and measures the assumptions from them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import compress
from typing import Optional

from msgspec import structs

from summarizer import limits, units
from summarizer.chains import assumptions
from summarizer.chains.assumptions import ID_BYTES, RATIO, Assumptions
from summarizer.errors import located
from summarizer.flows.recordings import ChainRecording, FlowRecording, opening_of
from summarizer.intake.rows.expand import (
    Expander,
    Expansion,
    RebuiltSection,
    is_condensed,
)
from summarizer.intake.rows.failures import find_failures
from summarizer.intake.rows.logs import chain_log, flow_log
from summarizer.intake.rows.other_tables import OtherTables, Run
from summarizer.intake.rows.row import Row
from summarizer.pentagi.catalogue import AGENTS
from summarizer.record.run_log import FlowLog, ModelName, Provider
from summarizer.tokens.cuts import read_in_full


@dataclass(eq=False)
class _Lineage:
    """The rows of one chain, which restores copied from one another. The newest stands for all."""

    rows: list[Row]
    copied_from: Optional["_Lineage"] = None


def rebuild_flows(
    rows: Iterable[Row], other_tables: OtherTables | None = None
) -> list[FlowRecording]:
    """Rebuild the flows of these rows. Flows and assistants that PentAGI deleted are left out."""
    other_tables = other_tables or OtherTables()
    by_flow: dict[int | None, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.id):
        if not other_tables.flows.get(row.flow_id, Run()).is_deleted:
            by_flow[row.flow_id].append(row)
    lineages = {flow_id: _lineages(its_rows) for flow_id, its_rows in by_flow.items()}
    limits.CHAINS.check(sum(map(len, lineages.values())))
    budget = limits.Budget()
    flows = (_flow(by_flow[key], its, budget, other_tables) for key, its in lineages.items() if its)
    return [flow for flow in flows if flow.chains]


def left_out(rows: Collection[Row], other_tables: OtherTables) -> str:
    """Say what `rebuild_flows` passes over, or nothing if it takes all."""
    ids = {row.flow_id for row in rows}
    flows = {flow_id for flow_id in ids if other_tables.flows.get(flow_id, Run()).is_deleted}
    runs = (
        other_tables.assistants[r.flow_id].get(r.id, Run()) for r in rows if r.flow_id not in flows
    )
    counts = {"flow": len(flows), "assistant": sum(run.is_deleted for run in runs)}
    named = " and ".join(units.counted(count, noun) for noun, count in counts.items() if count)
    return named and f"left out {named} that PentAGI has deleted"


def _flow(
    rows: list[Row], lineages: list[_Lineage], budget: limits.Budget, other_tables: OtherTables
) -> FlowRecording:
    flow_id = rows[0].flow_id
    assistants = other_tables.assistants[flow_id]
    deleted = {row_id for row_id, run in assistants.items() if run.is_deleted}
    newest_ids = {lineage.rows[-1].id for lineage in lineages}
    failures = find_failures(rows, other_tables, newest_ids, deleted)
    log, providers = _as_it_ran(rows, other_tables)
    measured = _measure(rows)
    expander = Expander(
        rows, measured.id_bytes or ID_BYTES, budget, other_tables.originals.flows[flow_id]
    )
    whole: dict[_Lineage | None, list[RebuiltSection]] = {}
    chains = []
    models: Counter[ModelName] = Counter()
    replayed: set[int] = set()
    for lineage in lineages:
        newest = lineage.rows[-1]
        with located(f"row {newest.id}"):
            expansion = expander.expand(newest)
            whole[lineage] = expansion.sections.copy()
            chain = _chain(lineage, expansion, whole.get(lineage.copied_from, []))
        models[newest.model] += len(chain.messages)
        replayed.update(undone.row.id for undone in expansion.undone)
        if newest.id not in deleted:
            failure, provider = failures.endings.get(newest.id), providers.get(newest.id)
            chain.log = structs.replace(chain.log, failure=failure, provider=provider)
            chains.append(chain)
    model = models.most_common(1)[0][0]
    name = "Flow" if flow_id is None else f"Flow {flow_id}"
    log = structs.replace(flow_log(rows, replayed, log), failures=failures.of_flow)
    return FlowRecording(
        log.title or name, chains, flow_id, model.provider, model.name, measured, log, untitled=name
    )


def _as_it_ran(
    rows: list[Row], other_tables: OtherTables
) -> tuple[FlowLog, dict[int | None, Provider]]:
    """Return the flow's log from the other tables, and the rows that had another provider."""
    flow, assistants = (
        other_tables.flows.get(rows[0].flow_id, Run()),
        other_tables.assistants[rows[0].flow_id],
    )
    until = max(filter(None, (row.updated or row.created for row in rows)), default=None)
    own = other_tables.provider(flow, flow.user_id, until)
    providers = {
        key: other_tables.provider(run, flow.user_id, until) for key, run in assistants.items()
    }
    # An agent with no task worked for an assistant, and no row says for which.
    if len(theirs := set(providers.values())) == 1:
        providers |= dict.fromkeys((row.id for row in rows if row.task_id is None), theirs.pop())
    runs = (flow, *assistants.values())
    log = FlowLog(
        trace_ids=tuple(run.trace_id for run in runs if run.trace_id and not run.is_deleted),
        title=flow.title,
        status=flow.status,
        schema_version=other_tables.schema_version(),
        provider=own,
    )
    return log, {
        key: provider for key, provider in providers.items() if provider and provider != own
    }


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
    expansion.undone = [undone for undone in expansion.undone if undone.last[0] >= inherited]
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
    """Fingerprint a chain's start.

    A summarized start gets none, as two exports would differ in it.
    """
    first = expansion.sections[0]
    if first.turns and is_condensed(first.turns[0]):
        return ""
    return _section_opening(first)


def _bytes_per_token(rows: list[Row]) -> float:
    """Measure the ratio on the single exchanges that the server read in full."""
    sent: dict[ModelName, list[tuple[int, int]]] = defaultdict(list)
    for row in rows:
        if row.usage.input and (size := sum(text.size for text in row.texts[:2])):
            sent[row.model].append((size, row.usage.input))
    whole = [sample for its in sent.values() for sample in compress(its, read_in_full(its))]
    tokens = sum(billed for _, billed in whole)
    return round(sum(size for size, _ in whole) / tokens, 2) if tokens else 0


def _measure(rows: list[Row]) -> Assumptions:
    ids = (tool[0] for row in rows for message in row.messages for tool in message.outline.tools)
    found = assumptions.measured((len(row.summary) for row in rows), ids)
    ratio = _bytes_per_token(rows)
    return replace(found, bytes_per_token=ratio if RATIO.least <= ratio <= RATIO.most else None)
