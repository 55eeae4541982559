"""Findings about the summarizer's own calls."""

from collections import Counter
from math import ceil
from statistics import median

from summarizer import units
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.findings.finding import Finding, best_room, variable_name
from summarizer.engine.summaries import Step, Summary
from summarizer.limits import KB

_FEWEST_CALLS_TO_THRASH = 6
_FIELDS = {
    Step.OLDER: "keep_qa_sections",
    Step.OVERSIZED: "max_bp_bytes",
    Step.RECENT: "last_sec_bytes",
    Step.MERGE: "max_qa_bytes",
}
_MAY_NOT_FIT = "A higher limit would spare this, but may not fit the window on a longer run."
_A_TRADE = (
    "That is the price of keeping this much word for word. Lower limits would summarize less at "
    "once, and keep less."
)
_FIXED = {
    Step.RESTORE: "No setting steers the pass that PentAGI runs when it resumes an agent.",
    Step.COMPACTION: "The guard does this to fit the window, so use a larger one.",
}


def _raised(result: ChainResult, step: Step, value: int | None = None) -> str:
    """Advise a higher limit, but only if the chain has room to double.

    With less room, the advice could undo a recommendation.
    """
    if step in _FIXED or not result.setup.plan.settings:
        return _FIXED.get(step, "")
    field, headroom = _FIELDS[step], result.calls.least_headroom
    if headroom is not None and headroom < result.calls.peak:
        return _MAY_NOT_FIT
    return f"Raise {variable_name(result, field)}{f' to {value} or more' if value else ''}."


def _seen_at(result: ChainResult, summary: Summary) -> int:
    return min(summary.call, len(result.calls) - 1)


def _thrashes(result: ChainResult) -> bool:
    return bool(result.extra_summaries) and result.answered >= _FEWEST_CALLS_TO_THRASH


def thrashing(result: ChainResult) -> Finding | None:
    settings, summaries = result.setup.plan.settings, result.summaries
    if not _thrashes(result) or not settings:
        return None
    step = Counter(summary.owner for summary in summaries).most_common(1)[0][0]
    first = next(summary for summary in summaries if summary.owner is step)
    facts = f"{len(summaries):,} summarizer calls in {result.answered:,} turns"
    least = None
    if step is Step.RECENT:
        header, limit = first.headers[0].size, settings.last_sec_bytes
        usual = median(turn.size for turn in result.chain.history.turns)
        # Room for a summary and a few usual turns within the three quarters that are kept.
        wanted = (header + first.size + 4 * usual) * 4 / 3
        facts += f": the system prompt and request take {header:,} of the {limit:,} bytes allowed."
        least = ceil(max(wanted, limit * 1.25) / (4 * KB)) * 4 * KB
    else:
        facts += f", most of them for {step.value}."
    return Finding(
        "warning",
        "The summarizer is called on most turns",
        result,
        _seen_at(result, first),
        facts,
        _raised(result, step, least),
        result.extra_summaries,
    )


def _shorter_prompts(result: ChainResult, summary: Summary) -> str:
    if len(summary.turns) == 1:
        return "One turn is the cause, so have the tool return less."
    field = "max_qa_sections" if summary.step is Step.MERGE else "last_sec_bytes"
    return f"Lower {variable_name(result, field)}, so that less is summarized at once."


def cut_prompts(result: ChainResult) -> Finding | None:
    if not result.cut_prompts:
        return None
    worst = max(result.cut_prompts, key=lambda summary: summary.prompt_size)
    limit = result.release.prompt_limit
    return Finding(
        "warning",
        "Some text never reaches the summarizer",
        result,
        _seen_at(result, worst),
        f"PentAGI cuts a prompt of about {units.size(worst.prompt_size)} to {units.size(limit)}, "
        f"so its summary misses the middle {units.size(worst.prompt_size - limit)}. "
        f"This affects {units.counted(len(result.cut_prompts), 'prompt')}.",
        _shorter_prompts(result, worst) if len(worst.turns) == 1 else _A_TRADE,
        worst.prompt_size - limit,
    )


def summarizer_overflow(result: ChainResult) -> Finding | None:
    prompts = result.prompts
    if not prompts.too_large:
        return None
    serving, worst = prompts.serving, result.replay.summaries[prompts.worst]
    return Finding(
        "error",
        "Summarizer prompts do not fit the summarizer's model",
        result,
        _seen_at(result, worst),
        f"A prompt has about {prompts.peak:,} tokens, and "
        f"{best_room(serving)}. "
        f"This affects {units.counted(len(prompts.too_large), 'prompt')}.",
        f"{_shorter_prompts(result, worst)} Or give the “simple” slot a model with a window of "
        f"{prompts.highest + serving.least_answer_room:,} tokens.",
        len(prompts.too_large),
    )


def growing_summaries(result: ChainResult) -> Finding | None:
    """Find summaries that are larger than what they replace.

    It is left out if the summarizer runs on most turns, since that finding has the same cause.
    """
    grown = [summary for summary in result.summaries if summary.size > summary.replaced]
    grown = [summary for summary in grown if summary.owner not in _FIXED]
    if not grown or _thrashes(result):
        return None
    worst = min(grown, key=lambda summary: summary.removed)
    added = -sum(summary.removed for summary in grown)
    return Finding(
        "note",
        "Summaries larger than what they replace",
        result,
        _seen_at(result, worst),
        f"{units.size(worst.replaced)} became {units.size(worst.size)}. In all, {len(grown):,} "
        f"of {len(result.summaries):,} summaries added {units.size(added)}.",
        _raised(result, worst.owner),
        added,
    )
