"""One pass of PentAGI's summarizer: three steps over a live chain."""

from collections.abc import Callable
from dataclasses import replace

from summarizer.engine.chain import LiveChain
from summarizer.engine.summaries import Step, UnwrittenError
from summarizer.settings import Settings

RECENT_KEPT_PERCENT = 75
MERGE_MARGIN = 1000

# Gets the chain before step 3, the number of its older sections, and how many are to be merged.
MergeWatcher = Callable[[LiveChain, int, int], None]


def run_pass(
    chain: LiveChain,
    settings: Settings,
    owner: Step | None = None,
    watch_merge: MergeWatcher | None = None,
) -> None:
    """Each step is entered only when its limit is passed, which keeps an idle pass quick."""
    chain.owner, chain.checkpoint = owner, None
    sections = chain.sections
    count = len(sections)
    older = count - settings.keep_qa_sections if count > settings.keep_qa_sections else 0
    try:
        if chain.settled < older:
            _summarize_older(chain, older)
        if settings.preserve_last:
            for index in range(older, count):
                if sections[index].largest > settings.max_bp_bytes:
                    _summarize_oversized(chain, index, settings.max_bp_bytes)
                if sections[index].size > settings.last_sec_bytes:
                    _shorten_recent(chain, index, settings.last_sec_bytes)
        if not settings.use_qa:
            return
        too_long = count > settings.max_qa_sections or chain.size > settings.max_qa_bytes
        # One section that is already a summary is never merged.
        if older > 1 or (older and not sections[0].is_one_summary):
            merged = _sections_to_merge(chain, older, settings) if too_long else 0
            if watch_merge:
                watch_merge(chain, older, merged)
            if merged:
                chain.merge(merged, settings.sum_human_in_qa)
        elif too_long and count < settings.keep_qa_sections and chain.underfilled_at is None:
            chain.underfilled_at = chain.calls - 1
    except UnwrittenError:
        chain.undo_pass()


def never_underfilled(settings: Settings) -> Settings:
    """One tool result can pass any `max_qa_bytes` in a first section, so only 1 is always met."""
    is_exposed = settings.use_qa and settings.keep_qa_sections > 1
    return replace(settings, keep_qa_sections=1) if is_exposed else settings


def _summarize_older(chain: LiveChain, older: int) -> None:
    """Step 1. Size plays no part, so a short answer can grow."""
    for index in range(chain.settled, older):
        section = chain.sections[index]
        if section.turns and not section.is_one_summary:
            chain.replace(index, 0, len(section.turns), Step.OLDER, carry=False)
    chain.settled = older


def _summarize_oversized(chain: LiveChain, index: int, limit: int) -> None:
    """Step 2a, the only step that survives a failure: that turn stays."""
    for place, turn in enumerate(chain.sections[index].turns[:-1]):
        if turn.size > limit and not turn.condensed:
            try:
                chain.replace(index, place, place + 1, Step.OVERSIZED, carry=True)
            except UnwrittenError:
                continue


def _shorten_recent(chain: LiveChain, index: int, limit: int) -> None:
    """Step 2b. The header and the last turn always stay."""
    section = chain.sections[index]
    turns = section.turns
    if len(turns) < 2:
        return
    room = limit * RECENT_KEPT_PERCENT // 100 - section.header.size - turns[-1].size
    replaced = len(turns) - 1
    while replaced and turns[replaced - 1].size <= room:
        replaced -= 1
        room -= turns[replaced].size
    if replaced > 1 or (replaced == 1 and turns[0].kind != "summary"):
        chain.replace(index, 0, replaced, Step.RECENT, carry=True)


def _sections_to_merge(chain: LiveChain, older: int, settings: Settings) -> int:
    """Step 3."""
    sections = chain.sections
    too_many = len(sections) - settings.max_qa_sections
    merged, kept = 0, chain.size + MERGE_MARGIN
    while merged < older and (merged < too_many or kept > settings.max_qa_bytes):
        kept -= sections[merged].size
        merged += 1
    return 0 if merged == 1 and sections[0].is_one_summary else merged
