"""What a search found. These records are stored, so new fields need defaults."""

from dataclasses import dataclass, field

from summarizer.analysis.analysis import Analysis
from summarizer.analysis.cost import Cost
from summarizer.deployment.scenario import Scenario
from summarizer.pentagi.settings import Preset

PICKS = ("recommended", "most-history", "cheapest")


@dataclass(frozen=True)
class Outcome:
    """Settings and max_tokens, and how they do."""

    values: dict[str, bool | int]
    misfits: int
    verbatim: int
    summaries: int
    cost: Cost
    name: str = ""
    note: str = ""
    max_tokens: dict[str, int] = field(default_factory=dict)  # by slot
    peak_tokens: int | None = None

    @classmethod
    def of(cls, analysis: Analysis, name: str = "") -> "Outcome":
        return cls(
            analysis.scenario.preset.values(),
            analysis.misfits,
            analysis.verbatim,
            analysis.summaries,
            analysis.total_cost,
            name,
            peak_tokens=analysis.peak_tokens,
        )

    @property
    def preset(self) -> Preset:
        return Preset.from_values(self.values)

    def applied_to(self, scenario: Scenario) -> Scenario:
        return scenario.with_settings(self.preset).with_max_tokens(self.max_tokens)


@dataclass(frozen=True)
class Recommendation:
    current: Outcome
    picks: list[Outcome]  # in the order of PICKS
    others: list[Outcome]
    explanation: str
    warning: str  # why the pick is not green. It is said first.
    trials: int
    would_do: int | None = None  # the window under which it would be
    by_look_backs: bool = False
