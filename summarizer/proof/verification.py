"""Flows held against their own record: the bill, and the settings that they ran with."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from summarizer import units
from summarizer.chains.parsed import ParsedFlow, agent_title
from summarizer.proof.calibrating import model_of, schemas_of
from summarizer.proof.inquiry import Inquiry
from summarizer.proof.ranges import Range, overlap, ranges_of
from summarizer.proof.samples import Rerun
from summarizer.proof.witness import has_record
from summarizer.settings import ROLES, VARIABLES, Preset, Variable, effective
from summarizer.tokens.estimator import GENERAL, Estimator

NO_RECORD = (
    "There is no record of a run to hold a replay against. Only PentAGI's msgchains rows and its "
    "Langfuse traces have one."
)


class Tally(NamedTuple):
    """Input tokens of the calls that have a bill."""

    label: str
    calls: int
    billed: int
    replayed: int

    @property
    def difference(self) -> str:
        return f"{self.replayed / self.billed - 1:+.1%}".replace("-0.0", "+0.0").replace("-", "−")


class Verification:
    def __init__(self, flows: Sequence[ParsedFlow]) -> None:
        self.flows = [flow for flow in flows if has_record(flow)]
        self._inquiries = [{r: Inquiry(flow.chains, r) for r in ROLES} for flow in self.flows]
        self._all = [each for by_role in self._inquiries for each in by_role.values()]

    @cached_property
    def tallies(self) -> list[Tally]:
        """By agent, the largest bill first."""
        by_agent = defaultdict(list)
        for tally in self._each_bill():
            by_agent[tally.label].append(tally)
        tallies = (_added(agent_title(agent), its) for agent, its in by_agent.items())
        return sorted(tallies, key=lambda tally: -tally.billed)

    @property
    def total(self) -> Tally:
        return _added("All", self.tallies)

    @cached_property
    def ranges(self) -> dict[Variable, Range | None]:
        """None where the flows ran with different values."""
        found = [ranges_of(each) for each in self._all]
        return {v: overlap([each[v] for each in found if v in each]) for v in VARIABLES}

    @property
    def is_explained(self) -> bool:
        return all(each.is_explained for each in self._all)

    def reproduces(self, preset: Preset) -> bool:
        trials = (each.reproduces(effective(preset.of(each.role))) for each in self._all)
        return bool(self.flows) and all(trials)

    def ruled_out(self, preset: Preset) -> list[Variable]:
        """The variables whose values alone show that the flows did not run with the preset."""
        wrong = []
        for variable, its_range in self.ranges.items():
            settings, setting = effective(preset.of(variable.role)), variable.setting
            applies = setting.needs is None or getattr(settings, setting.needs)
            if applies and its_range and not its_range.holds(getattr(settings, setting.field)):
                wrong.append(variable)
        return wrong

    @property
    def subject(self) -> str:
        return "this flow" if len(self.flows) == 1 else f"these {len(self.flows):,} flows"

    @property
    def headline(self) -> str:
        total = self.total
        if not total.billed:
            return f"The record of {self.subject} has no usage, so there is no bill to compare."
        off = total.replayed / total.billed - 1
        how_far = f"{abs(off):.1%} {'more' if off > 0 else 'less'}"
        return (
            f"PentAGI billed {total.billed:,} input tokens for {units.counted(total.calls, 'call')}"
            f", and the replay estimates {total.replayed:,}: "
            f"{'within 0.1%' if abs(off) < 0.001 else how_far}."
        )

    def answer(self, preset: Preset, name: str) -> str:
        """Whether the flows ran with a preset, which `name` is called in a sentence."""
        subject = self.subject.capitalize()
        if self.reproduces(preset):
            return f"{subject} may have run with {name}: the replay makes the same summaries."
        if not self.is_explained:
            return f"No settings reproduce {self.subject}, so neither can {name}."
        if wrong := self.ruled_out(preset):
            why = f"{', '.join(each.name for each in wrong)} had {_other_values(len(wrong))}"
        else:
            why = "the replay makes other summaries"
        return f"{subject} did not run with {name}: {why}."

    @cached_property
    def caveats(self) -> list[str]:
        chains = [chain for flow in self.flows for chain in flow.chains]
        fits = [pair for flow in self.flows for pair in flow.calibration.models.items()]
        cut = sorted({name or "the model" for name, fit in fits if fit.cut_prompts})
        windows = sorted({each.closest.guard_window or 0 for each in self._all} - {0})
        caveats = []
        if cut:
            caveats.append(
                f"The server of {', '.join(cut)} cut long prompts and billed only what it read, as "
                "Ollama does. The replay counts all that was sent."
            )
        if partial := sum(bool(chain.gaps) for chain in chains):
            caveats.append(
                f"{units.counted(partial, 'chain')} came back only in part, so the replay can fall "
                "short of the bill there, and those parts tell less of the settings."
            )
        if any(each.kind == "reflector" for flow in self.flows for each in flow.log.exchanges):
            caveats.append(
                "An agent's answer with no tool call is billed and not stored, so the replay of "
                "that agent lacks the call."
            )
        if not self.is_explained:
            caveats.append(
                "No one set of settings makes the recorded summaries. They may have changed during "
                "the run, or the summarizer's calls may have failed."
            )
        if windows:
            about = " and ".join(f"{round(window, -3):,}" for window in windows[:3])
            caveats.append(f"PentAGI's window guard compacted chains, at about {about} tokens.")
        return caveats

    def _each_bill(self) -> Iterator[Tally]:
        for flow, inquiries in zip(self.flows, self._inquiries, strict=True):
            for chain in flow.chains:
                bills = [bill for bill in chain.log.bills if bill.usage.input]
                if not bills or not chain.history.sections:
                    continue
                rerun = Rerun(chain, inquiries[chain.role].closest)
                schemas = schemas_of(chain, flow.calibration.tool_bytes)
                names = {model_of(bill, chain) for bill in bills}
                tokens = {name: rerun.tokens(_estimator(flow, name), schemas) for name in names}
                for bill in bills:
                    calls = tokens[model_of(bill, chain)][rerun.calls_of(bill)]
                    yield Tally(chain.agent, len(calls), bill.usage.input, sum(calls))
            for each in flow.log.exchanges:
                if each.usage.input:
                    estimate = _estimator(flow, each.model.name).exchange(each)
                    yield Tally(each.kind, 1, each.usage.input, estimate)


def _estimator(flow: ParsedFlow, model: str) -> Estimator:
    fit = flow.calibration.models.get(model)
    return fit.estimator if fit and fit.estimator else GENERAL


def _added(label: str, tallies: Sequence[Tally]) -> Tally:
    return Tally(
        label,
        sum(each.calls for each in tallies),
        sum(each.billed for each in tallies),
        sum(each.replayed for each in tallies),
    )


def _other_values(count: int) -> str:
    return "another value" if count == 1 else "other values"
