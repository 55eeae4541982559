"""The measures of any set of chains and single exchanges: a chain, an agent, a flow or forty."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from propcache.api import cached_property

from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.cost import Cost, Traffic, total_cost
from summarizer.analysis.look_backs import LookBacks
from summarizer.analysis.requests import Requests
from summarizer.flows.parsed import ParsedFlow


class Series(NamedTuple):
    """Some requests, and where they come from."""

    requests: Requests
    flow: ParsedFlow
    sender: str  # an agent, or a kind of single exchange
    chain: ChainResult | None  # for a summarizer's prompts, the chain that they condense
    is_exchange: bool


@dataclass(frozen=True, eq=False)
class Totals:
    """The measures of some chains and single exchanges together."""

    series: list[Series]
    chains: list[ChainResult]

    @property
    def exchanges(self) -> list[Requests]:
        """The single exchanges that are sent whatever the settings say."""
        return [series.requests for series in self.series if not series.chain]

    def _sum(self, measure: Callable[[Requests], list[int]]) -> int:
        return sum(len(measure(series.requests)) for series in self.series)

    @cached_property
    def calls(self) -> int:
        """The number of the agents' calls, next calls included."""
        return sum(len(series.requests) for series in self.series if not series.is_exchange)

    @cached_property
    def single_exchanges(self) -> int:
        return sum(len(series.requests) for series in self.series if series.is_exchange)

    @property
    def requests(self) -> int:
        return self.calls + self.single_exchanges

    @cached_property
    def unjudged(self) -> list[Series]:
        """The series whose model's window is unknown."""
        return [series for series in self.series if series.requests.serving.room is None]

    @cached_property
    def misfits(self) -> int:
        return self._sum(lambda requests: requests.misfits)

    @property
    def judged_misfits(self) -> int | None:
        return None if self.least_headroom is None else self.misfits

    @property
    def misfit_calls(self) -> int | None:
        of_agents = (len(one.requests.misfits) for one in self.series if not one.is_exchange)
        return None if self.least_headroom is None else sum(of_agents)

    @property
    def misfit_exchanges(self) -> int | None:
        return None if (calls := self.misfit_calls) is None else self.misfits - calls

    @cached_property
    def windows(self) -> set[int | None]:
        return {series.requests.serving.model.window for series in self.series}

    @cached_property
    def close_calls(self) -> int:
        """The number of requests that fit, but by less than the estimate's error."""
        return self._sum(lambda requests: requests.at_risk) - self.misfits

    @property
    def surely_over(self) -> int:
        return self._sum(lambda requests: requests.surely_over)

    @property
    def unavoidable(self) -> int:
        return sum(len(result.unavoidable) for result in self.chains)

    @cached_property
    def has_overflowed(self) -> bool:
        """Whether a server that the deployment still has refused a prompt as too long."""
        return any(series.requests.serving.refusals.has_overflowed for series in self.series)

    @property
    def crashes(self) -> bool:
        return any(result.crashes for result in self.chains)

    @property
    def fits(self) -> bool | None:
        if self.misfits or self.crashes:
            return False
        return None if self.unjudged or not self.series else True

    @cached_property
    def peak_tokens(self) -> int:
        return max((series.requests.peak for series in self.series), default=0)

    @cached_property
    def least_headroom(self) -> int | None:
        return _least(series.requests.least_headroom for series in self.series)

    @property
    def least_estimated_headroom(self) -> int | None:
        """The least headroom by the guard's own rough count, where there is a guard."""
        guarded = (one.requests for one in self.series if one.requests.serving.model.guard_window)
        return _least(requests.least_estimated_headroom for requests in guarded)

    @cached_property
    def worst(self) -> Series:
        return min(self.series, key=lambda series: gravity(series.requests))

    @cached_property
    def window_needed(self) -> int | None:
        needed = [result.window_needed for result in self.chains]
        needed += [requests.window_needed for requests in self.exchanges]
        return max(needed, default=0) or None

    @property
    def safe_max_tokens(self) -> int | None:
        windows = (
            (series.requests.serving.model.window, series.requests.highest)
            for series in self.series
        )
        limits = (series.requests.serving.max_tokens_limit for series in self.series)
        return _least([*(window - peak for window, peak in windows if window), *limits])

    @property
    def error(self) -> float:
        return max((series.requests.error for series in self.series), default=0)

    @cached_property
    def summaries(self) -> int:
        return sum(result.replay.written for result in self.chains)

    @property
    def cut_prompts(self) -> int:
        return sum(len(result.cut_prompts) for result in self.chains)

    @property
    def share_condensed(self) -> float:
        whole = sum(result.chain.history.unsummarized for result in self.chains)
        return 1 - sum(result.sent for result in self.chains) / whole if whole else 0

    @cached_property
    def verbatim(self) -> int:
        answered = sum(result.answered for result in self.chains)
        return sum(result.verbatim_sum for result in self.chains) // max(1, answered)

    @cached_property
    def look_backs(self) -> LookBacks:
        return LookBacks(
            *map(sum, zip(*(result.look_backs for result in self.chains), strict=True))
        )

    @property
    def look_backs_kept(self) -> int | None:
        return self.look_backs.kept if self.look_backs.total else None

    @property
    def repeats(self) -> int:
        return self.look_backs.repeats

    @property
    def cost(self) -> Cost:
        """The part of the cost that the settings steer."""
        return total_cost(traffic.cost() for chain in self.chains for traffic in chain.traffic)

    @cached_property
    def total_cost(self) -> Cost:
        return total_cost(traffic.cost() for traffic in self._traffic())

    @cached_property
    def cost_without_hits(self) -> Cost:
        return total_cost(traffic.cost(cache_hits=0) for traffic in self._traffic())

    def _traffic(self) -> Iterator[Traffic]:
        for chain in self.chains:
            yield from chain.traffic
            yield Traffic(chain.setup.serving, written=chain.answers.tokens)
        yield from (Traffic(e.serving, sum(e.tokens), sum(e.answers)) for e in self.exchanges)


def series_of(chains: list[ChainResult]) -> list[Series]:
    series = [
        Series(result.calls, result.flow, result.chain.agent, result, False) for result in chains
    ]
    series += [Series(result.prompts, result.flow, "summarizer", result, True) for result in chains]
    return [one for one in series if one.requests.tokens]


def of_chain(result: ChainResult) -> Totals:
    """Total one chain. Its summarizer's prompts go to another model, and are left out."""
    return Totals([series for series in series_of([result]) if not series.is_exchange], [result])


def gravity(requests: Requests) -> tuple[bool, float, int]:
    """Return a sort key that puts the worst requests first."""
    headroom = float("inf") if requests.least_headroom is None else requests.least_headroom
    return not requests.misfits, headroom, -requests.peak


def _least(values: Iterable[int | None]) -> int | None:
    return min((value for value in values if value is not None), default=None)
