"""PentAGI's agent loop, fed with a recorded history."""

from collections.abc import Callable
from dataclasses import dataclass

from summarizer.chains.history import History
from summarizer.engine.chain import LiveChain
from summarizer.engine.guard import Guard
from summarizer.engine.passes import run_pass
from summarizer.engine.summaries import Step, Summary, Writer, of_size
from summarizer.settings import Settings

RESTORE_SETTINGS = Settings(
    last_sec_bytes=16384,
    max_bp_bytes=8192,
    max_qa_sections=3,
    max_qa_bytes=20480,
    keep_qa_sections=1,
    sum_human_in_qa=True,
)

Watcher = Callable[[LiveChain], None]


@dataclass(frozen=True, slots=True)
class Plan:
    """All that decides a replay, besides the history."""

    settings: Settings | None  # effective ones; None runs no pass
    assistant: bool
    restore: bool
    guard_window: int | None
    tool_bytes: int
    id_bytes: int
    summary_bytes: int


@dataclass(frozen=True, slots=True)
class Replay:
    sizes: list[int]  # these three have an entry for each model call
    verbatim: list[int]
    intact: list[int]
    compacted: list[int]  # these two list model calls, from 0
    overflow: list[int]
    summaries: list[Summary]
    final: list[int]


def replay(
    history: History,
    plan: Plan,
    write: Writer | None = None,
    watch: Watcher | None = None,
) -> Replay:
    """`watch` sees the chain at each model call, as the model receives it."""
    chain = LiveChain(write or of_size(plan.summary_bytes), plan.id_bytes)
    guard = Guard(plan.guard_window, plan.tool_bytes) if plan.guard_window else None
    settings = plan.settings
    result = Replay([], [], [], [], [], chain.summaries, [])

    for section in history.sections:
        chain.open(section.header)
        if plan.restore and len(chain.sections) > 1:
            # PentAGI also drops the reasoning so far. That can change nothing here: this pass
            # leaves each earlier section one pair, and only step 2 carries, never from a last pair.
            run_pass(chain, RESTORE_SETTINGS, Step.RESTORE)
        for pair in section.pairs:
            if pair.condensed:
                chain.append(pair)
                continue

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

            if settings and pair.kind == "completion":
                run_pass(chain, settings)
                chain.append(pair)
            else:
                chain.append(pair)
                if settings and not pair.in_progress and (plan.assistant or not pair.barrier):
                    run_pass(chain, settings)

    result.final.extend(section.size for section in chain.sections)
    return result
