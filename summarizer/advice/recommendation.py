"""What a search found. These records are stored, so new fields need defaults."""

from dataclasses import dataclass, field, replace

from summarizer.analysis.analysis import Analysis
from summarizer.analysis.cost import Cost
from summarizer.analysis.measures import Measure, Value
from summarizer.deployment.scenario import Scenario
from summarizer.pentagi.settings import Preset

PICKS = ("recommended", "most-history", "cheapest")
EDITION = 1  # raise it when the picks of stored searches may no longer be handed out


@dataclass(frozen=True)
class Outcome:
    """Settings and max_tokens, and how they do."""

    values: dict[str, bool | int]
    misfits: int
    verbatim: int
    summaries: int
    cut_prompts: int
    cost: Cost
    name: str = ""
    note: str = ""
    max_tokens: dict[str, int] = field(default_factory=dict)  # by slot
    peak_tokens: int | None = None
    window_needed: int | None = None
    cost_without_hits: Cost | None = None
    crashes: bool = False

    @classmethod
    def of(cls, analysis: Analysis, name: str = "") -> "Outcome":
        return cls(
            analysis.scenario.preset.values(),
            analysis.misfits,
            analysis.verbatim,
            analysis.summaries,
            analysis.cut_prompts,
            analysis.total_cost,
            name,
            peak_tokens=analysis.peak_tokens,
            window_needed=analysis.window_needed,
            cost_without_hits=analysis.cost_without_hits,
            crashes=analysis.crashes,
        )

    @property
    def preset(self) -> Preset:
        return Preset.from_values(self.values)

    def value_of(self, measure: Measure) -> Value:
        value: Value = getattr(self, _FIELDS.get(measure.key, measure.key))
        return value

    def applied_to(self, scenario: Scenario) -> Scenario:
        lineup = scenario.lineup.with_max_tokens(self.max_tokens)
        return replace(scenario, preset=self.preset, lineup=lineup)


_FIELDS = {"judged_misfits": "misfits", "total_cost": "cost"}


@dataclass(frozen=True)
class Recommendation:
    calls: int
    current: Outcome
    picks: list[Outcome]  # in the order of PICKS
    others: list[Outcome]
    explanation: str
    warning: str  # why nothing fits. It is said first.
    trials: int
    windows: str = ""  # the windows needed, in a sentence
    edition: int = 0
