"""Findings about max_tokens, single exchanges and the release, which no setting causes."""

from collections.abc import Iterator

from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.findings.finding import Finding, best_room, variable_name
from summarizer.analysis.headline import request_name
from summarizer.analysis.totals import Totals
from summarizer.analysis.verdict import crashing_early_releases
from summarizer.deployment import servers
from summarizer.deployment.sources import DEFAULT
from summarizer.flows.parsed import agent_title
from summarizer.pentagi import releases


def crashes(analysis: Analysis) -> Iterator[Finding]:
    """Find the chains that crash PentAGI. If the release is unknown, that is only a warning."""
    is_stated = analysis.scenario.release.is_stated
    for result in analysis.chains if is_stated else crashing_early_releases(analysis):
        if is_stated and not result.crashes:
            continue
        keep, size = (
            variable_name(result, field) for field in ("keep_qa_sections", "max_qa_bytes")
        )
        yield Finding(
            "error" if is_stated else "warning",
            "This release of PentAGI crashes"
            if is_stated
            else f"PentAGI {releases.CRASHING.label} would crash",
            result,
            result.replay.underfilled_at or 0,
            f"The chain is due for a merge while it has fewer sections than {keep}, and that stops "
            "the whole server.",
            f"Run {releases.FIRST_SOUND.label} or newer, lower {keep}, or raise {size}.",
        )


def max_tokens(analysis: Analysis) -> Iterator[Finding]:
    series = [s for s in analysis.series if len(s.requests.over) > len(s.requests.too_large)]
    if not series:
        return
    count = sum(len(s.requests.over) - len(s.requests.too_large) for s in series)
    worst = Totals(series, []).worst
    serving, servings = (
        worst.requests.serving,
        {s.requests.serving.slot: s.requests.serving for s in series},
    )
    safe = {slot: analysis.by_slot[slot].safe_max_tokens or 0 for slot in servings}
    too_low = [slot for slot in servings if safe[slot] < servings[slot].least_answer_room]
    limits = [f"{slot} {safe[slot]:,}" for slot in servings if slot not in too_low]
    advice = f"In the provider's configuration, set it to at most: {', '.join(limits)}."
    if too_low:
        advice += (
            f" For the {units.listed(too_low)}, a safe value would leave too little for an answer, "
            "so the prompt has to shrink too."
        )
    default = f" Nothing gives yours, so it is PentAGI's default, {serving.asked:,}."
    yield Finding(
        "error",
        "max_tokens leaves too little room",
        None if worst.is_exchange else worst.chain,
        worst.requests.worst,
        "The server counts max_tokens against the window, and refuses "
        f"{units.counted(count, 'call')} that would fit with a lower one."
        + (default if serving.sources.max_tokens == DEFAULT else ""),
        advice if limits else "Recommend finds settings and max_tokens that fit together.",
    )


def max_tokens_over_its_limit(analysis: Analysis) -> Iterator[Finding]:
    for slot, totals in analysis.by_slot.items():
        if refused := [series for series in totals.series if series.requests.asking_too_much]:
            series, serving = refused[0], refused[0].requests.serving
            yield Finding(
                "error",
                "max_tokens is over the server's limit",
                None if series.is_exchange else series.chain,
                series.requests.asking_too_much[0],
                f"PentAGI asks for {serving.max_tokens:,}, and the server refuses a call that asks "
                f"for more than {serving.max_tokens_limit:,}, however short its prompt is.",
                f"Set the {slot}'s max_tokens to {serving.max_tokens_limit:,} or less.",
            )


def cut_answers(analysis: Analysis) -> Iterator[Finding]:
    for series in analysis.series:
        requests = series.requests
        if requests.cut:
            longest = max(requests.cut, key=requests.answers.__getitem__)
            serving, tokens = requests.serving, requests.answers[longest]
            is_guard = tokens <= (serving.max_tokens or 0)
            yield Finding(
                "error",
                "An answer would be cut short",
                series.chain,
                longest,
                f"It has about {tokens:,} tokens, and {'the guard' if is_guard else 'max_tokens'} "
                f"allows {max(0, int(requests.answer_limit_at(longest))):,}.",
                "Use a larger window." if is_guard else f"Raise the {serving.slot}'s max_tokens.",
                tokens,
            )


def single_exchanges(analysis: Analysis) -> Iterator[Finding]:
    for series in analysis.series:
        requests = series.requests
        if series.chain or not requests.too_large:
            continue
        name, serving = request_name(analysis, series, requests.worst), requests.serving
        why = ", such as one with a long tool result," if series.sender == "summarizer" else ""
        yield Finding(
            "error",
            "A single exchange does not fit, whatever the settings",
            None,
            0,
            units.sentence(
                f"{name}{why} has about {requests.peak:,} tokens, and "
                f"{best_room(serving)}. This affects {len(requests.too_large):,} of "
                f"the {agent_title(series.sender).lower()}'s prompts"
            ),
            f"Give the “{serving.slot}” slot a model with a window of "
            f"{requests.highest + serving.least_answer_room:,} tokens or more.",
            requests.peak,
        )


def past_the_trained_length(analysis: Analysis) -> Iterator[Finding]:
    deployments = map(analysis.scenario.deployment_of, analysis.flows)
    slots = ((d.slots[slot].model, d.server_of(slot)) for d in deployments for slot in d.slots)
    for model, server in dict.fromkeys(slots):
        if caveat := servers.past_trained_length(server, model.trained_length, model.window or 0):
            facts = f"These values give {model.label or 'the model'} {model.window:,} tokens."
            title = "The window is past the model's trained length"
            yield Finding("warning", title, None, 0, facts, caveat)


def shared_window(analysis: Analysis) -> Iterator[Finding]:
    """Warn of llama.cpp's parallel slots, if requests like the largest would overfill them."""
    for totals in analysis.by_model.values():
        model, peak = (
            totals.worst.requests.serving.model,
            max(s.requests.peak for s in totals.series),
        )
        if model.parallel_slots and model.window and peak * model.parallel_slots > model.window:
            yield Finding(
                "warning",
                "Requests at the same time may not fit together",
                None,
                0,
                f"The verdict is for one request at a time. The largest has about {peak:,} tokens, "
                f"and the window is {model.window:,}.",
                servers.sharing_a_window(model.parallel_slots),
            )
