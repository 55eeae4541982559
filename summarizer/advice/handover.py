"""A change of deployment, to show or to hand over: before, after, and how to get there."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from propcache.api import cached_property

from summarizer.advice import explanation
from summarizer.advice.changes import ChangeRow, change_rows
from summarizer.advice.deploy import CONFIG_NAME, Deploy
from summarizer.advice.options import advise, option_rows
from summarizer.advice.recommendation import Option
from summarizer.analysis import notes
from summarizer.analysis.analysis import Analysis, analyse
from summarizer.analysis.report import Report
from summarizer.analysis.verdict import verdict_of
from summarizer.deployment.differences import diff
from summarizer.deployment.scenario import Scenario
from summarizer.flows.anonymous import anonymous
from summarizer.flows.parsed import ParsedFlow

SYNTHETIC = "This rests on synthetic flows. Check it on a flow of your own."


@dataclass(frozen=True, eq=False)
class Handover:
    before: Report  # under the installation
    after: Report  # under the deployment that was judged
    own_config: bytes | None = None  # the operator's YAML, where its text is at hand
    config_name: str | None = CONFIG_NAME
    is_synthetic: bool = False
    is_recommended: bool = False
    options: Sequence[Option] = ()  # that the judged deployment was chosen from

    @classmethod
    def between(
        cls,
        before: Analysis,
        after: Analysis,
        own_config: bytes | None = None,
        config_name: str | None = CONFIG_NAME,
    ) -> "Handover":
        return cls(Report(before), Report(after), own_config, config_name)

    @classmethod
    def for_others(
        cls,
        flows: Sequence[ParsedFlow],
        installed: Scenario,
        judged: Scenario,
        synthetic: Collection[int] = (),
        options: Sequence[Option] = (),
    ) -> "Handover":
        """Make one that quotes no chain and no file of the operator's.

        Where nothing was changed and something is wrong, it has the recommendation.
        """
        flows = anonymous(flows, synthetic)
        before, after = analyse(flows, installed), analyse(flows, judged)
        is_wrong = verdict_of(after).state in ("fails", "close") and not after.unjudged
        is_changed = diff(before.scenario.deployment, after.scenario.deployment)
        is_recommended = is_wrong and not is_changed
        if is_recommended:
            found = advise(flows, judged)
            after, options = after.under(found.picks[0].applied_to(judged)), found.options
        return cls(
            Report(before),
            Report(after),
            is_synthetic=bool(synthetic),
            is_recommended=is_recommended,
            options=options,
        )

    @property
    def flow_names(self) -> list[str]:
        return [flow.name for flow in self.after.analysis.flows]

    @cached_property
    def changes(self) -> list[ChangeRow]:
        return change_rows(self.before.analysis, self.after.analysis) + self.deploy.pointing_rows

    @property
    def gist(self) -> str:
        return explanation.gist(self.after.analysis, self.before.analysis)

    @property
    def option_rows(self) -> list[tuple[str, list[str]]]:
        """The options side by side: each row's label, and a cell for each option."""
        return option_rows(self.options, self.before.analysis)

    @property
    def cautions(self) -> list[str]:
        basis = SYNTHETIC if self.is_synthetic else ""
        said = [basis, *self.after.cautions, notes.release_needed(self.after.analysis)]
        return [*filter(None, said)]

    @cached_property
    def deploy(self) -> Deploy:
        installed = self.before.analysis.scenario.deployment
        return Deploy(self.after.analysis, installed, self.own_config, self.config_name)
