"""Why a flow goes wrong and what to change. Each finding points at one call of one chain."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import ceil
from statistics import median
from typing import Literal, NamedTuple

from summarizer import units
from summarizer.analysis.measures import ChainResult, FlowResult, busiest_step, cached_replay
from summarizer.analysis.scenario import Chain
from summarizer.engine.guard import BYTES_PER_TOKEN, RESERVE_TOKENS
from summarizer.engine.summaries import PROMPT_LIMIT, Step, Summary
from summarizer.limits import KB, NUMBER
from summarizer.settings import ROLES, Variable, variables_of, with_value

Severity = Literal["error", "warning", "note"]
_FEWEST_CALLS_TO_THRASH = 6


class Finding(NamedTuple):
    severity: Severity
    title: str
    chain: Chain
    call: int
    facts: str
    advice: str
    weight: float = 0  # orders findings of one kind


def find(result: FlowResult) -> list[list[Finding]]:
    """Grouped by kind, the gravest kind first and its worst case first."""
    found = [each for rule in _CHAIN_RULES for c in result.chains if c.calls and (each := rule(c))]
    found += [*_no_guard(result), *_max_tokens(result), *_idle_settings(result)]
    groups: dict[str, list[Finding]] = {}
    for finding in found:
        groups.setdefault(finding.title, []).append(finding)
    ordered = [sorted(group, key=lambda each: -each.weight) for group in groups.values()]
    return sorted(ordered, key=lambda group: ("error", "warning", "note").index(group[0].severity))


def _name(result: ChainResult, field: str) -> str:
    return next(v.name for v in variables_of(result.chain.role) if v.setting.field == field)


def _seen_at(result: ChainResult, summary: Summary) -> int:
    return min(summary.call, result.calls - 1)


def _unavoidable(result: ChainResult) -> Finding | None:
    if not result.unavoidable:
        return None
    worst = max(result.unavoidable, key=lambda each: each.tokens)
    history, plan = result.chain.history, result.setup.plan
    window = worst.tokens + result.setup.reserve_tokens
    if plan.guard_window:
        estimate = worst.size // BYTES_PER_TOKEN + plan.tool_bytes // BYTES_PER_TOKEN
        window = max(window, estimate + RESERVE_TOKENS)
    fixed = history.system_size + plan.tool_bytes
    cause = f"The system prompt and schemas ({units.size(fixed)})"
    if result.tokens_in(fixed) > (result.room or 0):
        cause, mend = f"{cause} alone are too much", "give the agent fewer tools"
    elif worst.turn is None:
        cause, mend = f"{cause} and the request leave no room", "shorten the request"
    else:
        pair = history.pairs[worst.turn]
        size, tool = pair.largest_result
        what = f"a {units.size(size)} “{units.one_line(tool, 40)}” result" if size else "an answer"
        cause = f"Turn {worst.turn + 1} ({units.size(pair.size)}) holds {what}, which is sent whole"
        mend = "have the tool return less"
    count = units.counted(len(result.unavoidable), "call")
    return Finding(
        "error",
        "No setting can fix this overflow",
        result.chain,
        worst.call,
        f"{cause}: about {worst.tokens:,} tokens with nothing else kept. This affects {count}.",
        f"Use a window of at least {window:,} tokens, or {mend}.",
        worst.tokens,
    )


def _avoidable(result: ChainResult) -> Finding | None:
    calls = {*result.misfits} - {each.call for each in result.unavoidable}
    if not calls:
        return None
    worst = max(sorted(calls), key=result.tokens.__getitem__)
    room = (result.room or 0) * result.setup.bytes_per_token - result.setup.plan.tool_bytes
    settings = result.setup.plan.settings
    advice = f"Lower {_name(result, 'last_sec_bytes')} and {_name(result, 'max_qa_bytes')}"
    if settings and not settings.preserve_last:
        advice = f"Turn {_name(result, 'preserve_last')} on"
    elif settings and settings.keep_qa_sections > 1:
        advice += f", or {_name(result, 'keep_qa_sections')}"
    return Finding(
        "error",
        "The settings let the chain outgrow the window",
        result.chain,
        worst,
        f"The chain reaches {units.size(result.replay.sizes[worst])} where about "
        f"{units.size(max(0, room))} fit. This affects {units.counted(len(calls), 'call')}.",
        f"{advice}. The recommender searches for values.",
        len(calls),
    )


def _misjudged(result: ChainResult) -> Finding | None:
    if not result.misjudged or not result.setup.plan.guard_window:
        return None
    worst = max(result.misjudged, key=result.tokens.__getitem__)
    estimate = (result.replay.sizes[worst] + result.setup.plan.tool_bytes) // BYTES_PER_TOKEN
    return Finding(
        "error",
        "PentAGI's estimate passes, but the real tokens do not",
        result.chain,
        worst,
        f"The guard counts {estimate:,} tokens and sends the call; there are about "
        f"{result.tokens[worst]:,}, with room for {result.room:,}. "
        f"This affects {units.counted(len(result.misjudged), 'call')}.",
        f"Do not rely on the guard: lower {_name(result, 'last_sec_bytes')} until they fit.",
        len(result.misjudged),
    )


def _thrashing(result: ChainResult) -> Finding | None:
    settings, summaries = result.setup.plan.settings, result.replay.summaries
    if not result.extra_summaries or result.calls < _FEWEST_CALLS_TO_THRASH or not settings:
        return None
    step, history = busiest_step(result), result.chain.history
    facts = f"{len(summaries):,} summarizer calls in {result.calls:,} turns"
    advice = {
        Step.OLDER: f"Raise {_name(result, 'keep_qa_sections')}.",
        Step.OVERSIZED: f"Raise {_name(result, 'max_bp_bytes')}.",
        Step.MERGE: f"Raise {_name(result, 'max_qa_bytes')} or {_name(result, 'max_qa_sections')}.",
        Step.RESTORE: "A restore ignores these settings. Fewer, longer subtasks need fewer.",
        Step.COMPACTION: "Use a larger window.",
    }.get(step)
    first = next(summary for summary in summaries if summary.owner is step)
    if advice:
        facts += f", most of them for {step.value}."
    else:
        header, limit = first.headers[0].size, settings.last_sec_bytes
        # Room for a summary and a few usual turns within the three quarters that are kept.
        wanted = (header + first.size + 4 * median(pair.size for pair in history.pairs)) * 4 / 3
        facts += f": the system prompt and request take {header:,} of the {limit:,} bytes allowed."
        least = ceil(max(wanted, limit * 1.25) / (4 * KB)) * 4 * KB
        advice = f"Raise {_name(result, 'last_sec_bytes')} to {least} or more."
    title = "Thrashing: a summarizer call on most turns"
    call = _seen_at(result, first)
    return Finding("warning", title, result.chain, call, facts, advice, result.extra_summaries)


def _shorter_prompts(result: ChainResult, summary: Summary) -> str:
    if len(summary.pairs) == 1:
        return "One turn is the cause, so have the tool return less."
    field = "max_qa_sections" if summary.step is Step.MERGE else "last_sec_bytes"
    return f"Lower {_name(result, field)}, so that less is summarized at once."


def _cut_prompts(result: ChainResult) -> Finding | None:
    if not result.cut_prompts:
        return None
    worst = max(result.cut_prompts, key=lambda each: each.prompt_size)
    lost = worst.prompt_size - PROMPT_LIMIT
    return Finding(
        "warning",
        "Summarizer prompts lose their middle",
        result.chain,
        _seen_at(result, worst),
        f"A prompt of about {units.size(worst.prompt_size)} is cut to {units.size(PROMPT_LIMIT)}, "
        f"so {units.size(lost)} never reach the summarizer. "
        f"This affects {units.counted(len(result.cut_prompts), 'prompt')}.",
        _shorter_prompts(result, worst),
        lost,
    )


def _summarizer_overflow(result: ChainResult) -> Finding | None:
    model, setup = result.setup.summarizer, result.setup
    if model.window is None:
        return None
    room = model.window - setup.reserve_tokens
    if result.tokens_in(2 * PROMPT_LIMIT) <= room:
        return None
    over = [each for each in result.replay.summaries if result.tokens_in(each.input_size) > room]
    if not over:
        return None
    worst = max(over, key=lambda each: each.prompt_size)
    tokens = result.tokens_in(worst.input_size)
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


def _growing_summaries(result: ChainResult) -> Finding | None:
    grown = [each for each in result.replay.summaries if each.size > each.replaced]
    if not grown:
        return None
    worst = min(grown, key=lambda each: each.removed)
    field = {Step.OLDER: "keep_qa_sections", Step.OVERSIZED: "max_bp_bytes"}.get(worst.step)
    field = field or ("max_qa_bytes" if worst.step is Step.MERGE else "last_sec_bytes")
    advice = f"Raise {_name(result, field)}."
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
        advice,
        added,
    )


_CHAIN_RULES: tuple[Callable[[ChainResult], Finding | None], ...] = (
    _unavoidable,
    _avoidable,
    _misjudged,
    _thrashing,
    _cut_prompts,
    _summarizer_overflow,
    _growing_summaries,
)


def _no_guard(result: FlowResult) -> Iterator[Finding]:
    for worst in result.worst_first[:1]:
        model = worst.setup.model
        if worst.calls and model.window and not model.guard_window:
            yield Finding(
                "warning" if worst.misfits else "note",
                "This model has no guard",
                worst.chain,
                worst.worst_call,
                f"PentAGI sends the chain whatever its size: here about {worst.peak_tokens:,} "
                f"tokens, into a window of {model.window:,}. Past the window, Ollama silently "
                "drops the oldest messages and vLLM answers 400.",
                "Keep headroom with the settings, or use an endpoint that states its window.",
            )


def _max_tokens(result: FlowResult) -> Iterator[Finding]:
    for limit in result.max_tokens:
        if limit.is_too_high and limit.safe > 0:
            yield Finding(
                "warning",
                "max_tokens is above the safe value",
                limit.at.chain,
                limit.at.worst_call,
                f"{limit.agent} asks for up to {limit.configured:,} tokens, and its peak leaves "
                f"about {limit.safe:,}. vLLM refuses such a call.",
                f"Set its max_tokens to {limit.safe:,} or less in the provider's configuration.",
                limit.configured - limit.safe,
            )


def _idle_settings(result: FlowResult) -> Iterator[Finding]:
    for role in ROLES:
        chains = [each for each in result.worst_first if each.chain.role == role and each.calls]
        idle = [each.name for each in variables_of(role) if chains and _is_idle(each, chains)]
        if idle:
            yield Finding(
                "note",
                f"Some {role} settings make no difference on this flow",
                chains[0].chain,
                chains[0].worst_call,
                f"Raising or switching any one of these changes no call: {', '.join(idle)}.",
                "Only a lower limit, or a longer flow, would bring them into play.",
            )


def _is_idle(variable: Variable, chains: list[ChainResult]) -> bool:
    """Replays only the chains where the setting could have acted, and stops at a difference."""
    field = variable.setting.field
    steps = {
        "preserve_last": (Step.OVERSIZED, Step.RECENT),
        "last_sec_bytes": (Step.RECENT,),
        "max_bp_bytes": (Step.OVERSIZED,),
        "keep_qa_sections": (Step.OLDER, Step.MERGE),
    }.get(field, (Step.MERGE,))
    for result in chains:
        plan = result.setup.plan
        if plan.settings is None:
            continue
        value = getattr(plan.settings, field)
        if value and not any(summary.owner in steps for summary in result.replay.summaries):
            continue
        other = not value if variable.setting.is_switch else NUMBER.most
        changed = replace(plan, settings=with_value(plan.settings, field, other))
        if cached_replay(result.chain.history, changed).sizes != result.replay.sizes:
            return False
    return True
