"""Which chain the charts show, and which request the inspector shows."""

from dataclasses import dataclass

from django.http import QueryDict

from dashboard.web.fields import whole_number
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.exchange_kinds import Request, exchange_kinds
from summarizer.analysis.requests import Requests

NEWEST = "newest"  # the call that moves on with a live flow


@dataclass(frozen=True)
class Selection:
    result: ChainResult | None
    call: int  # from 0. The URL counts from 1, as the page does.
    zoom: range
    params: dict[str, str]  # the shortest query that selects it
    exchange: Request | None = None  # the inspector then shows this in place of the call

    @classmethod
    def parse(cls, given: QueryDict, analysis: Analysis, base: Analysis) -> "Selection":
        """Select what the query names, or else the chain that is the tightest on the base.

        No change moves that chain, so the charts stay where the operator is looking.
        """
        if not analysis.chains:
            return cls(None, 0, range(0), {})
        by_id = {result.chain.id: result for result in analysis.chains}
        named = by_id.get(whole_number(given.get("chain")) or 0)
        result = named or by_id[base.worst_first[0].chain.id]
        params = {"chain": str(result.chain.id)} if named else {}
        # A link from another flow names a chain, and so a call, that this one lacks.
        asked = given.get("call", "") if named or not given.get("chain") else ""
        call = result.calls.worst
        if asked == NEWEST:
            call, params["call"] = max(0, len(result.calls) - 1), NEWEST
        elif places := _places(asked, len(result.calls)):
            call = max(places, key=lambda place: _tightness(result.calls, place))
            params["call"] = str(call + 1)
        exchange, name = _exchange(given.get("exchange", ""), analysis)
        if exchange:
            params["exchange"] = name
        start, _, stop = given.get("zoom", "").partition("-")
        zoom = range((whole_number(start) or 1) - 1, whole_number(stop) or 0)
        return cls(result, call, zoom, params, exchange)


def _places(text: str, count: int) -> range:
    """Read a number, or a stretch such as 12-18, which is how a click on a long row arrives."""
    first, _, last = text.partition("-")
    if not (start := whole_number(first)) or not count:
        return range(0)
    return range(min(start, count) - 1, min(max(start, whole_number(last) or 0), count))


def _tightness(requests: Requests, place: int) -> int:
    return requests.tokens[place] if requests.serving.room is None else -requests.headroom_at(place)


def _exchange(text: str, analysis: Analysis) -> tuple[Request | None, str]:
    """Find a single exchange that is named like `adviser.3`, and give its shortest name."""
    key, _, numbers = text.rpartition(".")
    if not key or not (kind := exchange_kinds(analysis).get(key)):
        return None, ""
    requests = kind.requests

    def tightness(place: int) -> int:
        return _tightness(requests[place].series.requests, requests[place].place)

    place = max(_places(numbers, len(requests)) or range(len(requests)), key=tightness)
    return requests[place], f"{key}.{place + 1}"
