"""Findings about the summarizer's own calls."""

from collections import Counter
from math import ceil
from statistics import median

from summarizer import units
from summarizer.analysis.findings.finding import Finding, variable_name
from summarizer.analysis.measures import ChainResult
from summarizer.engine.summaries import Step, Summary
from summarizer.limits import KB

_FEWEST_CALLS_TO_THRASH = 6


def _weighed(result: ChainResult, advice: str) -> str:
    """A higher limit pulls against the findings that ask for a lower one."""
    if advice.startswith("Raise") and len(result.misfits) > len(result.unavoidable):
        return f"{advice} But this chain already overflows, so let the recommender weigh the two."
    return advice


def _seen_at(result: ChainResult, summary: Summary) -> int:
    return min(summary.call, result.calls - 1)


def thrashing(result: ChainResult) -> Finding | None:
    settings, summaries = result.setup.plan.settings, result.replay.summaries
    if not result.extra_summaries or result.calls < _FEWEST_CALLS_TO_THRASH or not settings:
        return None
    step = Counter(summary.owner for summary in summaries).most_common(1)[0][0]
    history = result.chain.history
    facts = f"{len(summaries):,} summarizer calls in {result.calls:,} turns"
    advice = {
        Step.OLDER: f"Raise {variable_name(result, 'keep_qa_sections')}.",
        Step.OVERSIZED: f"Raise {variable_name(result, 'max_bp_bytes')}.",
        Step.MERGE: f"Raise {variable_name(result, 'max_qa_bytes')} "
        f"or {variable_name(result, 'max_qa_sections')}.",
        Step.RESTORE: "A restore ignores these settings. Fewer, longer subtasks need fewer.",
        Step.COMPACTION: "Use a larger window.",
    }.get(step)
    first = next(summary for summary in summaries if summary.owner is step)
    if advice:
        facts += f", most of them for {step.value}."
    else:
        header, limit = first.headers[0].size, settings.last_sec_bytes
        # Room for a summary and a few usual turns within the three quarters that are kept.
        wanted = (header + first.size + 4 * median(turn.size for turn in history.turns)) * 4 / 3
        facts += f": the system prompt and request take {header:,} of the {limit:,} bytes allowed."
        least = ceil(max(wanted, limit * 1.25) / (4 * KB)) * 4 * KB
        advice = f"Raise {variable_name(result, 'last_sec_bytes')} to {least} or more."
    title = "Thrashing: a summarizer call on most turns"
    call, advice = _seen_at(result, first), _weighed(result, advice)
    return Finding("warning", title, result.chain, call, facts, advice, result.extra_summaries)


def _shorter_prompts(result: ChainResult, summary: Summary) -> str:
    if len(summary.turns) == 1:
        return "One turn is the cause, so have the tool return less."
    field = "max_qa_sections" if summary.step is Step.MERGE else "last_sec_bytes"
    return f"Lower {variable_name(result, field)}, so that less is summarized at once."


def cut_prompts(result: ChainResult) -> Finding | None:
    if not result.cut_prompts:
        return None
    worst = max(result.cut_prompts, key=lambda each: each.prompt_size)
    lost = worst.prompt_size - 65536
    return Finding(
        "warning",
        "Summarizer prompts lose their middle",
        result.chain,
        _seen_at(result, worst),
        f"A prompt of about {units.size(worst.prompt_size)} is cut to {units.size(65536)}, "
        f"so {units.size(lost)} never reach the summarizer. "
        f"This affects {units.counted(len(result.cut_prompts), 'prompt')}.",
        _shorter_prompts(result, worst),
        lost,
    )


def summarizer_overflow(result: ChainResult) -> Finding | None:
    model, setup = result.setup.summarizer, result.setup
    if model.window is None:
        return None
    room = model.window - setup.reserve_tokens
    if result.tokens_in(2 * 65536) <= room:
        return None
    over = [
        each
        for each in result.replay.summaries
        if result.tokens_in(2400 + min(each.prompt_size, 65536)) > room
    ]
    if not over:
        return None
    worst = max(over, key=lambda each: each.prompt_size)
    tokens = result.tokens_in(2400 + min(worst.prompt_size, 65536))
    return Finding(
        "warning",
        "Summarizer prompts do not fit the summarizer's model",
        result.chain,
        _seen_at(result, worst),
        f"A prompt of about {tokens:,} tokens goes to {model.label}, which has room for {room:,}. "
        f"This affects {units.counted(len(over), 'prompt')}.",
        f"Give the provider's “simple” model a window of {tokens + setup.reserve_tokens:,}. "
        + _shorter_prompts(result, worst),
        len(over),
    )


def growing_summaries(result: ChainResult) -> Finding | None:
    grown = [each for each in result.replay.summaries if each.size > each.replaced]
    if not grown:
        return None
    worst = min(grown, key=lambda each: each.removed)
    field = {Step.OLDER: "keep_qa_sections", Step.OVERSIZED: "max_bp_bytes"}.get(worst.step)
    field = field or ("max_qa_bytes" if worst.step is Step.MERGE else "last_sec_bytes")
    advice = f"Raise {variable_name(result, field)}."
    if worst.owner is not worst.step:
        advice = f"No setting steers a {worst.owner.value}; a terser summarizer model helps."
    added = -sum(each.removed for each in grown)
    return Finding(
        "note",
        "Summaries larger than what they replace",
        result.chain,
        _seen_at(result, worst),
        f"{units.size(worst.replaced)} became {units.size(worst.size)}. In all, {len(grown):,} "
        f"of {len(result.replay.summaries):,} summaries added {units.size(added)}.",
        _weighed(result, advice),
        added,
    )
