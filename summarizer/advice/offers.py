"""What a flow's record could add to the installation. It is offered, and never merged unasked."""

from dataclasses import replace
from typing import NamedTuple

from summarizer.deployment.applying import apply
from summarizer.deployment.as_it_ran import as_it_ran
from summarizer.deployment.changes import UNKNOWN
from summarizer.deployment.deployment import BLANK, Deployment
from summarizer.deployment.differences import NOT_KNOWN, Difference, changes_of, diff
from summarizer.deployment.models import is_hosted
from summarizer.deployment.record import Record
from summarizer.flows.parsed import ParsedFlow
from summarizer.pentagi.settings import BY_NAME


class Offers(NamedTuple):
    missing: list[Difference]  # what the flow knows, and the installation lacks
    disagreeing: list[Difference]  # where both have a value, and they differ

    def __bool__(self) -> bool:
        return bool(self.missing or self.disagreeing)


def offers_of(flow: ParsedFlow, installation: Deployment) -> Offers:
    record = Record(flow)
    ran = as_it_ran(record, replace(BLANK, spare_models=installation.own_models))
    rows = [row for row in diff(installation, ran) if _is_recorded(row, record, installation, ran)]
    # What describes another model says nothing of the one that is installed.
    replaced = {
        slot for row in rows if row.kind == "model" and not row.fills_a_gap for slot in row.slots
    }
    missing = [row for row in rows if row.fills_a_gap and replaced.isdisjoint(row.slots)]
    # A price that is worked out from a bill is seldom the stated one to the last digit.
    disagreeing = [row for row in rows if row not in missing and row.kind != "price"]
    return Offers(missing, disagreeing)


def with_offer(installation: Deployment, rows: list[Difference]) -> Deployment:
    """Take these rows. What the flow does not know leaves the installation's value alone."""
    known = (change for change in changes_of(rows) if change.value not in (UNKNOWN, "default"))
    return apply(installation, known)


def _is_recorded(
    row: Difference, record: Record, installation: Deployment, ran: Deployment
) -> bool:
    """Tell whether the record states the row's value, which is otherwise only a default."""
    if row.kind in BY_NAME:
        return row.kind in record.ruled_out(installation.settings)
    slot = ran.slots[row.slots[0]] if row.slots else None
    match row.kind:
        case "max_tokens":
            return slot is not None and slot.max_tokens != "default"
        case "guard":
            return False  # it comes with the window
        case "server":
            return row.after != NOT_KNOWN and slot is not None and not is_hosted(slot.model)
        case "pentagi":
            is_ruled_out = record.release is not None and installation.release.has_guard
            return ran.release.is_stated or is_ruled_out
        case "in_pages":
            return record.flow.log.provider is not None
        case "prefix" | "reasoning" | "config_path":
            return False
    return row.after != NOT_KNOWN
