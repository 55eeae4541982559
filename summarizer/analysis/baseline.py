"""Compares a deployment with a baseline, and decides what counts as a regression."""

from typing import NamedTuple

from summarizer import units
from summarizer.analysis import measures
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.cost import Cost
from summarizer.analysis.look_backs import ENOUGH_LOOK_BACKS
from summarizer.analysis.measures import Cell, Measure

TOLERANCE = 0.1


class Row(NamedTuple):
    label: str
    before: str
    after: Cell
    is_regression: bool

    @property
    def change(self) -> str:
        judgement = "regression" if self.is_regression else self.after.judgement
        return ", ".join(filter(None, [self.after.delta, judgement]))


class Comparison(NamedTuple):
    baseline: Analysis
    analysis: Analysis
    tolerance: float = TOLERANCE  # the share by which a measure may get worse

    @property
    def regressions(self) -> dict[str, Measure]:
        """The guarded measures that got worse by more than the tolerance, by their JSON keys."""
        has_enough = self.baseline.look_backs.total >= ENOUGH_LOOK_BACKS
        kept = (
            {"look_backs": measures.LOOK_BACKS} if has_enough else {"verbatim": measures.VERBATIM}
        )
        guarded = kept | {"summaries": measures.SUMMARIES, "total_cost": measures.COST}
        return {key: measure for key, measure in guarded.items() if self._got_worse(measure)}

    def _got_worse(self, measure: Measure) -> bool:
        before, after = _amounts(measure.of(self.baseline), measure.of(self.analysis))
        loss = before - after if measure.better == "more" else after - before
        return loss > self.tolerance * before

    @property
    def rows(self) -> list[Row]:
        baseline, analysis, regressions = self.baseline, self.analysis, self.regressions.values()
        return [
            Row(
                measure.label_for(baseline, analysis),
                measure.shown(baseline),
                measures.against(measure, analysis, baseline),
                measure in regressions,
            )
            for measure in measures.compared(baseline, analysis)
        ]

    @property
    def conclusion(self) -> str:
        by = f"by more than {self.tolerance * 100:g}%"
        if not (labels := [measure.label for measure in self.regressions.values()]):
            return f"There is no regression: no guarded measure gets worse {by}."
        return f"There is a regression. These get worse {by}: {units.listed(labels)}."


def _amounts(before: measures.Value, after: measures.Value) -> tuple[float, float]:
    """Return both values as numbers. Costs compare in dollars only if both have them."""
    if isinstance(before, Cost) and isinstance(after, Cost):
        if before.dollars and after.dollars is not None:
            return before.dollars, after.dollars
        return before.tokens, after.tokens
    assert not isinstance(before, Cost)
    assert not isinstance(after, Cost)
    return before or 0, after or 0
