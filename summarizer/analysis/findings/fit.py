"""Findings about calls that do not fit the window."""

from collections.abc import Iterator
from dataclasses import replace

from summarizer import units
from summarizer.analysis.findings.finding import Finding, variable_name
from summarizer.analysis.measures import ChainResult, FlowResult, cached_replay
from summarizer.engine.guard import BYTES_PER_TOKEN, RESERVE_TOKENS


def _window_for(result: ChainResult, tokens: int, size: int) -> int:
    """The smallest that holds the real tokens, and that the guard accepts if there is one."""
    plan, window = result.setup.plan, tokens + result.setup.reserve_tokens
    estimate = size // BYTES_PER_TOKEN + plan.tool_bytes // BYTES_PER_TOKEN
    return max(window, estimate + RESERVE_TOKENS) if plan.guard_window else window


def _window_at_these_settings(result: ChainResult) -> int:
    """A window this large never compacts, so the guard is left out of the replay."""
    plan = replace(result.setup.plan, guard_window=None)
    free = replace(result, replay=cached_replay(result.chain.history, plan))
    return _window_for(result, free.peak_tokens, max(free.replay.sizes))


def unavoidable(result: ChainResult) -> Finding | None:
    if not result.unavoidable:
        return None
    worst = max(result.unavoidable, key=lambda each: each.tokens)
    history, plan = result.chain.history, result.setup.plan
    fixed = history.system_size + plan.tool_bytes
    cause = f"The system prompt and schemas ({units.size(fixed)})"
    if result.tokens_in(fixed) > (result.room or 0):
        cause, mend = f"{cause} alone are too much", "give the agent fewer tools"
    elif worst.turn is None:
        cause, mend = f"{cause} and the request leave no room", "shorten the request"
    else:
        turn = history.turns[worst.turn]
        size, tool = turn.largest_result
        what = f"a {units.size(size)} “{units.one_line(tool, 40)}” result" if size else "an answer"
        cause = f"Turn {worst.turn + 1} ({units.size(turn.size)}) holds {what}, which is sent whole"
        mend = "have the tool return less"
    count = units.counted(len(result.unavoidable), "call")
    least, enough = _window_for(result, worst.tokens, worst.size), _window_at_these_settings(result)
    now = f" ({enough:,} holds the whole chain at these settings)" if enough > least else ""
    return Finding(
        "error",
        "No setting can fix this overflow",
        result.chain,
        worst.call,
        f"{cause}: about {worst.tokens:,} tokens with nothing else kept. This affects {count}.",
        f"Use a window of at least {least:,} tokens{now}, or {mend}.",
        worst.tokens,
    )


def avoidable(result: ChainResult) -> Finding | None:
    calls = {*result.misfits} - {each.call for each in result.unavoidable}
    if not calls:
        return None
    worst = max(sorted(calls), key=result.tokens.__getitem__)
    room = (result.room or 0) * result.setup.bytes_per_token - result.setup.plan.tool_bytes
    settings = result.setup.plan.settings
    sizes = (variable_name(result, field) for field in ("last_sec_bytes", "max_qa_bytes"))
    advice = f"Lower {' and '.join(sizes)}"
    if settings and not settings.preserve_last:
        advice = f"Turn {variable_name(result, 'preserve_last')} on"
    elif settings and settings.keep_qa_sections > 1:
        advice += f", or {variable_name(result, 'keep_qa_sections')}"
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


def misjudged(result: ChainResult) -> Finding | None:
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
        f"Do not rely on the guard. Lower {variable_name(result, 'last_sec_bytes')} until all fit.",
        len(result.misjudged),
    )


def no_guard(result: FlowResult) -> Iterator[Finding]:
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


def max_tokens(result: FlowResult) -> Iterator[Finding]:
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
