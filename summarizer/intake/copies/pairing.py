"""Lines up two copies of a chain. Either may lack turns, or hold them cut or summarized.

It compares text, since cuts change it. `traces/alignment.py` has only digests, and nothing cut.
"""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from summarizer.intake.copies.pieces import Piece, Pieces, fuller_copy, without_known_head

_ASK = "ask"  # PentAGI overwrites its result with the user's answer
_MOST_COMPARISONS = 20_000  # past these, turns that may be cut copies are kept twice


class Pair(NamedTuple):
    """One place in the chain. `kept` is None for a piece that the other copy has in more detail."""

    old: Piece | None
    new: Piece | None
    kept: Piece | None


class Pairing:
    def __init__(self, olds: Pieces, news: Pieces) -> None:
        self._olds, self._news = olds, news
        self._comparisons = 0
        self._places: dict[object, list[int]] = defaultdict(list)
        for place, piece in enumerate(olds.all):
            self._places[piece.identity].append(place)
        matches = self._matches()
        ends = (matches[-1][0] + 1, matches[-1][1] + 1) if matches else (0, 0)
        old_end, new_end = olds.all[ends[0] :], news.all[ends[1] :]
        self.old_is_later = _lateness(old_end) > _lateness(new_end)
        self.new_is_later = _lateness(new_end) > _lateness(old_end)
        self.diverges = False
        self.pairs: list[Pair] = []
        old_at = new_at = 0
        for old, new, kept in matches:
            self._add_gap(olds.all[old_at:old], news.all[new_at:new], is_closed=True)
            self.pairs.append(self._pair(olds.all[old], news.all[new], kept))
            old_at, new_at = old + 1, new + 1
        self._add_gap(old_end, new_end, is_closed=False)

    def _matches(self) -> list[tuple[int, int, Piece]]:
        olds, news = self._olds.all, self._news.all
        matches = []
        old = new = 0
        while old < len(olds) and new < len(news):
            if kept := self._match(olds[old], news[new]):
                matches.append((old, new, kept))
                old, new = old + 1, new + 1
                continue
            old_stop, new_stop = self._next_in_common(old, new)
            for at in range(new, new_stop):
                for candidate in range(old, old_stop):
                    if self._comparisons > _MOST_COMPARISONS:
                        break
                    self._comparisons += 1
                    if kept := self._match(olds[candidate], news[at]):
                        matches.append((candidate, at, kept))
                        old = candidate + 1
                        break
            old, new = old_stop, new_stop
        return matches

    def _match(self, old: Piece, new: Piece) -> Piece | None:
        if old.identity == new.identity:
            if new.messages[0].outline.reasoning and not old.messages[0].outline.reasoning:
                return replace(new, in_cut_prompt=old.in_cut_prompt and new.in_cut_prompt)
            # The stored copy may still have its call ids and reasoning.
            return replace(old, in_cut_prompt=False) if not new.in_cut_prompt else old
        fuller = fuller_copy(old, new, self._olds, self._news)
        if fuller is None and _is_same_question(old, new):
            return max(old, new, key=lambda piece: piece.size)
        return old if fuller and fuller.identity == old.identity else fuller

    def _next_in_common(self, old: int, new: int) -> tuple[int, int]:
        """Find the nearest places at which the two copies agree again, or else their ends."""
        best, distance = (len(self._olds.all), len(self._news.all)), float("inf")
        for at in range(new, len(self._news.all)):
            if at - new >= distance:
                break
            places = self._places.get(self._news.all[at].identity, [])
            index = bisect_left(places, old)
            if index < len(places) and (found := places[index] - old + at - new) < distance:
                best, distance = (places[index], at), found
        return best

    def _pair(self, old: Piece, new: Piece, kept: Piece) -> Pair:
        is_settled = self.old_is_later or self.new_is_later
        later, earlier = (old, new) if self.old_is_later else (new, old)
        is_answered = is_settled and not later.in_cut_prompt and _is_same_question(earlier, later)
        return Pair(old, new, later if is_answered else kept)

    def _add_gap(self, olds: list[Piece], news: list[Piece], *, is_closed: bool) -> None:
        """Decide what to keep of a stretch in which the copies differ.

        A closed gap ends where they agree again, so both cover the same turns. At the end of the
        chain, one copy may simply run on.
        """
        kept_olds, kept_news = olds, news
        if is_closed and olds and _holds_as_much(olds, news):
            kept_news = []
        elif is_closed and any(piece.is_turn for piece in news):
            has_turns = any(piece.is_turn for piece in olds)
            kept_olds = [piece for piece in olds if has_turns and not piece.is_summary]
        elif not is_closed and self.old_is_later:
            kept_news = _without_last_request(news)
        elif not is_closed and news:
            kept_olds = _without_last_request(olds)
        self.diverges |= _is_whole(olds) and _is_whole(news)
        from_old = [Pair(own, None, kept) for own, kept in _kept(olds, kept_olds, kept_news)]
        from_new = [Pair(None, own, kept) for own, kept in _kept(news, kept_news, kept_olds)]
        self.pairs += from_new + from_old if self.old_is_later else from_old + from_new


def _kept(
    pieces: list[Piece], chosen: list[Piece], others: list[Piece]
) -> list[tuple[Piece, Piece | None]]:
    known = {piece.texts[:-1]: piece for piece in reversed(others) if piece.is_turn and piece.texts}
    kept = {piece: without_known_head(piece, known) for piece in chosen}
    return [(piece, kept.get(piece)) for piece in pieces]


def _lateness(end: list[Piece]) -> tuple[bool, ...]:
    """Return a key by which the later of two different ends sorts last.

    The later one went on to a new request, or has summarized the other.
    """
    return (
        bool(end) and end[0].is_request,
        any(not piece.is_request for piece in end),
        any(piece.is_summary or piece.in_cut_prompt for piece in end),
    )


def _is_same_question(old: Piece, new: Piece) -> bool:
    if _ASK not in old.calls or old.calls != new.calls or len(old.texts) != len(new.texts):
        return False
    return sum(one != other for one, other in zip(old.texts, new.texts, strict=True)) == 1 and (
        old.texts[: -len(old.calls)] == new.texts[: -len(new.calls)]
    )


def _holds_as_much(one: list[Piece], other: list[Piece]) -> bool:
    def amounts(pieces: list[Piece]) -> tuple[int, int]:
        return sum(piece.is_turn for piece in pieces), sum(piece.size for piece in pieces)

    return all(ours >= theirs for ours, theirs in zip(amounts(one), amounts(other), strict=True))


def _without_last_request(end: list[Piece]) -> list[Piece]:
    """Drop a last request that got no answer, since a restore replaces it."""
    return end[:-1] if end and end[-1].is_request else end


def _is_whole(pieces: list[Piece]) -> bool:
    is_damaged = any(piece.is_summary or piece.in_cut_prompt for piece in pieces)
    return not is_damaged and any(piece.is_turn for piece in pieces)
