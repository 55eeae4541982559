"""Compares a replay with the flows' own record: their bill, and the settings that they ran with."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from propcache.api import cached_property

from summarizer import units
from summarizer.analysis import notes
from summarizer.analysis.analysis import analyse
from summarizer.analysis.cost import total_cost
from summarizer.deployment.changes import Change
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import ParsedFlow, agent_title
from summarizer.inference.calibrating import model_of, schemas_of
from summarizer.inference.samples import Rerun
from summarizer.inference.settings_used.ranges import Range, overlap, ranges_of, shown
from summarizer.inference.settings_used.recorded_summaries import has_record
from summarizer.inference.settings_used.search import SettingsSearch
from summarizer.pentagi import releases
from summarizer.pentagi.settings import ROLES, VARIABLES, Preset, Variable, effective
from summarizer.record.run_log import total_usage
from summarizer.tokens.estimator import GENERAL

NO_RECORD = (
    "There is no record of a run to hold a replay against. Only PentAGI's msgchains rows and its "
    "Langfuse traces have one."
)


class Tally(NamedTuple):
    """The billed and the replayed input tokens of some calls."""

    agent: str  # or a kind of single exchange
    calls: int
    billed: int
    replayed: int

    @property
    def label(self) -> str:
        return agent_title(self.agent)

    @property
    def difference(self) -> str:
        off = round(self.replayed / self.billed - 1, 3)
        return f"{off:+.1%}".replace("-", "−") if off else "0.0%"


class SettingRow(NamedTuple):
    name: str
    ran_with: str
    is_touched: bool
    current: str
    is_ruled_out: bool


class Verification:
    def __init__(self, flows: Sequence[ParsedFlow]) -> None:
        self.flows = [flow for flow in flows if has_record(flow)]
        self._searches = [
            {role: SettingsSearch(flow.chains, role) for role in ROLES} for flow in self.flows
        ]
        self._all = [search for by_role in self._searches for search in by_role.values()]

    @cached_property
    def tallies(self) -> list[Tally]:
        """A tally for each agent, the largest bill first."""
        by_agent = defaultdict(list)
        for tally in self._each_bill():
            by_agent[tally.agent].append(tally)
        tallies = (_added(agent, its) for agent, its in by_agent.items())
        return sorted(tallies, key=lambda tally: -tally.billed)

    @property
    def total(self) -> Tally:
        return _added("all", self.tallies)

    @cached_property
    def ranges(self) -> dict[Variable, Range | None]:
        """The values that each variable may have had, or None where the flows ran with different
        ones.
        """
        found = [
            {v: r for search in by_role.values() for v, r in ranges_of(search).items()}
            for by_role in self._searches
        ]
        return {
            variable: overlap([by_variable[variable] for by_variable in found])
            for variable in VARIABLES
        }

    @cached_property
    def billed_cost(self) -> float | None:
        chains = (chain for flow in self.flows for chain in flow.chains)
        usages = [bill.usage for chain in chains for bill in chain.log.bills]
        billed = total_usage(usages + [e.usage for flow in self.flows for e in flow.log.exchanges])
        return billed.input_dollars + billed.output_dollars or None

    @cached_property
    def replayed_cost(self) -> float | None:
        """The cost of a replay on the flows' own models, as the workbench has it."""
        costs = []
        for flow, searches in zip(self.flows, self._searches, strict=True):
            trials = {role: search.closest for role, search in searches.items()}
            preset = Preset(trials["agent"].settings, trials["assistant"].settings)
            is_guarded = any(trial.guard_window for trial in trials.values())
            release = releases.NEWEST if is_guarded else releases.UNGUARDED
            scenario = Scenario(changes=(Change("pentagi", release.key),)).with_settings(preset)
            costs.append(analyse([flow], scenario).total_cost)
        return total_cost(costs).dollars

    @property
    def cost_line(self) -> str:
        if not self.billed_cost or not self.replayed_cost:
            return ""
        return (
            f"Input and output were billed at {units.dollars(self.billed_cost)}, and the replay "
            f"comes to about {units.dollars(self.replayed_cost)}: "
            f"{_how_far(self.billed_cost, self.replayed_cost)}."
        )

    @property
    def accuracy(self) -> str:
        """The error on single bills.

        The totals agree better, since the rates were fitted to them.
        """
        fits = (fit for flow in self.flows for fit in flow.calibration.models.values())
        errors = [fit.estimator.error for fit in fits if fit.estimator]
        if not errors:
            return "The bill could not be used to fit the estimate."
        return (
            "The estimate is fitted to this bill. Its error, on bills left out of the fit, is "
            f"about {max(errors):.0%}."
        )

    def settings(self, preset: Preset | None = None) -> list[SettingRow]:
        wrong = self.ruled_out(preset) if preset else []
        return [
            SettingRow(
                variable.name,
                its.told(variable) if its else "differs between the flows",
                its is None or its.is_touched,
                shown(variable, preset[variable]) if preset else "",
                variable in wrong,
            )
            for variable, its in self.ranges.items()
        ]

    @property
    def is_explained(self) -> bool:
        return all(search.is_explained for search in self._all)

    def reproduces(self, preset: Preset) -> bool:
        trials = (search.reproduces(effective(preset.of(search.role))) for search in self._all)
        return bool(self.flows) and all(trials)

    def ruled_out(self, preset: Preset) -> list[Variable]:
        """List the variables whose values alone show that the flows did not run with the preset."""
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
        return (
            f"PentAGI billed {total.billed:,} input tokens for {units.counted(total.calls, 'call')}"
            f", and the replay estimates {total.replayed:,}: "
            f"{_how_far(total.billed, total.replayed)}."
        )

    def answer(self, preset: Preset, name: str) -> str:
        """Say whether the flows ran with a preset.

        `name` is what the sentence calls that preset.
        """
        if self.reproduces(preset):
            return f"The record agrees with {name}: a replay makes the same summaries."
        if not self.is_explained:
            return f"No settings reproduce {self.subject}, so neither can {name}."
        if wrong := self.ruled_out(preset):
            others = f" and {len(wrong) - 1} more" if wrong[1:] else ""
            why = (
                f"the summaries rule out {wrong[0].name}={wrong[0].spell(preset[wrong[0]])}{others}"
            )
        else:
            why = "a replay makes other summaries"
        return f"{self.subject.capitalize()} did not run with {name}: {why}."

    @cached_property
    def caveats(self) -> list[str]:
        chains = [chain for flow in self.flows for chain in flow.chains]
        windows = sorted({search.closest.guard_window or 0 for search in self._all} - {0})
        caveats = [*filter(None, [notes.cut_by_server(self.flows)])]
        if partial := sum(bool(chain.gaps) for chain in chains):
            caveats.append(
                f"{units.counted(partial, 'chain')} came back only in part, so the replay can fall "
                "short of the bill there, and those parts tell less of the settings."
            )
        if any(
            exchange.kind == "reflector" for flow in self.flows for exchange in flow.log.exchanges
        ):
            caveats.append(
                "An agent's answer with no tool call is billed and not stored, so the replay of "
                "that agent lacks the call."
            )
        if not self.is_explained:
            caveats.append(
                "No one set of settings makes the recorded summaries. They may have changed during "
                "the run, or the summarizer's calls may have failed."
            )
        if any(search.is_sampled for search in self._all):
            caveats.append("A large flow's settings are told from a sample of its turns.")
        if windows:
            about = " and ".join(f"{round(window, -3):,}" for window in windows[:3])
            caveats.append(f"PentAGI's window guard compacted chains, at about {about} tokens.")
        return caveats

    def _each_bill(self) -> Iterator[Tally]:
        for flow, searches in zip(self.flows, self._searches, strict=True):
            for chain in flow.chains:
                bills = [bill for bill in chain.log.bills if bill.usage.input]
                if not bills or not chain.history.sections:
                    continue
                rerun = Rerun(chain, searches[chain.role].closest)
                schemas = schemas_of(chain, flow.calibration.tool_bytes)
                fits = {
                    name: flow.calibration.of(name) for name in {model_of(b, chain) for b in bills}
                }
                tokens = {
                    name: rerun.tokens(fit.estimator or GENERAL, schemas, rerun.reach(fit))
                    for name, fit in fits.items()
                }
                for bill in bills:
                    calls = tokens[model_of(bill, chain)][rerun.calls_of(bill)]
                    yield Tally(chain.agent, len(calls), bill.usage.input, sum(calls))
            for exchange in flow.log.exchanges:
                if exchange.usage.input:
                    estimator = flow.calibration.of(exchange.model.name).estimator or GENERAL
                    yield Tally(
                        exchange.kind, 1, exchange.usage.input, estimator.exchange(exchange)
                    )


def _how_far(billed: float, replayed: float) -> str:
    off = replayed / billed - 1
    return "within 0.1%" if abs(off) < 0.001 else f"{abs(off):.1%} {'more' if off > 0 else 'less'}"


def _added(agent: str, tallies: Sequence[Tally]) -> Tally:
    return Tally(
        agent,
        sum(tally.calls for tally in tallies),
        sum(tally.billed for tally in tallies),
        sum(tally.replayed for tally in tallies),
    )
