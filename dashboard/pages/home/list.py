"""One page of the list of flows. A verdict that would hold it up is left for the next request."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.core.paginator import Paginator
from django.db.models import Min, Sum

from dashboard.models import Flow
from dashboard.monitoring.judging import Judge, Judgement
from dashboard.pages.home.list_query import VERDICTS, ListQuery
from dashboard.state.query import spelled_ids
from summarizer import limits

PAGE_SIZE = 50
_AT_ONCE_SECONDS, _AT_ONCE_TURNS = 0.04, 1000
_LATER_SECONDS = 1.0
_LATER_WAIT_MS = 5000  # the watch writes the same verdicts, and must not pass for an import
_JUDGED = ("status", "verdict", "peak", "cost")
_COLUMNS = (  # and whether the first click puts the greatest on top
    ("name", "Flow", False),
    ("status", "How it ended", False),
    ("verdict", "Verdict on your installation", False),
    ("peak", "Peak tokens, as it ran", True),
    ("cost", "Cost, as it ran", True),
    ("ran", "Ran", True),
    ("model", "Model", False),
)
_GRAVITY = {tone: rank for rank, tone in enumerate(VERDICTS)}
_STATUSES = ("died", "running", "waiting", "finished")


class ListedFlow(NamedTuple):
    pk: int
    name: str
    model: str
    pentagi_id: int | None
    updated: datetime
    started: datetime | None
    turns: int


class ListRow(NamedTuple):
    flow: Flow
    listed: ListedFlow
    judgement: Judgement | None
    has_a_namesake: bool  # every PentAGI has a flow 1

    @property
    def status(self) -> str:
        return self.flow.status_now(self.judgement.status) if self.judgement else ""


class Heading(NamedTuple):
    key: str
    label: str
    link: str
    order: str  # as aria-sort spells it, or blank


class FlowList:
    verdicts = VERDICTS
    limit = limits.FLOWS

    def __init__(self, query: ListQuery, *, is_patient: bool = False) -> None:
        """Find and sort the flows.

        A patient request comes from a page that is already shown, and may wait for the verdicts.
        """
        self.query, self.is_patient = query, is_patient
        self.all = Flow.objects.exclude(source=Flow.Source.BUILT_IN)
        self.count = self.all.count()
        self.judged: dict[int, Judgement] = {}
        self.waiting, self.is_stuck = 0, False
        self.needs_all = bool(query.verdict or query.sorted_by in _JUDGED)

        flows = self._found()
        self.searched = len(flows)
        if self.needs_all:
            self._judge(flows)
            flows = self._by_judgement(flows)
        self.matching = flows
        self.page = Paginator(flows, PAGE_SIZE).get_page(query.page)
        if not self.needs_all:
            self._judge(self.page)

    def _found(self) -> list[ListedFlow]:
        rows = self.all.values_list("pk", "name", "model", "pentagi_id", "updated").annotate(
            started=Min("chains__started"), turns=Sum("chains__turns", default=0)
        )
        found = sorted(
            (flow for flow in map(ListedFlow._make, rows) if _matches(flow, self.query.text)),
            key=lambda flow: (flow.started or flow.updated, flow.pk),
            reverse=self.query.sort != "ran",
        )
        if (by := self.query.sorted_by) in ("name", "model"):
            found.sort(
                key=lambda flow: _naturally(getattr(flow, by)), reverse=self.query.is_descending
            )
        return found

    def _judge(self, flows: Sequence[ListedFlow]) -> None:
        judge = Judge(_LATER_WAIT_MS) if self.is_patient else Judge()
        self.judged = judge.kept(
            self.all if self.needs_all else self.all.filter(pk__in=_ids(flows))
        )
        missing = [flow for flow in flows if flow.pk not in self.judged]
        if self.is_patient:
            made = judge.judge(_ids(missing), _LATER_SECONDS)
        else:
            small = [flow for flow in missing if flow.turns <= _AT_ONCE_TURNS]
            made = judge.judge(_ids(small), _AT_ONCE_SECONDS)
        self.judged |= made
        self.waiting = len(missing) - len(made)
        self.is_stuck = self.is_patient and judge.cannot_keep

    def _by_judgement(self, flows: list[ListedFlow]) -> list[ListedFlow]:
        """Filter and sort by verdict.

        Flows that are not judged yet come last, and match no filter.
        """
        query, judged = self.query, self.judged
        if query.verdict:
            flows = [f for f in flows if f.pk in judged and query.verdict in _tones(judged[f.pk])]
        if query.sorted_by not in _JUDGED:
            return flows

        def key(flow: ListedFlow) -> tuple[float, ...]:
            its = judged[flow.pk]
            if query.sorted_by == "verdict":
                return _GRAVITY[_tones(its)[0]], -its.peak_tokens
            if query.sorted_by == "status":
                return (_STATUSES.index(its.status) if its.status in _STATUSES else 1,)
            return its.cost.order if query.sorted_by == "cost" else (its.peak_tokens,)

        known = sorted((f for f in flows if f.pk in judged), key=key, reverse=query.is_descending)
        return known + [flow for flow in flows if flow.pk not in judged]

    @property
    def rows(self) -> list[ListRow]:
        stored = (
            self.all.defer("packed_log", "rows_log")
            .select_related("connection")
            .in_bulk(_ids(self.page))
        )
        names = Counter(self.all.values_list("name", flat=True))
        return [
            ListRow(stored[flow.pk], flow, self.judged.get(flow.pk), names[flow.name] > 1)
            for flow in self.page
            if flow.pk in stored
        ]

    @property
    def headings(self) -> list[Heading]:
        query, headings = self.query, []
        for key, label, starts_high in _COLUMNS:
            order, descends = "", starts_high
            if key == query.sorted_by:
                order = "descending" if query.is_descending else "ascending"
                descends = not query.is_descending
            headings.append(Heading(key, label, query.link(sort="-" * descends + key), order))
        return headings

    @property
    def matching_ids(self) -> str:
        return spelled_ids(sorted(_ids(self.matching)))

    @property
    def is_complete(self) -> bool:
        """Whether it is known which flows match."""
        return not (self.query.verdict and self.waiting)

    @property
    def lacks_windows(self) -> bool:
        shown = (self.judged.get(flow.pk) for flow in self.page)
        return any(
            judgement and judgement.tone == "unknown" and judgement.peak_tokens
            for judgement in shown
        )

    @property
    def done(self) -> int:
        return self.searched - self.waiting

    @property
    def link(self) -> str:
        return self.query.link(page=self.query.page if self.waiting else self.page.number)


def _tones(its: Judgement) -> list[str]:
    """List the verdict filters that find a flow. One that died also counts as not fitting."""
    return [its.tone.replace("so-far", "good"), *(["bad"] if its.status == "died" else [])]


def _matches(flow: ListedFlow, text: str) -> bool:
    """Tell whether all the words are in a flow's name, or all in its model. Numbers match whole."""
    name = flow.name if flow.pentagi_id is None else f"{flow.name} flow {flow.pentagi_id}"
    patterns = [
        rf"(?<![0-9]){word}(?![0-9])" if word.isdecimal() else re.escape(word)
        for word in _folded(text).split()
    ]
    held = (_folded(field) for field in (name, flow.model))
    return not patterns or any(all(re.search(pattern, its) for pattern in patterns) for its in held)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _ids(flows: Sequence[ListedFlow]) -> list[int]:
    return [flow.pk for flow in flows]


def _naturally(name: str) -> str:
    """Return a sort key by which Flow 9 comes before Flow 10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name.casefold())
