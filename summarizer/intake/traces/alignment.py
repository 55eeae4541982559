"""Lines a request up with the one before it, across whatever was summarized in between."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct

from summarizer.record.observations import Block


class Entry(Struct, frozen=True, array_like=True, gc=False):
    """A block of a chain as PentAGI last had it, and the part of the history that it stands for."""

    block: Block
    first: int  # turns, from 0; or sections, for a header
    last: int


class Match(NamedTuple):
    """A block of the request: one of the entries, a summary of some, or new if it has none."""

    block: Block
    entries: Sequence[Entry] = ()
    is_same: bool = False


def align(view: Sequence[Entry], request: Sequence[Block]) -> list[Match] | None:
    """Match each block of a request with the chain as it last was, which is the view.

    Return None if the request cannot have grown out of that view.
    """
    if not view:
        return [Match(block) for block in request]
    old = [view[part] for part in _sections([entry.block for entry in view])]
    new = [request[part] for part in _sections(request)]
    if not new:
        return None
    if old[0][0].block.key == new[0][0].key:
        return _by_section(old, new)
    if [block.kind for block in new[0]] != ["header", "summary"]:
        return None
    # The first sections were merged into one. How many shows only in those that follow.
    options = []
    for merged in range(max(1, len(old) - len(new) + 1), len(old) + 1):
        if (rest := _by_section(old[merged:], new[1:])) is not None:
            options.append((shared(rest), merged, rest))
    _, merged, rest = max(options, key=lambda option: option[0])
    headers = [section[0] for section in old[:merged]]
    turns = [entry for section in old[:merged] for entry in section[1:]]
    return [Match(new[0][0], headers), Match(new[0][1], turns), *rest]


def shared(matches: Sequence[Match]) -> int:
    return sum(match.is_same for match in matches)


def _sections(blocks: Sequence[Block]) -> list[slice]:
    starts = [at for at, block in enumerate(blocks) if block.kind == "header" or not at]
    return [slice(*ends) for ends in zip(starts, [*starts[1:], len(blocks)], strict=False)]


def _by_section(
    old: Sequence[Sequence[Entry]], new: Sequence[Sequence[Block]]
) -> list[Match] | None:
    if len(new) < len(old):
        return None
    matches = []
    for number, (entries, blocks) in enumerate(zip(old, new, strict=False), 1):
        if entries[0].block.key != blocks[0].key:
            return None
        turns = _by_turn(entries[1:], blocks[1:], is_last=number == len(old))
        if turns is None:
            return None
        matches += [Match(blocks[0], entries[:1], is_same=True), *turns]
    return matches + [Match(block) for section in new[len(old) :] for block in section]


def _by_turn(
    entries: Sequence[Entry], blocks: Sequence[Block], is_last: bool
) -> list[Match] | None:
    matches: list[Match] = []
    entry_at = block_at = 0
    for entry_to, block_to in [*_in_common(entries, blocks), (len(entries), len(blocks))]:
        gone, come = entries[entry_at:entry_to], blocks[block_at:block_to]
        count = min(len(gone), len(list(takewhile(lambda block: block.kind == "summary", come))))
        is_end = entry_to == len(entries)
        # A restore drops a last turn that got no results.
        dropped = is_last and is_end and [entry.block.kind for entry in gone] == ["tool"]
        if (gone and not count and not dropped) or (come[count:] and not (is_last and is_end)):
            return None
        # Of summaries in a row, the first is of the oldest turns, and each other of one large turn.
        stop = len(gone) - count + 1
        for number, block in enumerate(come[:count]):
            matches.append(Match(block, gone[stop + number - 1 if number else 0 : stop + number]))
        matches += map(Match, come[count:])
        if not is_end:
            matches.append(Match(blocks[block_to], [entries[entry_to]], is_same=True))
        entry_at, block_at = entry_to + 1, block_to + 1
    return matches


def _in_common(entries: Sequence[Entry], blocks: Sequence[Block]) -> list[tuple[int, int]]:
    """Pair the places of the turns that both have.

    It goes from the start while they agree, and then from the end, since an agent may repeat a
    turn.
    """
    start = 0
    while start < min(len(entries), len(blocks)) and entries[start].block.key == blocks[start].key:
        start += 1
    places: dict[int, list[int]] = {}
    for at in range(start, len(entries)):
        places.setdefault(entries[at].block.key, []).append(at)
    found: list[tuple[int, int]] = []
    for at in reversed(range(start, len(blocks))):
        block, before = blocks[at], found[-1][0] if found else len(entries)
        alike = [place for place in places.get(block.key, ()) if place < before]
        # PentAGI mends the arguments of an answer, and renews the ids for another provider.
        if not found and start < len(entries) and block.ids and block.ids == entries[-1].block.ids:
            alike = alike or [len(entries) - 1]
        if alike:
            found.append((max(alike, key=lambda p: (entries[p].block.ids == block.ids, p)), at))
    return [*((at, at) for at in range(start)), *reversed(found)]
