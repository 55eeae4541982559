"""The models that can be chosen: the catalogue's, the operator's own, and plain windows."""

from dashboard.models import Flow, OwnModel
from summarizer import catalogue, units
from summarizer.catalogue import Lineup

STANDARD = [
    *(catalogue.with_window(size * 1024, guard=False) for size in (16, 32)),
    catalogue.with_window(32 * 1024, guard=True),
    *(catalogue.with_window(size * 1024, guard=False) for size in (64, 128)),
]


def all_lineups() -> dict[str, Lineup]:
    own = {OwnModel.PREFIX + model.name: model.lineup for model in OwnModel.objects.all()}
    return own | catalogue.LINEUPS


def describe(lineup: Lineup) -> str:
    if lineup.by_slot:
        return "each agent's default model"
    model = lineup.model
    window = f"{units.window(model.window)} window" if model.window else "window unknown"
    return window if model.guard_window else f"{window}, no guard"


def flows_own_choice(flow: Flow, lineups: dict[str, Lineup]) -> dict[str, str]:
    """The flow's model as a query. A custom endpoint never inherits the catalogue's window."""
    key = f"{flow.provider}/{flow.model}"
    if key in catalogue.MODELS and catalogue.MODELS[key].window:
        return {"model": key}
    if not flow.window and OwnModel.PREFIX + flow.model in lineups:
        return {"model": OwnModel.PREFIX + flow.model}
    known: Flow | None = flow
    if not flow.window and flow.model:
        alike = Flow.objects.filter(provider=flow.provider, model=flow.model, window__isnull=False)
        known = alike.order_by("-updated").first()
    if known and known.window:
        return {"window": str(known.window), "guard": str(known.guard).lower()}
    return {"model": key} if key in catalogue.MODELS else {}
