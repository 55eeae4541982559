"""A longer and heavier copy of a chain, to keep the recommender from fitting only the sample."""

from dataclasses import replace
from itertools import count

from msgspec import structs

from summarizer.analysis.scenario import Chain
from summarizer.chains.history import History, Section

SUMMARY_GROWTH = 1.5


def harsher(chain: Chain) -> Chain:
    """The chain twice over, with each section's turns doubled.

    In the second half, the largest result also comes before each section's last turn.
    """
    history = chain.history
    results = [turn for turn in history.turns if turn.kind == "tool"]
    largest = sorted(results, key=lambda turn: turn.size)[-1:]
    sections: list[Section] = []
    places = count()
    for extra in ([], largest):
        for header, turns, _ in history.sections:
            if not turns:
                continue
            number, doubled = len(sections), turns * 2
            system = 0 if sections else header.system
            header = structs.replace(header, first=number, last=number, system=system)
            longer = zip((*doubled[:-1], *extra, doubled[-1]), places, strict=False)
            moved = [structs.replace(turn, first=at, last=at) for turn, at in longer]
            sections.append(Section(header, tuple(moved)))
    return replace(
        chain, history=History(tuple(sections), history.has_system, history.system_counts)
    )
