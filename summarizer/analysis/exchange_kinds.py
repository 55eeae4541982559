"""A flow's single exchanges, kind by kind, so that a page can show them and link to each."""

from typing import NamedTuple

from summarizer.analysis.totals import Series, Totals
from summarizer.flows.parsed import agent_title

CONDENSING = "condensing"  # the summarizer's calls that shorten a chain, which the settings steer
_TITLES = {CONDENSING: "Summarizer, for chains", "summarizer": "Summarizer, for long results"}


class Request(NamedTuple):
    """One request to a model: a place in a series."""

    series: Series
    place: int


class ExchangeKind(NamedTuple):
    key: str
    series: list[Series]

    @property
    def title(self) -> str:
        return _TITLES.get(self.key) or agent_title(self.key)

    @property
    def requests(self) -> list[Request]:
        return [Request(one, place) for one in self.series for place in range(len(one.requests))]

    def number_of(self, request: Request) -> int:
        """Return a request's number among all of this kind, from 1."""
        before = 0
        for series in self.series:
            if series is request.series:
                break
            before += len(series.requests)
        return before + request.place + 1


def kind_of(series: Series) -> str:
    return CONDENSING if series.chain else series.sender


def exchange_kinds(totals: Totals) -> dict[str, ExchangeKind]:
    kinds: dict[str, ExchangeKind] = {}
    for series in totals.series:
        if series.is_exchange:
            key = kind_of(series)
            kinds.setdefault(key, ExchangeKind(key, [])).series.append(series)
    return kinds
