"""Replays a recorded history through PentAGI's agent loop, and notes the size of each call."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from summarizer.chains.history import History
from summarizer.engine.chain import LiveChain
from summarizer.engine.comparing import Limits
from summarizer.engine.guard import Guard
from summarizer.engine.passes import is_underfilled, run_pass
from summarizer.engine.summaries import Step, Summary, Writer, of_size
from summarizer.pentagi.settings import AGENT_DEFAULTS, Settings

RESTORE_SETTINGS = Settings(
    last_sec_bytes=16384,
    max_bp_bytes=8192,
    max_qa_sections=3,
    max_qa_bytes=20480,
    keep_qa_sections=1,
    sum_human_in_qa=True,
)
_RESTORE_LIMITS = Limits(RESTORE_SETTINGS)  # shared, since its ranges are never read

Watcher = Callable[[LiveChain], None]


@dataclass(frozen=True, slots=True)
class Plan:
    """All that decides a replay, besides the history. It is stored, so new fields need defaults."""

    settings: Settings | None  # effective ones; None runs no pass
    assistant: bool
    restore: bool
    guard_window: int | None
    tool_bytes: int
    id_bytes: int
    summary_bytes: int
    recorded_sizes: bool = False  # a summary that the recorded run also made keeps its size
    next_call: bool = False


@dataclass(slots=True)
class Replay:
    """The result of a replay. It has only numbers, and no text."""

    sizes: list[int]  # these three have an entry for each model call, the next call last
    verbatim: list[int]
    intact: list[int]
    compacted: list[int]  # these two list model calls, from 0
    overflow: list[int]
    summaries: list[Summary]
    final: list[int]  # the sections' sizes at the end of the history
    # Any settings within these ranges give this replay; within both, its `underfilled_at` too.
    compared: Limits = field(compare=False)
    compared_for_crash: Limits = field(compare=False)
    written: int = 0  # the summaries made by then; the guard may add more for the next call
    # The first call after which a merge was due in a chain of fewer sections than it keeps.
    underfilled_at: int | None = None
    derived: dict[Hashable, object] = field(default_factory=dict)  # for its users to keep things in


def replay(
    history: History,
    plan: Plan,
    write: Writer | None = None,
    watch: Watcher | None = None,
) -> Replay:
    """Feed a history to the loop turn by turn: restore, guard, model call and pass.

    `write` makes the summaries, which are simulated by default. `watch` is shown the chain at each
    model call, as the model receives it.
    """
    recorded = history.summary_sizes if plan.recorded_sizes else None
    chain = LiveChain(write or of_size(plan.summary_bytes, recorded), plan.id_bytes)
    guard = Guard(plan.guard_window, plan.tool_bytes) if plan.guard_window else None
    settings = plan.settings
    limits, for_crash = Limits(settings or AGENT_DEFAULTS), Limits(settings or AGENT_DEFAULTS)
    result = Replay([], [], [], [], [], chain.summaries, [], limits, for_crash)
    keep = for_crash.keep_qa_sections

    def call_model() -> None:
        if guard and chain.size > guard.most_bytes:
            if guard.compact(chain):
                result.compacted.append(chain.calls)
            if chain.size > guard.most_bytes:
                result.overflow.append(chain.calls)
        result.sizes.append(chain.size)
        result.verbatim.append(chain.verbatim)
        result.intact.append(chain.intact)
        if watch:
            watch(chain)
        chain.calls += 1
        chain.intact = chain.size

    for number, section in enumerate(history.sections):
        chain.open(section.header)
        if history.system_sizes:
            chain.renew_system(history.system_sizes[number])
        if plan.restore and len(chain.sections) > 1:
            # PentAGI also drops the reasoning so far. That can change nothing here: this pass
            # leaves each earlier section one turn, and only step 2 carries, never from a last turn.
            run_pass(chain, _RESTORE_LIMITS, Step.RESTORE)
        for turn in section.turns:
            if turn.condensed:
                chain.append(turn)
                continue
            call_model()
            is_completion = turn.kind == "completion"
            if not is_completion:
                chain.append(turn)
            is_due = is_completion or not (
                turn.in_progress or (turn.barrier and not plan.assistant)
            )
            if settings and is_due:
                run_pass(chain, limits)
                is_open = len(chain.sections) < keep.most and result.underfilled_at is None
                if is_open and is_underfilled(chain, for_crash):
                    result.underfilled_at = chain.calls - 1
            if is_completion:
                chain.append(turn)

    result.final = [section.size for section in chain.sections]
    result.written = len(chain.summaries)
    if plan.next_call and history.has_next_call:
        call_model()
    return result
