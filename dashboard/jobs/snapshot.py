"""What a job ran with, and what has changed since."""

from collections.abc import Iterator, Sequence
from uuid import UUID

import msgspec
from msgspec import Struct

from dashboard.models import Flow, Job
from dashboard.state.page import Page
from summarizer import units
from summarizer.analysis.analysis import model_label
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import ParsedFlow
from summarizer.pentagi.catalogue import Model


class FlowStamp(Struct, frozen=True):
    id: int
    name: str
    revision: UUID


class JobSnapshot(Struct, frozen=True):
    """It is stored, so new fields need defaults."""

    scenario: Scenario
    flows: list[FlowStamp]
    tokenizer_id: int | None = None


def snapshot_of(page: Page) -> object:
    """As JSON, for `Job.snapshot`."""
    tokenizer = page.query.tokenizer
    stamps = [FlowStamp(flow.pk, flow.name, flow.revision) for flow in page.rows]
    return msgspec.to_builtins(
        JobSnapshot(page.scenario, stamps, tokenizer.pk if tokenizer else None)
    )


def stored_snapshot(job: Job) -> JobSnapshot | None:
    return msgspec.convert(job.snapshot, JobSnapshot) if job.snapshot else None


def changes_since(then: JobSnapshot | None, page: Page) -> list[str]:
    """`page` is the job's query, read today."""
    if then is None:
        return ["An earlier version of Chaintune made it, which counted less than this one does."]
    changes = [*_flow_changes(then.flows, page.rows)]
    if "model" in page.query.errors:
        changes.append(f"The model {then.scenario.lineup.choice} has been renamed or deleted.")
    else:
        changes += _model_changes(page.flows, then.scenario, page.scenario)
    if "tokenizer" in page.query.errors:
        changes.append("Its tokenizer has been removed.")
    return changes


def _flow_changes(then: Sequence[FlowStamp], rows: Sequence[Flow]) -> Iterator[str]:
    now = {flow.pk: flow for flow in rows}
    kept = [(stamp, now[stamp.id]) for stamp in then if stamp.id in now]
    names = {
        "Deleted": [f"“{stamp.name}”" for stamp in then if stamp.id not in now],
        "Renamed": [f"“{old.name}” to “{new.name}”" for old, new in kept if old.name != new.name],
        "New turns, agents or measurements": [
            f"“{new.name}”" for old, new in kept if old.revision != new.revision
        ],
    }
    return (f"{what}: {units.listed(its)}." for what, its in names.items() if its)


def _model_changes(flows: Sequence[ParsedFlow], then: Scenario, now: Scenario) -> list[str]:
    def models(scenario: Scenario) -> Iterator[Model]:
        for setup in (scenario.setup(flow, chain) for flow in flows for chain in flow.chains):
            yield from (setup.serving.model, setup.summarizer.model)

    def change(old: Model, new: Model) -> str:
        before, after = (model_label(each) or "unknown" for each in (old, new))
        if before == after:
            return f"The model {old.label} has been edited."
        return f"The model was {before}, and is now {after}."

    both = dict.fromkeys(zip(models(then), models(now), strict=True))
    return [change(old, new) for old, new in both if old != new]
