"""What was learnt from a flow's own bill and summaries. It is stored: new fields need defaults."""

from msgspec import Struct

from summarizer.pentagi.catalogue import Prices
from summarizer.pentagi.model_names import is_same_model
from summarizer.tokens.estimator import Estimator


class ModelFit(Struct, frozen=True):
    """What one model's bills tell. A field is None where they do not tell it."""

    estimator: Estimator | None = None
    prices: Prices | None = None
    cache_hits: float | None = None  # the share of what could be read from the cache that was
    cut_prompts: bool = False  # the server cut long prompts, so their billed tokens are too few
    reasoning: bool | None = None  # it was sent back, and counted
    earlier_reasoning: bool | None = None  # also that of the turns before the last request


class Calibration(Struct, frozen=True):
    models: dict[str, ModelFit] = {}  # by the model's name
    tool_bytes: dict[str, int] = {}  # by agent, where the bill tells the size of its schemas
    as_it_ran: dict[str, bool | int] | None = None  # by variable, if any values explain the run
    spans: dict[str, tuple[int, int]] = {}  # of each variable, that would give the same run
    guard_acted: bool = False  # it takes the guard to explain the run's summaries

    def of(self, name: str) -> ModelFit:
        """Return the fit of the model with this name. No model ever gets another's."""
        alike = (fit for other, fit in self.models.items() if is_same_model(other, name))
        return self.models.get(name) or next(alike, ModelFit())
