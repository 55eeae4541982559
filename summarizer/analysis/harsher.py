"""A longer and heavier copy of a chain, to keep the recommender from fitting only the sample."""

from dataclasses import replace

from msgspec import structs

from summarizer.analysis.scenario import Chain
from summarizer.chains.history import History, Section

SUMMARY_GROWTH = 1.5


def harsher(chain: Chain) -> Chain:
    """The chain twice over, with each section's turns doubled.

    In the second half, the largest result also comes before each section's last turn.
    """
    history = chain.history
    results = [pair for pair in history.pairs if pair.kind == "tool"]
    largest = sorted(results, key=lambda pair: pair.size)[-1:]
    sections: list[Section] = []
    for extra in ([], largest):
        for header, pairs, _ in history.sections:
            if not pairs:
                continue
            doubled = pairs * 2
            header = structs.replace(header, system=0 if sections else header.system)
            sections.append(Section(header, (*doubled[:-1], *extra, doubled[-1])))
    longer = History(tuple(sections), history.has_system, history.system_count, history.counted)
    return replace(chain, history=longer)
