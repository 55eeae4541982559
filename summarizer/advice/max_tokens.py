"""Finds each slot's max_tokens: enough for its answers, with room left for its largest prompt."""

from collections.abc import Iterable, Sequence
from math import ceil

from summarizer.analysis.analysis import Analysis
from summarizer.analysis.requests import Requests
from summarizer.deployment.serving import Serving
from summarizer.pentagi.catalogue import SLOTS, slot_of
from summarizer.record.run_log import MAX_TOKENS

_STEP = 256
_UNSEEN_GROWTH = 1.2


def servings_by_slot(analysis: Analysis) -> dict[str, Serving]:
    """Return each slot's serving. One that no flow has used is the newest flow's."""
    flow = analysis.scenario.lead or analysis.flows[0]
    unused = {slot: analysis.scenario.serving(flow, slot) for slot in SLOTS}
    return unused | {slot: its.worst.requests.serving for slot, its in analysis.by_slot.items()}


def longest_answers(analysis: Analysis) -> dict[str, int]:
    """Return each slot's longest answer, in tokens and with the error. It is 0 if none was seen."""
    longest = dict.fromkeys(SLOTS, 0)
    answers = [
        (result.setup.serving, result.answers.longest, result.answers.error)
        for result in analysis.chains
    ]
    answers += [(requests.serving, max(requests.answers), 0) for requests in analysis.exchanges]
    for result in analysis.chains:
        serving, sizes = result.setup.summarizer, result.chain.history.summary_sizes.values()
        answers.append((serving, ceil(serving.estimator.summary(max(sizes, default=0))), 0))
    for serving, tokens, error in answers:
        highest = ceil(tokens * (1 + max(error, serving.estimator.error)))
        longest[serving.slot] = max(longest[serving.slot], highest)
    return longest


def long_answers(analysis: Analysis) -> dict[str, int]:
    """Return the longest answers of the slots in which the answer reserve would cut one."""
    servings, longest = servings_by_slot(analysis), longest_answers(analysis)
    return {slot: tokens for slot, tokens in longest.items() if tokens > servings[slot].reserve}


def least_max_tokens(analysis: Analysis) -> dict[str, int]:
    """Return each slot's lowest safe max_tokens: the reserve, or its longest answer if more."""
    least = {slot: max(1, serving.reserve) for slot, serving in servings_by_slot(analysis).items()}
    least |= {slot: ceil(n / _STEP) * _STEP for slot, n in long_answers(analysis).items()}
    for failed in (failed for flow in analysis.flows for failed in flow.log.failures):
        slot = slot_of(failed.sender)
        if failed.failure.kind == "cut" and slot in least:  # so its whole length is not on record
            ran = servings_by_slot(analysis.as_it_ran)[slot]
            least[slot] = max(least[slot], 2 * (ran.max_tokens or 0))
    return {slot: min(tokens, _limit(analysis, slot) or tokens) for slot, tokens in least.items()}


def _limit(analysis: Analysis, slot: str) -> int | None:
    """Return the highest max_tokens that the slot's server takes, by any of the flows."""
    limits = (analysis.scenario.serving(flow, slot).max_tokens_limit for flow in analysis.flows)
    return min(filter(None, limits), default=None)


def _has_unknown_limit(analysis: Analysis, slot: str) -> bool:
    """Tell whether the slot's server has refused a max_tokens without saying how much it takes."""
    return any(
        failed.failure.cause == MAX_TOKENS and not failed.failure.output_limit
        for flow in analysis.flows
        for failed in flow.failed_calls
        if analysis.scenario.serving(flow, slot).refusals.is_same_server
    )


def without_more_for_answers(least: dict[str, int], now: Analysis) -> dict[str, int]:
    """Raise no max_tokens, but for a slot whose answers were cut or would be."""
    failures = (failed for flow in now.flows for failed in flow.failed_calls)
    cut = {slot_of(failed.sender) for failed in failures if failed.failure.kind == "cut"}
    cut |= {series.requests.serving.slot for series in now.series if series.requests.cut}
    return at_most_as_now(least, now) | {slot: least[slot] for slot in cut & least.keys()}


def at_most_as_now(least: dict[str, int], now: Analysis) -> dict[str, int]:
    """Lower each value to today's max_tokens, if that is lower."""
    servings = servings_by_slot(now)
    return {slot: min(value, servings[slot].max_tokens or value) for slot, value in least.items()}


def safe_max_tokens(
    now: Analysis, least: dict[str, int], all_requests: Sequence[Requests]
) -> dict[str, int]:
    """Return today's max_tokens of each slot, lowered where these requests leave less room."""
    found = {}
    for slot, serving in servings_by_slot(now).items():
        wanted = serving.max_tokens or serving.default_max_tokens
        if (serving.server.counts_max_tokens or serving.tokens_a_minute) and serving.model.window:
            own = [requests for requests in all_requests if requests.serving.slot == slot]
            wanted = min(wanted, _spare(serving, own or all_requests))
        if _has_unknown_limit(now, slot):
            wanted = least[slot]
        found[slot] = max(least[slot], min(wanted, _limit(now, slot) or wanted))
    return found


def _spare(serving: Serving, series: Iterable[Requests]) -> int:
    """Return the tokens that the largest prompt leaves, rounded down to a power of two.

    That keeps the file plain, and leaves room for prompts that were not seen.
    """
    peak = max(requests.peak * (1 + requests.error) for requests in series) * _UNSEEN_GROWTH
    spare = int(min(filter(None, [serving.model.window, serving.tokens_a_minute])) - peak)
    return 1 << (spare.bit_length() - 1) if spare > 0 else 0
