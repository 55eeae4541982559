"""One pass of PentAGI's summarizer, which takes three steps over a live chain.

Step 1 summarizes each older section. Step 2 shortens the recent sections. Step 3 merges the oldest
sections into one. A setting is compared only where the answer matters, which keeps the ranges in
`comparing` wide.
"""

from summarizer.engine.chain import LiveChain
from summarizer.engine.comparing import Limit, Limits
from summarizer.engine.summaries import Step, UnwrittenError

RECENT_KEPT_PERCENT = 75
MERGE_MARGIN = 1000


def run_pass(chain: LiveChain, limits: Limits, owner: Step | None = None) -> None:
    """Run the three steps. If a summary cannot be written, undo the pass.

    An amount under a limit's `least` cannot be over that limit. Checking that first saves a call,
    and so keeps a pass that has nothing to do quick.
    """
    chain.owner, chain.checkpoint = owner, None
    sections, turn_limit, section_limit = chain.sections, limits.max_bp_bytes, limits.last_sec_bytes
    count = len(sections)
    try:
        if count - chain.settled > (limits.keep_qa_sections.least or 1):
            _summarize_older(chain, limits.keep_qa_sections)
        for index in range(chain.settled, count):
            if (size := sections[index].largest) > turn_limit.least and turn_limit.passed_by(size):
                _summarize_oversized(chain, index, limits)
            size = sections[index].size
            if size > section_limit.least and section_limit.passed_by(size):
                _shorten_recent(chain, index, limits)
        # One section that is already a summary is never merged alone.
        if count < 2 or (count == 2 and sections[0].is_one_summary):
            return
        may_merge = count > limits.max_qa_sections.least or chain.size > limits.max_qa_bytes.least
        if may_merge and (merged := _sections_to_merge(chain, limits)) and limits.use_qa.is_on():
            chain.merge(merged, limits.sum_human_in_qa.is_on())
    except UnwrittenError:
        chain.undo_pass()


def is_underfilled(chain: LiveChain, limits: Limits) -> bool:
    """Tell whether a merge is due in a chain that has fewer sections than it keeps.

    That is the state in which PentAGI v2.0 crashes.
    """
    return (
        not limits.keep_qa_sections.passed_by(len(chain.sections) + 1)
        and _is_too_long(limits, len(chain.sections), chain.size)
        and limits.use_qa.is_on()
    )


def _summarize_older(chain: LiveChain, keep: Limit) -> None:
    """Step 1: replace each older section by one summary, even if the summary is larger."""
    count = len(chain.sections)
    for index in range(chain.settled, count - 1):
        section = chain.sections[index]
        if section.turns and not section.is_one_summary:
            if not keep.passed_by(count - index):
                return
            chain.replace(index, 0, len(section.turns), Step.OLDER, carry=False)
        chain.settled = index + 1


def _summarize_oversized(chain: LiveChain, index: int, limits: Limits) -> None:
    """Step 2a: summarize each oversized turn but the newest.

    It is the only step that survives a failed summary. That turn then stays as it is.
    """
    section, limit = chain.sections[index], limits.max_bp_bytes
    if not limits.preserve_last.is_on():
        return
    for place, turn in enumerate(section.turns[:-1]):
        if not turn.looks_condensed and limit.passed_by(turn.size):
            try:
                chain.replace(index, place, place + 1, Step.OVERSIZED, carry=True)
            except UnwrittenError:
                continue


def _shorten_recent(chain: LiveChain, index: int, limits: Limits) -> None:
    """Step 2b: summarize the oldest turns of a section. The header and the last turn stay."""
    section, limit = chain.sections[index], limits.last_sec_bytes
    turns = section.turns
    if len(turns) < 2:
        return
    kept, replaced = section.header.size + turns[-1].size, len(turns) - 1
    while replaced:
        kept += turns[replaced - 1].size
        needed = -(-kept * 100 // RECENT_KEPT_PERCENT)  # the least limit that keeps so much
        if needed > limit.least and limit.passed_by(needed):
            break
        replaced -= 1
    is_worth_it = replaced > 1 or (replaced == 1 and turns[0].kind != "summary")
    if is_worth_it and limits.preserve_last.is_on():
        chain.replace(index, 0, replaced, Step.RECENT, carry=True)


def _sections_to_merge(chain: LiveChain, limits: Limits) -> int:
    """Step 3: count the oldest sections that have to become one."""
    sections, count = chain.sections, len(chain.sections)
    fewest = 2 if sections[0].is_one_summary else 1
    if not _is_too_long(limits, count, chain.size):
        return 0
    merged, kept = fewest - 1, chain.size + MERGE_MARGIN - (fewest - 1) * sections[0].size
    while _is_too_long(limits, count - merged, kept):
        if not limits.keep_qa_sections.passed_by(count - merged):
            break
        kept -= sections[merged].size
        merged += 1
    return merged if merged >= fewest else 0


def _is_too_long(limits: Limits, count: int, size: int) -> bool:
    return limits.max_qa_sections.passed_by(count) or limits.max_qa_bytes.passed_by(size)
