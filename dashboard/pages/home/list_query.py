"""What the list of flows is asked: which flows, and in what order."""

from django.http import HttpRequest
from django.urls import reverse

from dashboard.state.links import encoded
from dashboard.web.fields import whole_number
from summarizer import units

# The worst first.
VERDICTS = {
    "bad": "Died, or does not fit",
    "unsure": "Too close to tell",
    "unknown": "Unknown",
    "good": "Fits",
}
SORTS = ("name", "ran", "model", "status", "verdict", "peak", "cost")
_NEWEST_FIRST = "-ran"


class ListQuery:
    def __init__(self, request: HttpRequest) -> None:
        given = request.GET
        self.text = units.one_line(given.get("q", ""))
        self.verdict = verdict if (verdict := given.get("verdict", "")) in VERDICTS else ""
        sort = given.get("sort", "")
        self.sort = sort if sort.removeprefix("-") in SORTS else _NEWEST_FIRST
        self.page = whole_number(given.get("page")) or 1

    @property
    def sorted_by(self) -> str:
        return self.sort.removeprefix("-")

    @property
    def is_descending(self) -> bool:
        return self.sort.startswith("-")

    def link(self, **changes: str | int) -> str:
        params = {"q": self.text, "verdict": self.verdict, "sort": self.sort, **changes}
        usual = (("sort", _NEWEST_FIRST), ("page", 1))
        given = {k: v for k, v in params.items() if v and (k, v) not in usual}
        return f"{reverse('home')}?{encoded(given)}".rstrip("?")
