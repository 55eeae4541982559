"""Which chain and call a page shows."""

from dataclasses import dataclass

from django.http import QueryDict

from dashboard.web.fields import whole_number
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult

NEWEST = "newest"  # the call that moves on with a live flow


@dataclass(frozen=True)
class Selection:
    result: ChainResult | None  # the chain that the URL names, or else the worst
    call: int  # from 0. The URL counts from 1, as the page does.
    zoom: range
    params: dict[str, str]  # the shortest query that selects it

    @classmethod
    def parse(cls, given: QueryDict, analysis: Analysis) -> "Selection":
        chain_id, role, ranked = (
            whole_number(given.get("chain")),
            given.get("role"),
            analysis.worst_first,
        )
        pinned = next((each for each in ranked if each.chain.id == chain_id), None)
        of_role = next((each for each in ranked if each.chain.role == role), None)
        result = pinned or of_role or next(iter(ranked), None)
        if result is None:
            return cls(None, 0, range(0), {})
        params = {"chain": str(chain_id)} if pinned else {}
        if not pinned and result is not ranked[0]:
            params["role"] = result.chain.role
        # A link from another flow names a chain, and so a call, that this one lacks.
        asked = given.get("call", "") if pinned or not given.get("chain") else ""
        call, last = result.calls.worst, max(1, len(result.calls))
        if number := last if asked == NEWEST else whole_number(asked):
            call, params["call"] = min(number, last) - 1, asked
        start, _, stop = given.get("zoom", "").partition("-")
        return cls(
            result, call, range((whole_number(start) or 1) - 1, whole_number(stop) or 0), params
        )
