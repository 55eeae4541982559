"""Sorts a flow's observations into chains and single exchanges."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from msgspec import structs

from summarizer import limits
from summarizer.chains.assumptions import Assumptions, measured
from summarizer.chains.observations import FOREIGN, UNKNOWN_TIME, Observation, Texts
from summarizer.chains.run_log import Exchange, FlowFailure, FlowLog, ModelName, distinct
from summarizer.intake.rows.row import SINGLE_EXCHANGES
from summarizer.intake.traces.alignment import Match, shared
from summarizer.intake.traces.joining import JoinedChain, Scope
from summarizer.intake.traces.observations import (
    PLANNING,
    RECAP,
    REFLECTING,
    SUMMARIZING,
    lane_of,
    trace_key,
)
from summarizer.pentagi.catalogue import AGENTS

_OPEN_CHAINS = 16  # of one agent. An older one is not looked at, so that a call costs the same.
_MOST_FAILURES = 100  # of those that end no chain. Each may have another request's id in it.
_ANCESTORS = 6  # how far up a call's task is looked for
_LEADERS = ("generator", "primary_agent", "refiner", "reporter")  # no agent waits for their calls


class JoinedFlow:
    def __init__(
        self, seen: Iterable[Observation], known: Mapping[str, Observation], texts: Texts
    ) -> None:
        """`known` also has their traces and ancestors. `texts` gains the messages that are made."""
        self.known, self.texts = known, texts
        self.seen = [*self._in_order(seen)]
        self.chains: list[JoinedChain] = []
        self._standing: set[int] = set()  # the keys of the summaries that requests held
        self._by_lane: dict[str, list[JoinedChain]] = defaultdict(list)  # the latest first
        self._endings: dict[JoinedChain, FlowFailure] = {}
        self._heard: set[str] = set()  # the runs that have a call
        self._unfinished: dict[str, str] = {}  # runs, with the trace of each
        self._over = {key for key, each in known.items() if each.ended}
        for each in filter(lane_of, self.seen):
            self._take(each)
        for chain in self.chains:
            if not chain.is_finished and chain.scope in self._over:
                chain.lost_messages = chain.lost_messages or 1

    @property
    def log(self) -> FlowLog:
        seen, ended = self.seen, {its for chain, its in self._endings.items() if chain.failure}
        failed = (
            _failure_of(each)
            for each in seen
            if each.failure and (lane_of(each) or each.caller in SINGLE_EXCHANGES)
        )
        failures = [structs.replace(each, ended=each in ended) for each in failed]
        return FlowLog(
            tuple(self._exchange(each) for each in seen if each.caller in SINGLE_EXCHANGES),
            min((each.at for each in seen if each.at != UNKNOWN_TIME), default=None),
            distinct(
                [*failures[:_MOST_FAILURES], *(f for f in failures[_MOST_FAILURES:] if f.ended)]
            ),
            tuple(sorted({each.trace for each in seen if each.caller in AGENTS} - {""})),
            sum(
                each.name == PLANNING and each.ended and each.id not in self._heard for each in seen
            ),
        )

    @property
    def model(self) -> ModelName:
        models = Counter[ModelName]()
        for each in filter(lane_of, self.seen):
            models[each.model] += each.ended
        return max(
            (each for each in models if each.name), key=models.__getitem__, default=ModelName()
        )

    @property
    def measured(self) -> Assumptions:
        written = (e.answered.size for e in self.seen if e.caller == "summarizer" and e.condenses)
        return measured(written, (call_id for each in self.seen for call_id, _ in each.calls))

    def _take(self, seen: Observation) -> None:
        chains = self._by_lane[lane_of(seen)]
        join = self._close if seen.kind == "barrier" else self._join
        chain = join(seen, self._scope_of(seen), chains[:_OPEN_CHAINS])
        chains.remove(chain)
        chains.insert(0, chain)
        if seen.failure:
            self._endings[chain] = _failure_of(seen)
        self._heard.add(chain.scope)
        self._unfinished.pop(chain.scope, None)
        if seen.caller in _LEADERS:  # so the flow has gone on without them
            for run in [run for run, trace in self._unfinished.items() if trace == seen.trace]:
                del self._unfinished[run]
                self._over.add(run)
        if chain.scope and not chain.is_finished:
            self._unfinished[chain.scope] = chain.trace

    def _exchange(self, call: Observation) -> Exchange:
        scope = self._scope_of(call)
        stands = bool(call.answer) and call.answer[0].key in self._standing
        # A summary that the same pass summarized again never reaches a request.
        replaced = bool(call.answer) and scope.summarizing and not scope.recap
        return Exchange(
            call.caller,
            call.asked[0],
            call.asked[1],
            call.answered,
            call.model,
            call.usage,
            call.max_tokens,
            call.condenses and (stands or replaced),
        )

    def _scope_of(self, seen: Observation) -> Scope:
        ancestors: list[Observation] = []
        parent = seen.parent
        while (found := self.known.get(parent)) and len(ancestors) < _ANCESTORS:
            ancestors.append(found)
            parent = "" if _is_outermost(found) else found.parent
        reflectors = [each for each in ancestors[:1] if each.name == REFLECTING]
        run = next((each for each in ancestors if each.name != REFLECTING), None)
        around = [seen, *ancestors, self.known.get(trace_key(seen.trace), seen)]
        return Scope(
            run.id if run else parent,
            run.at if run else UNKNOWN_TIME,
            next((each.task_id for each in around if each.task_id is not None), None),
            next((each.assistant_id for each in around if each.assistant_id is not None), None),
            bool(reflectors),
            any(each.name == SUMMARIZING for each in ancestors),
            any(each.name == RECAP for each in ancestors),
        )

    def _in_order(self, observations: Iterable[Observation]) -> Iterator[Observation]:
        """By time. Exports give it to the second, so a call also waits for the one it repeats."""
        ordered = sorted(
            observations,
            key=lambda each: (each.at, self._scope_of(each).began, each.kind == "barrier"),
        )
        writers: dict[tuple[datetime, int, int], int] = {}
        for number, each in enumerate(ordered):
            for block in each.answer if lane_of(each) else ():
                writers.setdefault((each.at, block.key, block.ids), number)
        given: set[int] = set()
        for number in range(len(ordered)):
            waiting: list[int] = []
            at: int | None = number
            while at is not None and at not in given:
                given.add(at)
                waiting.append(at)
                each = ordered[at]
                earlier = (writers.get((each.at, b.key, b.ids)) for b in reversed(each.request))
                at = next((place for place in earlier if place not in (None, at)), None)
            yield from (ordered[place] for place in reversed(waiting))

    def _join(self, call: Observation, scope: Scope, chains: list[JoinedChain]) -> JoinedChain:
        call = _without_advice(call, scope, chains)
        self._standing.update(b.key for b in call.request if b.kind in ("summary", "header"))
        options = [(chain, found) for chain in chains if (found := chain.match(call, scope))]
        if options:
            chain, matches = max(options, key=lambda each: shared(each[1]))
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
    """Whether nothing around it can add to what it says of a call."""
    return scope.name != SUMMARIZING and (scope.task_id, scope.assistant_id) != (None, None)


def _without_advice(call: Observation, scope: Scope, chains: list[JoinedChain]) -> Observation:
    """A reflector's advice, and the answer that called for it, are sent but never stored."""
    blocks = list(call.request)
    after_failure = any(each.failed and each.system == call.system for each in chains)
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
    """How many summaries a new chain took over, as a copy of another that has their turns."""
    keys = {block.key for block in call.request}
    is_copy = any(
        call.caller == "assistant" or any(entry.block.key in keys for entry in other.view)
        for other in others
    )
    kinds = [block.kind for block in call.request]
    return kinds.count("summary") if is_copy and kinds[-1] == "header" else 0


def _failure_of(call: Observation) -> FlowFailure:
    assert call.failure
    return FlowFailure(call.failure, "" if call.caller == FOREIGN else call.caller, call.model)
