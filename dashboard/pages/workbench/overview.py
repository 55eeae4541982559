"""The whole flow at a glance: a row for each chain and each kind of single exchange.

A row is a strip of cells, from its first request to its last. A cell's shade is how full the
window is at the fullest of its requests.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby
from typing import NamedTuple

from django.utils.safestring import SafeString, mark_safe

from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.exchange_kinds import ExchangeKind, exchange_kinds
from summarizer.analysis.requests import Requests

SHADES = (0.5, 0.7, 0.85)  # the shares of the room at which a cell turns darker
_MOST_CELLS = 60
_MOST_CHAINS = 300
_LEAST_WIDTH = 6  # in percent of the longest row, so that a short one can be clicked


class Row(NamedTuple):
    title: str
    id: str
    query: str  # that selects it. A click on a cell adds the numbers of the cell's requests.
    requests: int
    strip: SafeString
    fullest: str
    misfits: int
    gaps: str = ""
    is_selected: bool = False

    def as_html(self, link: str) -> SafeString:
        """Lay the row out. A template would take a quarter of the page's time over 200 rows."""
        selected = ' class="selected" aria-current="true"' if self.is_selected else ""
        gaps = (
            self.gaps
            and f' <span class="badge warn" title="{escape(self.gaps)}">partly missing</span>'
        )
        href = escape(f"?{link}&{self.query}")
        tone, sign = (" bad", "✕ ") if self.misfits else ("", "")
        return mark_safe(
            f'<tr{selected}><th scope="row">'
            f'<a id="{escape(self.id)}" href="{href}" data-selects>'
            f"{escape(self.title)}</a>{gaps}</th>"
            f'<td class="num">{self.requests}</td><td class="strip">{self.strip}</td>'
            f'<td class="num{tone}">{sign}{self.fullest}</td></tr>'
        )


class Overview:
    def __init__(
        self, analysis: Analysis, base: Analysis, selected: ChainResult | None, link: str
    ) -> None:
        """Order the chains by how tight they are on the base, so that no change moves a row.

        `link` is the page's query, to which each row adds its own.
        """
        self._peak = max(1, analysis.peak_tokens)
        self.has_windows = analysis.least_headroom is not None
        by_id = {result.chain.id: result for result in analysis.chains}
        ordered = [by_id[result.chain.id] for result in base.worst_first]
        chains = ordered[:_MOST_CHAINS]
        chains += [r for r in ordered[_MOST_CHAINS:] if r is selected or r.calls.misfits][:20]
        self.unlisted = len(ordered) - len(chains)
        kinds = exchange_kinds(analysis).values()
        self._longest = max([len(result.calls) for result in chains], default=1)
        self.chains = [self._of_chain(result, result is selected) for result in chains]
        self.exchanges = [self._of_exchanges(kind) for kind in kinds]
        self.chains_html = SafeString("".join(row.as_html(link) for row in self.chains))
        self.exchanges_html = SafeString("".join(row.as_html(link) for row in self.exchanges))

    def _of_chain(self, result: ChainResult, is_selected: bool) -> Row:
        calls, chain = result.calls, result.chain
        summarized = {summary.call for summary in result.replay.summaries}
        shares = self._shares(calls)
        return Row(
            chain.label,
            f"chain-{chain.id}",
            f"chain={chain.id}&call=",
            len(calls),
            self._strip(shares, calls.misfits, summarized),
            self._fullest([calls], shares),
            len(calls.misfits),
            chain.gaps,
            is_selected,
        )

    def _of_exchanges(self, kind: ExchangeKind) -> Row:
        shares: list[float] = []
        misfits: list[int] = []
        for series in kind.series:
            misfits += (len(shares) + place for place in series.requests.misfits)
            shares += self._shares(series.requests)
        return Row(
            kind.title,
            f"exchanges-{kind.key}",
            f"exchange={kind.key}.",
            len(shares),
            self._strip(shares, misfits, ()),
            self._fullest([series.requests for series in kind.series], shares),
            len(misfits),
        )

    def _shares(self, requests: Requests) -> list[float]:
        """Return each request's share of its room, or with no window, of the flow's largest."""
        room = requests.serving.room
        if room is not None and requests.peak_estimate > requests.serving.lowers_from:
            rooms = map(requests.room_at, range(len(requests)))
            return [n / max(1, its) for n, its in zip(requests.tokens, rooms, strict=True)]
        whole = self._peak if room is None else max(1, room)
        return [tokens / whole for tokens in requests.tokens]

    def _fullest(self, series: Sequence[Requests], shares: Sequence[float]) -> str:
        if not shares:
            return "–"
        if any(requests.serving.room is None for requests in series):
            return f"{max(requests.peak for requests in series):,} tokens"
        return units.percent(max(shares)) if max(shares) < 10 else "no room"

    def _strip(
        self, shares: Sequence[float], misfits: Iterable[int], summarized: Iterable[int]
    ) -> SafeString:
        """Draw a row. It holds only numbers, and a template would take too long over hundreds."""
        if not (count := len(shares)):
            return SafeString("")
        per_cell = -(-count // _MOST_CELLS)
        starts = range(0, count, per_cell)
        fullest = shares if per_cell == 1 else [max(shares[at : at + per_cell]) for at in starts]
        shades = [bisect_left(SHADES, share) for share in fullest]
        over = sorted({place // per_cell for place in misfits})
        parts, left = [], 0
        for shade, run in groupby(shades):
            width = len([*run])
            parts.append(f'<path class="shade-{shade}" d="M{left} 0h{width}v10H{left}z"/>')
            left += width
        marks = {
            "misfit": "".join(f"M{cell} 0h1v10h-1z" for cell in over),
            "cross": "".join(f"M{cell}.2 2l.6 6m0-6l-.6 6" for cell in over),
            "summarized": "".join(
                f"M{cell} 7v6" for cell in sorted({p // per_cell for p in summarized if p < count})
            ),
        }
        parts += [f'<path class="{name}" d="{path}"/>' for name, path in marks.items() if path]
        percent = min(100, max(_LEAST_WIDTH, 100 * count // self._longest))
        return mark_safe(
            f'<svg viewBox="0 0 {len(starts)} 13" preserveAspectRatio="none" width="{percent}%" '
            f'height="16" data-per-cell="{per_cell}" aria-hidden="true">{"".join(parts)}</svg>'
        )
