"""The guarantee as it applies to a deployment: how large a turn may be, on any run."""

from itertools import groupby
from math import ceil
from typing import NamedTuple

from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.guarantee import Premises, largest_call, largest_turn, no_bound
from summarizer.analysis.memo import remembered
from summarizer.catalogue import AGENTS
from summarizer.chains.history import History
from summarizer.engine.guard import Guard
from summarizer.limits import KB
from summarizer.scenario.scenario import Setup
from summarizer.settings import Settings

FEWEST_BYTES_PER_TOKEN = 2.3  # port scans, with Qwen's vocabulary
_USUAL_TURN = 16 * KB  # PentAGI summarizes a longer terminal or browser result before it is sent


class Extent(NamedTuple):
    """The most that an agent's chains have had of what no setting limits."""

    system: int
    system_tokens: int  # with the schemas
    request: int
    all_requests: int
    summary: int
    carried: int
    asks: int
    has_many_requests: int


def _extent(result: ChainResult) -> Extent:
    history = result.chain.history
    request, all_requests, summary, carried, asks = remembered(
        history, Extent, lambda: _sizes(history)
    )
    plan = result.setup.plan
    many = AGENTS[result.chain.agent].restored or len(history.sections) > 1
    asks = max(asks, result.chain.agent == "primary_agent")  # it may ask the user on any run
    summary = max(summary if plan.recorded_sizes else 0, plan.summary_bytes)
    return Extent(
        history.system_size,
        result.fixed_tokens,
        request,
        all_requests,
        summary,
        carried,
        asks,
        many,
    )


def _sizes(history: History) -> tuple[int, ...]:
    requests = [section.header.human for section in history.sections]
    barriers = ([turn.barrier for turn in section.turns[:-1]] for section in history.sections)
    runs = (len([*run]) for each in barriers for is_barrier, run in groupby(each) if is_barrier)
    return (
        max(requests, default=0),
        sum(requests),
        max(history.summary_sizes.values(), default=0),
        max((turn.carried or 0 for turn in history.turns), default=0),
        max(runs, default=0),
    )


def _fewest_bytes(setup: Setup) -> float:
    estimator = setup.seat.estimator
    is_typed = estimator.source == "ratio"
    return min(FEWEST_BYTES_PER_TOKEN, 1 / estimator.byte) if is_typed else FEWEST_BYTES_PER_TOKEN


def _converses(setup: Setup, extent: Extent) -> bool:
    """It takes request after request with no restore between, as the assistant does."""
    return setup.plan.assistant or bool(extent.has_many_requests and not setup.plan.restore)


def _premises(setup: Setup, extent: Extent, turn: int) -> Premises:
    return Premises(
        turn=turn,
        system=extent.system,
        request=extent.request,
        all_requests=extent.all_requests,
        summary=extent.summary,
        carried=extent.carried,
        id_bytes=setup.plan.id_bytes,
        restored=setup.plan.restore,
        assistant=_converses(setup, extent),
        asks=extent.asks,
    )


def _largest_turn(setup: Setup, settings: Settings, extent: Extent) -> int | None:
    plan, seat, _ = setup
    room = extent.system + int(((seat.room or 0) - extent.system_tokens) * _fewest_bytes(setup))
    if plan.guard_window:
        room = min(room, Guard(plan.guard_window, plan.tool_bytes).most_bytes)
    premises = vars(_premises(setup, extent, 0))
    return largest_turn(settings, room, **{k: v for k, v in premises.items() if k != "turn"})


def _window_for_usual_turns(setup: Setup, settings: Settings, extent: Extent) -> int:
    size = largest_call(settings, _premises(setup, extent, _USUAL_TURN))
    tokens = extent.system_tokens + ceil((size - extent.system) / _fewest_bytes(setup))
    return tokens + setup.seat.answer_room


def turn_bound(result: ChainResult, settings: Settings) -> int | None:
    return _largest_turn(result.setup, settings, _extent(result))


def guarantee(analysis: Analysis) -> str:
    """Blank where a window is unknown."""
    extents: dict[tuple[str, Setup], list[Extent]] = {}
    for result in analysis.chains:
        extents.setdefault((result.chain.agent, result.setup), []).append(_extent(result))
    bounds, windows, all_extents = [], [], []
    for (_, setup), its in extents.items():
        if setup.seat.room is None or not (settings := setup.plan.settings):
            return ""
        all_extents.append(extent := _most(its))
        if reason := no_bound(settings, setup.plan.restore, _converses(setup, extent)):
            return f"These settings allow no bound on other runs. {reason}"
        bounds.append(_largest_turn(setup, settings, extent) or 0)
        windows.append(_window_for_usual_turns(setup, settings, extent))
    if not bounds:
        return ""
    most, ratio = _most(all_extents), min(_fewest_bytes(setup) for _, setup in extents)
    premises = (
        "requests and summaries are no longer than each agent's here (up to "
        f"{ceil(most.request / KB):,} KB and {ceil((most.summary + most.carried) / KB):,} KB), "
        f"and a token takes at least {ratio:.2g} bytes"
    )
    if min(bounds) >= KB:
        return (
            "With these settings no agent's call can pass the window, however long the run, while "
            f"a single turn stays under {min(bounds) // KB:,} KB, {premises}."
        )
    return (
        "For other runs, these settings allow no bound in this window. A window of "
        f"{max(windows):,} would hold any run while a single turn stays under "
        f"{units.size(_USUAL_TURN)}, {premises}."
    )


def _most(extents: list[Extent]) -> Extent:
    return Extent(*map(max, zip(*extents, strict=True)))
