"""Findings about an agent's calls that are too large for the window."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

from summarizer import units
from summarizer.analysis.analysis import Analysis, analyse_chain
from summarizer.analysis.chain_result import ChainResult, Unavoidable
from summarizer.analysis.findings.finding import Finding, best_room, variable_name
from summarizer.chains.history import Turn
from summarizer.deployment.serving import Serving
from summarizer.engine.guard import RESERVE_TOKENS
from summarizer.limits import KB

_FEWEST_BYTES_PER_TOKEN = 2.3  # port scans, with Qwen's vocabulary


def unavoidable(analysis: Analysis) -> Iterator[Finding]:
    chains = [result for result in analysis.chains if result.calls and result.unavoidable]
    cap, saved = _result_cap(analysis, chains)
    return (_unavoidable(result, cap if result in saved else None) for result in chains)


def _result_cap(analysis: Analysis, chains: list[ChainResult]) -> tuple[int, list[ChainResult]]:
    """Find the limit on tool results that saves the most chains, and return it with those chains.

    A limit that leaves room for the estimate's error is preferred to a larger one.
    """
    scenario = analysis.scenario
    largest = max((t.largest_result[0] for c in chains for t in c.chain.history.turns), default=0)
    best: tuple[int, list[ChainResult]] = (0, [])
    best_score = (0, 0)
    for cap in (KB << power for power in reversed(range((largest // KB).bit_length()))):
        capped = replace(scenario, typed=replace(scenario.typed, max_result_bytes=cap))
        calls = [analyse_chain(result.flow, result.chain, capped).calls for result in chains]
        saved = [result for result, its in zip(chains, calls, strict=True) if not its.misfits]
        sure = sum(not its.at_risk for its in calls)
        if (len(saved), sure) > best_score:
            best, best_score = (cap, saved), (len(saved), sure)
        if sure == len(chains):
            break
    return best


def _unavoidable(result: ChainResult, cap: int | None) -> Finding:
    worst = max(result.unavoidable, key=lambda least: least.tokens)
    cause, mend = _cause(result, worst)
    serving = result.setup.serving
    least = ceil(worst.tokens * (1 + result.calls.error)) + serving.least_answer_room
    if serving.model.guard_window:
        least = max(least, result.calls.estimate(worst.size) + RESERVE_TOKENS)
    enough = result.window_needed
    now = f" ({enough:,} holds the whole chain at these settings)" if enough > least else ""
    larger = f"a window of at least {least:,} tokens{now}"
    if _has_a_limit_below_its_window(serving):
        larger = "a model or a server that takes longer prompts"
    return Finding(
        "error",
        "No setting can fix this overflow",
        result,
        worst.call,
        f"{cause} With nothing else kept, the call has about {worst.tokens:,} tokens, and "
        f"{best_room(serving)}. "
        f"This affects {units.counted(len(result.unavoidable), 'call')}.",
        f"Use {larger}, or {mend}.",
        worst.tokens,
        cap,
    )


def _has_a_limit_below_its_window(serving: Serving) -> bool:
    return bool(serving.refusals.refused_tokens) or serving.best_room == serving.input_limit


def _cause(result: ChainResult, worst: Unavoidable) -> tuple[str, str]:
    """Say what fills the call, and what to do about it."""
    room = result.setup.serving.best_room
    fixed = f"The system prompt and tool schemas take about {result.fixed_tokens:,} tokens"
    newest = ""
    if worst.turn is not None:
        turn = result.chain.history.turns[worst.turn]
        newest = f"Turn {worst.turn + 1} {_contents(turn)}."
    if result.fixed_tokens > room:
        return f"{fixed}, which alone is too much. {newest}".strip(), "give the agent fewer tools"
    if worst.turn is None or worst.tokens - result.weights.turns[worst.turn] > room:
        return f"{fixed}, and the request leaves no room.", "shorten the request"
    return newest, f"have the {'tools' if len(turn.result_sizes) > 1 else 'tool'} return less"


def _contents(turn: Turn) -> str:
    size, tool = turn.largest_result
    whose = f"“{units.one_line(tool, 40)}”" if tool else "tool"
    largest = f"a {units.size(size)} {whose} result" if size else "an answer"
    total, count = units.size(turn.size), len(turn.result_sizes)
    if count < 2:
        return f"({total}) holds {largest}, which is sent whole"
    return (
        f"holds {count:,} parallel results, {total} in all with their calls, which are sent "
        f"whole. The largest is {largest}"
    )


def avoidable(result: ChainResult) -> Finding | None:
    requests = result.calls
    calls = {*requests.too_large} - {least.call for least in result.unavoidable}
    if not calls:
        return None
    worst = max(sorted(calls), key=requests.tokens.__getitem__)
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
        result,
        worst,
        f"The chain reaches {units.size(requests.sizes[worst])}, about "
        f"{requests.tokens[worst]:,} tokens, and "
        f"{best_room(requests.serving)}. {_why_it_is_sent(result, worst)} "
        f"This affects {units.counted(len(calls), 'call')}.",
        f"{advice}. Recommend can find values.",
        len(calls),
    )


def _why_it_is_sent(result: ChainResult, call: int) -> str:
    requests = result.calls
    if call in requests.refused:
        return "PentAGI's own check of the window, the guard, refuses to send it."
    if _has_a_limit_below_its_window(requests.serving):
        return "The server's limit is lower than the window, and PentAGI does not know it."
    if requests.serving.model.guard_window:
        estimate = requests.estimate(requests.sizes[call])
        return (
            f"PentAGI's own check of the window, the guard, counts only {estimate:,} tokens, "
            "and lets it through."
        )
    outcome = "refuses it" if requests.serving.server.refuses else "silently drops its oldest part"
    return f"PentAGI does not know the window and sends it, so the server {outcome}."


def unlimited_results(analysis: Analysis) -> Iterator[Finding]:
    """Warn that one tool result can be of any size. It is said only if everything fits."""
    if analysis.fits and analysis.chains:
        tightest = analysis.worst_first[0]
        size = (tightest.calls.least_headroom or 0) * _FEWEST_BYTES_PER_TOKEN
        yield Finding(
            "note",
            "A single tool result can be of any size",
            tightest,
            tightest.calls.worst,
            "PentAGI shortens long terminal and browser results, and sends others, such as a file, "
            f"whole. This call has room for about {units.size(size)} more.",
            "No setting guards against a larger one.",
        )
