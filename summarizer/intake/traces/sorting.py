"""Sorts a flow's observations into chains and single exchanges."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from msgspec import structs

from summarizer import limits
from summarizer.chains.assumptions import Assumptions
from summarizer.intake.traces.alignment import Match, shared
from summarizer.intake.traces.joining import JoinedChain, Scope
from summarizer.intake.traces.observations import (
    RECAP,
    REFLECTING,
    SUMMARIZING,
    lane_of,
    trace_key,
)
from summarizer.intake.traces.tally import Tally, failure_of
from summarizer.record.observations import UNKNOWN_TIME, Observation, Texts
from summarizer.record.run_log import FlowFailure, FlowLog, ModelName

_OPEN_CHAINS = 16  # of one agent. An older one is not looked at, so that a call costs the same.
_ANCESTORS = 6  # how far up a call's task is looked for
_LEADERS = ("generator", "primary_agent", "refiner", "reporter")  # no agent waits for their calls


class JoinedFlow:
    """A flow's chains and its log, grown by taking its calls in the order of their times."""

    def __init__(
        self, seen: Iterable[Observation], known: Mapping[str, Observation], texts: Texts
    ) -> None:
        """Sort the observations.

        `known` also has their traces and ancestors. `texts` gains the messages that are made.
        """
        self.known, self.texts = known, texts
        self.chains: list[JoinedChain] = []
        self.consulted: set[str] = set()  # the ids that were looked up in `known`
        self._tally = Tally()
        self._by_lane: dict[str, list[JoinedChain]] = defaultdict(list)  # the latest first
        self._endings: dict[str, FlowFailure] = {}  # by the chain's key
        self._unfinished: dict[str, str] = {}  # runs, with the trace of each
        self._left_behind: set[str] = set()  # runs that the flow has gone on without
        self.take(seen)
        self._mark_lost_ends()

    def take(self, observations: Iterable[Observation]) -> None:
        """Take scopes, and calls that are later than all that were taken before."""
        calls = []
        for seen in observations:
            if is_call(seen):
                calls.append(seen)
            else:
                self._tally.scopes[seen.id] = seen
        for call in self._in_order(calls):
            self._tally.count(call, self._scope_of(call))
            if lane_of(call):
                self._take(call)

    def followed_by(self, observations: Iterable[Observation]) -> "JoinedFlow":
        """Return a copy that has also taken the flow's last observations."""
        whole = JoinedFlow((), self.known, self.texts)
        copies = {chain: chain.copy() for chain in self.chains}
        whole.chains = [*copies.values()]
        for lane, chains in self._by_lane.items():
            whole._by_lane[lane] = [copies[chain] for chain in chains]
        whole._tally = self._tally.copy()
        whole._endings = self._endings.copy()
        whole._unfinished = self._unfinished.copy()
        whole._left_behind = self._left_behind.copy()
        whole.take(observations)
        whole._mark_lost_ends()
        return whole

    @property
    def log(self) -> FlowLog:
        dead = (chain.key for chain in self.chains if chain.failure)
        return self._tally.log({self._endings[key] for key in dead if key in self._endings})

    @property
    def model(self) -> ModelName:
        return self._tally.model

    @property
    def measured(self) -> Assumptions:
        return self._tally.measured

    def _mark_lost_ends(self) -> None:
        """Mark each chain whose run is over although its last call never came."""
        for chain in self.chains:
            run = self.known.get(chain.scope)
            is_over = chain.scope in self._left_behind or (run and run.ended)
            if is_over and not chain.is_finished:
                chain.lost_messages = chain.lost_messages or 1

    def _take(self, seen: Observation) -> None:
        chains = self._by_lane[lane_of(seen)]
        join = self._close if seen.kind == "barrier" else self._join
        chain = join(seen, self._scope_of(seen), chains[:_OPEN_CHAINS])
        chains.remove(chain)
        chains.insert(0, chain)
        if seen.failure:
            self._endings[chain.key] = failure_of(seen)
        self._tally.heard.add(chain.scope)
        self._unfinished.pop(chain.scope, None)
        if seen.caller in _LEADERS:  # so the flow has gone on without them
            for run in [run for run, trace in self._unfinished.items() if trace == seen.trace]:
                del self._unfinished[run]
                self._left_behind.add(run)
        if chain.scope and not chain.is_finished:
            self._unfinished[chain.scope] = chain.trace

    def _look_up(self, observation_id: str) -> Observation | None:
        self.consulted.add(observation_id)
        return self.known.get(observation_id)

    def _scope_of(self, seen: Observation) -> Scope:
        ancestors: list[Observation] = []
        parent = seen.parent
        while (found := self._look_up(parent)) and len(ancestors) < _ANCESTORS:
            ancestors.append(found)
            parent = "" if _is_outermost(found) else found.parent
        reflectors = [scope for scope in ancestors[:1] if scope.name == REFLECTING]
        run = next((scope for scope in ancestors if scope.name != REFLECTING), None)
        around = [seen, *ancestors, self._look_up(trace_key(seen.trace)) or seen]
        return Scope(
            run.id if run else parent,
            run.at if run else UNKNOWN_TIME,
            next((scope.task_id for scope in around if scope.task_id is not None), None),
            next((scope.assistant_id for scope in around if scope.assistant_id is not None), None),
            bool(reflectors),
            any(scope.name == SUMMARIZING for scope in ancestors),
            any(scope.name == RECAP for scope in ancestors),
        )

    def _in_order(self, observations: Iterable[Observation]) -> Iterator[Observation]:
        """Yield the observations by time.

        Exports give the time only to the second, so a call also waits for the one whose answer it
        repeats.
        """
        ordered = sorted(
            observations,
            key=lambda call: (call.at, self._scope_of(call).began, call.kind == "barrier"),
        )
        writers: dict[tuple[datetime, int, int], int] = {}
        for number, call in enumerate(ordered):
            for block in call.answer if lane_of(call) else ():
                writers.setdefault((call.at, block.key, block.ids), number)
        given: set[int] = set()
        for number in range(len(ordered)):
            waiting: list[int] = []
            at: int | None = number
            while at is not None and at not in given:
                given.add(at)
                waiting.append(at)
                call = ordered[at]
                earlier = (writers.get((call.at, b.key, b.ids)) for b in reversed(call.request))
                at = next((place for place in earlier if place not in (None, at)), None)
            yield from (ordered[place] for place in reversed(waiting))

    def _join(self, call: Observation, scope: Scope, chains: list[JoinedChain]) -> JoinedChain:
        call = _without_advice(call, scope, chains)
        self._tally.standing.update(b.key for b in call.request if b.kind in ("summary", "header"))
        options = [(chain, found) for chain in chains if (found := chain.match(call, scope))]
        if options:
            chain, matches = max(options, key=lambda option: shared(option[1]))
        else:
            chain, matches = self._new_chain(call), [Match(block) for block in call.request]
            chain.inherited = _inherited(call, chains)
        chain.join(call, scope, matches)
        return chain

    def _close(self, barrier: Observation, scope: Scope, chains: list[JoinedChain]) -> JoinedChain:
        own = [chain for chain in chains if scope.id and chain.scope == scope.id]
        waiting = [chain for chain in chains if chain.awaits(barrier.name)]
        restored = [c for c in chains if c.is_restored and c.task_id == scope.task_id]
        unfinished = [chain for chain in chains[:1] if not scope.id and not chain.is_closed]
        chain = next(iter(own or waiting or restored or unfinished), None)
        chain = chain or self._new_chain(barrier)
        if not (own and chain.is_closed):
            chain.close(barrier, scope)
        return chain

    def _new_chain(self, first: Observation) -> JoinedChain:
        lane, started = lane_of(first), None if first.at == UNKNOWN_TIME else first.at
        chain = JoinedChain(self.texts, lane, len(self._by_lane[lane]) + 1, started)
        self._by_lane[lane].insert(0, chain)
        self.chains.append(chain)
        limits.CHAINS.check(len(self.chains))
        return chain


