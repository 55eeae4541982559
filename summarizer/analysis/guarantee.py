"""The largest call that the engine's rules allow, for any history. docs/guarantee.md derives it."""

from bisect import bisect_right
from dataclasses import dataclass, replace

from summarizer.engine.passes import MERGE_MARGIN, RECENT_KEPT_PERCENT
from summarizer.engine.replay import RESTORE_SETTINGS
from summarizer.engine.summaries import SUMMARY_CALL_BYTES
from summarizer.settings import Settings, effective

_KEPT_BY_RESTORE = RESTORE_SETTINGS.max_qa_sections - 1  # besides the first and the new section


@dataclass(frozen=True, kw_only=True)
class Premises:
    """What is taken of a chain. Sizes are the most that each may have, in bytes.

    A chain that is neither restored nor the assistant's has one request, as in PentAGI.
    """

    turn: int
    system: int
    request: int
    all_requests: int
    summary: int  # its text
    carried: int  # the text beside a tool call that has reasoning, which a summary keeps
    id_bytes: int
    restored: bool
    assistant: bool
    asks: int = 0  # turns in a row after which an agent is called again with no pass between

    @property
    def summary_turn(self) -> int:
        return SUMMARY_CALL_BYTES + 2 * self.id_bytes + self.summary

    @property
    def older_section(self) -> int:
        return self.request + self.summary_turn


def largest_turn(
    settings: Settings,
    room: int,
    *,
    system: int,
    request: int,
    all_requests: int,
    summary: int,
    carried: int,
    id_bytes: int,
    restored: bool,
    assistant: bool,
    asks: int = 0,
) -> int | None:
    """The largest turn with which no call's chain can pass `room` bytes.

    0 if no turn is safe, and None if the settings allow no bound. The guard is left out, so `room`
    must not be more than the guard lets pass.
    """
    if no_bound(settings, restored, assistant):
        return None
    premises = Premises(
        turn=0,
        system=system,
        request=request,
        all_requests=all_requests,
        summary=summary,
        carried=carried,
        id_bytes=id_bytes,
        restored=restored,
        assistant=assistant,
        asks=asks,
    )
    turns = range(1, room + 1)
    return bisect_right(
        turns, room, key=lambda n: largest_call(settings, replace(premises, turn=n))
    )


def no_bound(settings: Settings, restored: bool, assistant: bool = False) -> str:
    """Why a chain can grow without end. Blank if it cannot."""
    if not settings.preserve_last:
        return (
            "With PRESERVE_LAST off, nothing limits the work on the newest request, "
            "so a long enough run passes any window."
        )
    if assistant and not restored and not settings.use_qa:
        return (
            "With USE_QA off, every request leaves a summary behind for good, "
            "so a long enough conversation passes any window."
        )
    return ""


def largest_call(settings: Settings, premises: Premises) -> int:
    """In bytes of the chain, for settings that allow a bound."""
    settings = effective(settings)
    given = replace(premises, request=min(premises.request, premises.all_requests))
    if not given.restored and not given.assistant:
        return _recent_section(settings, given, given.system) + given.asks * given.turn

    # Two ways to count requests, of which the lower holds: all at once, or each in its section.
    peak = _restored_peak if given.restored else _conversation_peak
    summarized = given.summary if given.restored or settings.sum_human_in_qa else 0
    at_once = peak(settings, replace(given, request=0), given.all_requests + summarized)
    if _piles_up_requests(settings, given):
        return at_once
    return min(at_once, peak(settings, given, max(given.request, given.summary)))


def _recent_section(settings: Settings, given: Premises, system: int = 0) -> int:
    """After a pass it is within its limit, or is a summary and the turns that step 2b keeps."""
    limit = settings.last_sec_bytes
    kept = max(limit * RECENT_KEPT_PERCENT // 100, system + given.request + given.turn)
    return max(limit, given.summary_turn + min(given.carried, given.turn) + kept)


def _after_merge(settings: Settings, first: int, older: int, recent: int) -> int:
    """The first section is what a merge leaves, and comes on top of max_qa_bytes."""
    within = settings.max_qa_bytes - min(MERGE_MARGIN, first)
    return first + min(older + recent, max(within, recent))


def _conversation_peak(settings: Settings, given: Premises, first_request: int) -> int:
    """At a new request: the answer before it and the request itself have seen no pass."""
    first = given.system + first_request + given.summary_turn
    older = max(0, settings.max_qa_sections - settings.keep_qa_sections) * given.older_section
    recent = settings.keep_qa_sections * _recent_section(settings, given)
    return _after_merge(settings, first, older, recent) + given.turn + given.request


def _restored_peak(settings: Settings, given: Premises, first_request: int) -> int:
    """The restore pass leaves a few summarized sections, and only the newest can then grow."""
    first = given.system + first_request + given.summary_turn
    earlier = _KEPT_BY_RESTORE * given.older_section
    opening = _after_merge(RESTORE_SETTINGS, first, earlier, given.request)
    earlier, newest = min(earlier, RESTORE_SETTINGS.max_qa_bytes), _recent_section(settings, given)
    working = first + earlier + newest
    if settings.use_qa:
        keep, most = settings.keep_qa_sections, settings.max_qa_sections
        recent = min(earlier, (keep - 1) * given.older_section)
        older = min(earlier - recent, max(0, most - keep) * given.older_section)
        working = _after_merge(settings, first, older, recent + newest)
    return max(opening, working) + given.asks * given.turn


def _piles_up_requests(settings: Settings, given: Premises) -> bool:
    """Whether merges can join ever more requests. A restore spares a first section left alone."""
    if settings.sum_human_in_qa or not settings.use_qa:
        return False
    if not given.restored:
        return True
    if settings.keep_qa_sections > _KEPT_BY_RESTORE:
        return False
    after_first = _KEPT_BY_RESTORE * given.older_section + _recent_section(settings, given)
    too_many = settings.max_qa_sections <= _KEPT_BY_RESTORE
    return too_many or after_first > settings.max_qa_bytes - MERGE_MARGIN
