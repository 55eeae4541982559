"""What a search found. These records are stored, so new fields need defaults."""

from dataclasses import dataclass, field

from summarizer.analysis.analysis import Analysis
from summarizer.analysis.cost import Cost
from summarizer.analysis.verdict import State
from summarizer.deployment.scenario import Scenario
from summarizer.pentagi.settings import Preset

PICKS = ("recommended", "most-history", "cheapest")
STAY = "stay"  # the key of the option that changes only the settings and max_tokens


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
    look_backs: int | None = None  # kept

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
            look_backs=analysis.look_backs_kept,
        )

    @property
    def preset(self) -> Preset:
        return Preset.from_values(self.values)

    def applied_to(self, scenario: Scenario) -> Scenario:
        return scenario.with_settings(self.preset).with_max_tokens(self.max_tokens)


@dataclass(frozen=True)
class Option:
    """One way forward, under its best settings."""

    key: str
    title: str
    outcome: Outcome
    window: int | None = None  # to serve in place of the present one
    model: str = ""  # to move to
    state: State = "unknown"
    tone: str = "unknown"
    verdict: str = ""
    reason: str = ""  # only the option that is advised has one

    def before_tuning(self, scenario: Scenario) -> Scenario:
        if self.window:
            return scenario.on_window(self.window)
        return scenario.on_model(self.model) if self.model else scenario

    def applied_to(self, scenario: Scenario) -> Scenario:
        return self.outcome.applied_to(self.before_tuning(scenario))


@dataclass(frozen=True)
class WindowRow:
    """What one window buys, under its best settings."""

    window: int
    state: State
    verbatim: int
    look_backs: int | None  # kept
    summaries: int
    cost: Cost
    flag: str  # that makes the operator's own server serve it
    is_enough: bool = False  # no larger one buys anything, even on a longer run
    caveat: str = ""  # why the flag is not enough, where the window is past the trained length


@dataclass(frozen=True)
class Recommendation:
    current: Outcome
    picks: list[Outcome]  # in the order of PICKS
    explanation: str
    warning: str  # why the pick is not green. It is said first.
    trials: int
    would_do: int | None = None  # the window under which it would be
    by_look_backs: bool = False
    options: list[Option] = field(default_factory=list)  # staying comes first
    table: list[WindowRow] = field(default_factory=list)
