"""The finding about an agent that needs more history than it is left."""

from collections.abc import Iterator
from dataclasses import replace

from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult, cached_replay
from summarizer.analysis.findings.finding import Finding, variable_name
from summarizer.analysis.look_backs import lost_look_backs
from summarizer.analysis.totals import Totals, series_of
from summarizer.flows.parsed import agent_title
from summarizer.limits import KB

_FEWEST_LOST = 4
_TOO_LITTLE, _ENOUGH = 0.7, 0.9  # shares of the look-backs
SIZES = tuple(size * KB for size in (8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512))


def with_recent_section(result: ChainResult, size: int) -> ChainResult:
    """Replay a chain with another LAST_SEC_BYTES, and with no guard to undo its effect."""
    plan = result.setup.plan
    settings = plan.settings and replace(plan.settings, last_sec_bytes=size)
    plan = replace(plan, settings=settings, guard_window=None)
    return replace(result, replay=cached_replay(result.chain.history, plan))


def lost_to_restore(result: ChainResult) -> set[int]:
    """Return the turns whose look-back is lost even if the settings summarize nothing at all."""
    plan = replace(result.setup.plan, settings=None, guard_window=None)
    replay = cached_replay(result.chain.history, plan)
    return {lost.turn for lost in lost_look_backs(result.chain, replay)}


def starved_agents(analysis: Analysis) -> Iterator[Finding]:
    for agent, its in analysis.by_sender.items():
        total, kept, _ = its.look_backs
        if total - kept < _FEWEST_LOST or kept >= _TOO_LITTLE * total:
            continue
        worst = max(its.chains, key=lambda result: result.look_backs.total - result.look_backs.kept)
        turn = lost_look_backs(worst.chain, worst.replay)[0].turn
        yield Finding(
            "warning",
            "An agent needs more history than it is left",
            worst,
            [call.turn for call in worst.chain.history.calls].index(turn),
            f"The {agent_title(agent).lower()} keeps {its.look_backs} look-backs.",
            _more_history(its),
            total - kept,
        )


def _more_history(now: Totals) -> str:
    settings = now.chains[0].setup.plan.settings
    for size in (size for size in SIZES if settings and size > settings.last_sec_bytes):
        chains = [with_recent_section(result, size) for result in now.chains]
        more = Totals(series_of(chains), chains)
        if more.look_backs.kept >= _ENOUGH * more.look_backs.total:
            window = units.common_window(more.window_needed or 0)
            return (
                f"{variable_name(chains[0], 'last_sec_bytes')}={size} keeps {more.look_backs}, "
                f"and fits a window of {units.window(window)}."
            )
    lost = now.look_backs.total - now.look_backs.kept
    fixed = min(lost, sum(len(lost_to_restore(result)) for result in now.chains))
    if fixed == lost:
        return "No setting gives them back, because PentAGI's fixed restore takes them."
    looser = f"Looser settings can give back {lost - fixed:,} of the {lost:,} that it loses."
    return f"{looser} PentAGI's fixed restore takes the others." if fixed else looser
