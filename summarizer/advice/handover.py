"""A change of deployment, to hand to someone else. No sentence of it can quote a chain."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from propcache.api import cached_property

from summarizer.advice import explanation
from summarizer.advice.changes import Change, changes
from summarizer.advice.deploy import Deploy
from summarizer.advice.recommend import recommend
from summarizer.analysis import notes
from summarizer.analysis.analysis import Analysis, analyse
from summarizer.analysis.report import Report
from summarizer.analysis.verdict import verdict_of
from summarizer.deployment.scenario import Scenario
from summarizer.flows.anonymous import anonymous
from summarizer.flows.parsed import ParsedFlow
from summarizer.pentagi.settings import NO_PRESET

SYNTHETIC = "This rests on synthetic flows. Check it on a flow of your own."


@dataclass(frozen=True, eq=False)
class Handover:
    before: Report
    after: Report
    is_synthetic: bool = False
    is_recommended: bool = False

    @classmethod
    def of(
        cls,
        flows: Sequence[ParsedFlow],
        scenario: Scenario,
        synthetic: Collection[int] = (),
    ) -> "Handover":
        """Where nothing was changed and something is wrong, it has the recommendation."""
        flows = anonymous(flows, synthetic)
        after = analyse(flows, scenario)
        before = _in_force(after)
        is_wrong = verdict_of(after).state in ("fails", "close") and not after.unjudged
        is_recommended = is_wrong and not changes(before, after)
        if is_recommended:
            pick = recommend(flows, scenario, alone=True).picks[0]
            before, after = after, after.under(pick.applied_to(scenario))
        return cls(Report(before), Report(after), bool(synthetic), is_recommended)

    @property
    def flow_names(self) -> list[str]:
        return [flow.name for flow in self.after.analysis.flows]

    @cached_property
    def changes(self) -> list[Change]:
        return changes(self.before.analysis, self.after.analysis)

    @property
    def gist(self) -> str:
        return explanation.gist(self.after.analysis, self.before.analysis)

    @property
    def cautions(self) -> list[str]:
        basis = SYNTHETIC if self.is_synthetic else ""
        said = [basis, *self.after.cautions, notes.release_needed(self.after.analysis)]
        return [*filter(None, said)]

    @cached_property
    def deploy(self) -> Deploy:
        """With no YAML of the operator's, whose comments are their own."""
        return Deploy(self.after.analysis)


def _in_force(after: Analysis) -> Analysis:
    """As the flows ran. Values that nothing records stand, since they were given as facts."""
    given = after.scenario
    ran = after.under(replace(given.as_it_ran, typed=given.typed))
    lineup = given.lineup if ran.unjudged else ran.scenario.lineup
    pentagi = None if ran.scenario.release.is_stated else given.pentagi
    if ran.unjudged:
        lineup = lineup.without_max_tokens()
    return after.under(replace(given, preset=NO_PRESET, lineup=lineup, pentagi=pentagi, lead=None))