def _is_outermost(scope: Observation) -> bool:
    """Tell whether no scope around this one can add to what it says of a call."""
    return scope.name != SUMMARIZING and (scope.task_id, scope.assistant_id) != (None, None)


def _without_advice(call: Observation, scope: Scope, chains: list[JoinedChain]) -> Observation:
    """Drop a reflector's advice, and the answer that called for it.

    Neither is stored in the chain.
    """
    blocks = list(call.request)
    after_failure = any(chain.failed and chain.system == call.system for chain in chains)
    if call.must_call:
        while len(blocks) > 1 and blocks[0].kind == blocks[-1].kind == "header":
            if blocks[-2].kind not in ("completion", "header"):
                break
            del blocks[-2 if blocks[-2].kind == "completion" else -1 :]
    is_advised = scope.reflecting or (call.must_call and after_failure)
    if len(blocks) > 1 and blocks[-1].kind == "header" and len(blocks) == len(call.request):
        blocks = blocks[:-1] if is_advised else blocks
    return structs.replace(call, request=tuple(blocks))


def _inherited(call: Observation, others: list[JoinedChain]) -> int:
    """Count the summaries that a new chain copied from another chain, which has their turns."""
    keys = {block.key for block in call.request}
    is_copy = any(
        call.caller == "assistant" or any(entry.block.key in keys for entry in other.view)
        for other in others
    )
    kinds = [block.kind for block in call.request]
    return kinds.count("summary") if is_copy and kinds[-1] == "header" else 0


def is_call(seen: Observation) -> bool:
    """Tell a call of a model or of a barrier tool from the scopes and traces around such calls."""
    return seen.kind in ("generation", "barrier")
