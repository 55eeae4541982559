"""Makes a what-if: the chain as it would be if no tool result were over some size."""

from dataclasses import replace
from functools import partial

from msgspec import structs

from summarizer.chains.history import Turn
from summarizer.chains.memo import remembered
from summarizer.flows.parsed import ParsedChain
from summarizer.text.counts import TextCounts


def with_results_capped(chain: ParsedChain, most: int | None) -> ParsedChain:
    history = chain.history
    if not most or all(turn.condensed or turn.largest_result[0] <= most for turn in history.turns):
        return chain
    capped = partial(history.with_turns, partial(_capped_turn, most=most))
    return replace(chain, history=remembered(history, most, capped))


def _capped_turn(turn: Turn, most: int) -> Turn:
    cut = sum(max(0, size - most) for size in turn.result_sizes)
    if turn.condensed or not cut:
        return turn
    counts = turn.counts
    kept = max(0, 1 - cut / (counts.size or 1))
    return structs.replace(
        turn,
        size=turn.size - cut,
        counts=_scaled(counts, kept),
        result_sizes=tuple(min(size, most) for size in turn.result_sizes),
        largest_result=(most, turn.largest_result[1]),
    )


def _scaled(counts: TextCounts, share: float) -> TextCounts:
    names = set(counts.__struct_fields__) - {"images", "messages"}
    return structs.replace(counts, **{name: round(getattr(counts, name) * share) for name in names})
