"""Sorts a flow's observations into chains and single exchanges, all at once or as they come."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from msgspec import structs

from summarizer import limits
from summarizer.chains.observations import UNKNOWN_TIME, Observation, Texts
from summarizer.chains.run_log import Exchange, FlowLog
from summarizer.intake.rows.row import SINGLE_EXCHANGES
from summarizer.intake.traces.alignment import Match, shared
from summarizer.intake.traces.joining import ChainEnd, JoinedChain, Scope
from summarizer.intake.traces.observations import (
    RECAP,
    REFLECTING,
    SUMMARIZING,
    lane_of,
    trace_key,
)
from summarizer.intake.traces.tally import SAMPLE, Tally

OPEN_CHAINS = 16  # of one agent. An older one is not looked at, so that a call costs the same.
ANCESTORS = 6  # how far up a call's task is looked for
_LEADERS = ("generator", "primary_agent", "refiner", "reporter")  # no agent waits for their calls


class JoinedFlow:
    def __init__(
        self, known: Mapping[str, Observation], texts: Texts, tally: Tally | None = None
    ) -> None:
        """`known` has the traces and the ancestors of whatever is going to be taken."""
        self.known = known
        self.texts = texts
        self.tally = tally or Tally()
        self.chains: list[JoinedChain] = []
        self.exchanges: list[Observation] = []
        self.standing: set[int] = set()  # the keys of the summaries that requests held
        self._open: dict[str, list[JoinedChain]] = {}  # the latest last
        self._overtaken: set[str] = set()  # runs that the flow has gone on without

    def pick_up(self, end: ChainEnd) -> JoinedChain:
        self.chains.append(chain := JoinedChain(end, self.texts))
        self._open.setdefault(end.caller, []).append(chain)
        return chain

    def take_all(self, observations: Iterable[Observation]) -> None:
        for each in self.in_order(observations):
            self.take(each)
        self.tally.cut_short = self.ended_early()
        for run in self.tally.cut_short:
            del self.tally.unfinished[run]
        for chain in self.chains:
            if not chain.is_finished and self._has_ended(chain.end.scope):
                chain.end.lost_messages = chain.end.lost_messages or 1

    def take(self, seen: Observation) -> None:
        self.tally.count(seen)
        if seen.caller in SINGLE_EXCHANGES:
            self.exchanges.append(seen)
            if seen.failure:
                self.tally.count_failure(seen, seen.failure)
        elif lane := lane_of(seen):
            chains = self._open.get(lane, [])[::-1]
            join = self._close if seen.kind == "barrier" else self._join
            chain = join(seen, self.scope_of(seen), chains)
            self._open[lane] = [*(each for each in chains[::-1] if each is not chain), chain]
            del self._open[lane][:-OPEN_CHAINS]
            self._note_run(chain, seen)
            if not chain.end.failure:
                self.tally.endings.pop(chain.end.key, None)
            elif seen.ended:
                ending = self.tally.count_failure(seen, chain.end.failure)
                self.tally.endings[chain.end.key] = ending

    @property
    def log(self) -> FlowLog:
        return structs.replace(self.tally.log, exchanges=tuple(map(self.exchange, self.exchanges)))

    def ended_early(self) -> list[str]:
        """The runs that are over, and whose last calls we do not have."""
        return [*filter(self._has_ended, self.tally.unfinished)]

    def _has_ended(self, run: str) -> bool:
        return run in self._overtaken or (run in self.known and self.known[run].ended)

    def _note_run(self, chain: JoinedChain, seen: Observation) -> None:
        unfinished, run = self.tally.unfinished, chain.end.scope
        unfinished.pop(run, None)
        self.tally.hear(run)
        if seen.caller in _LEADERS:
            self._overtaken.update(each for each in unfinished if unfinished[each] == seen.trace)
        if run and not chain.is_finished and len(unfinished) < SAMPLE:
            unfinished[run] = chain.end.trace

    def is_in_turn(self, seen: Observation, old: Observation | None) -> bool:
        """Whether taking it now gives what joining all anew would. `old` was taken before."""
        chains = self._open.get(lane_of(seen), [])
        if seen.kind == "trace":
            return not old or old.assistant_id == seen.assistant_id
        if seen.kind == "scope" and old:
            return structs.replace(old, ended=seen.ended) == seen
        if self.scope_of(seen).id in self.tally.cut_short:
            return False
        if not old:
            if seen.at != self.tally.latest:
                return seen.at > self.tally.latest
            joined = {(e.block.key, e.block.ids) for chain in chains for e in chain.end.view}
            return seen.kind != "scope" and joined.isdisjoint((b.key, b.ids) for b in seen.answer)
        if old.ended or _start_of(old) != _start_of(seen):
            return False
        if seen.kind == "barrier":
            return any(chain.awaits(seen.name) and chain.end.at <= seen.at for chain in chains)
        is_last = any(chain.end.generation == seen.id for chain in chains)
        return is_last or seen.caller in SINGLE_EXCHANGES

    def newly_placed(self) -> list[Exchange]:
        """Of summaries that were taken earlier, those that now stand in a chain."""
        unplaced = self.tally.unplaced
        placed = [unplaced.pop(key) for key in self.standing & unplaced.keys()]
        for call in self.exchanges[-OPEN_CHAINS:]:
            exchange = self.exchange(call)
            if call.condenses and call.answer and not exchange.condensed_a_chain:
                unplaced[call.answer[0].key] = exchange
        self.tally.unplaced = dict(list(unplaced.items())[-OPEN_CHAINS:])
        return placed

    def exchange(self, call: Observation) -> Exchange:
        scope = self.scope_of(call)
        stands = bool(call.answer) and call.answer[0].key in self.standing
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
            scope.task_id,
            call.condenses and (stands or replaced),
        )

    def scope_of(self, seen: Observation) -> Scope:
        ancestors: list[Observation] = []
        parent = seen.parent
        while (found := self.known.get(parent)) and len(ancestors) < ANCESTORS:
            ancestors.append(found)
            parent = "" if is_outermost(found) else found.parent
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

    def in_order(self, observations: Iterable[Observation]) -> Iterator[Observation]:
        """By time. Exports give it to the second, so a call also waits for the one it repeats."""
        ordered = sorted(
            observations,
            key=lambda each: (each.at, self.scope_of(each).began, each.kind == "barrier"),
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
        self.standing.update(b.key for b in call.request if b.kind in ("summary", "header"))
        options = [(chain, found) for chain in chains if (found := chain.match(call, scope))]
        if options:
            chain, matches = max(
                options, key=lambda each: (each[0].end.generation == call.id, shared(each[1]))
            )
        else:
            chain, matches = self._new_chain(call), [Match(block) for block in call.request]
            chain.end.inherited = _inherited(call, chains)
        chain.join(call, scope, matches)
        return chain

    def _close(self, barrier: Observation, scope: Scope, chains: list[JoinedChain]) -> JoinedChain:
        own = [chain for chain in chains if scope.id and chain.end.scope == scope.id]
        waiting = [chain for chain in chains if chain.awaits(barrier.name)]
        restored = [c for c in chains if c.end.is_restored and c.end.task_id == scope.task_id]
        unfinished = [chain for chain in chains[:1] if not scope.id and not chain.is_closed]
        chain = next(iter(own or waiting or restored or unfinished), None)
        chain = chain or self._new_chain(barrier)
        if not (own and chain.is_closed):
            chain.close(barrier, scope)
        return chain

    def _new_chain(self, first: Observation) -> JoinedChain:
        lane, counts = lane_of(first), self.tally.chains
        counts[lane] = counts.get(lane, 0) + 1
        limits.CHAINS.check(sum(counts.values()))
        self.chains.append(chain := JoinedChain(ChainEnd(lane, counts[lane], first.at), self.texts))
        return chain


def is_outermost(scope: Observation) -> bool:
    """Whether nothing around it can add to what it says of a call."""
    return scope.name != SUMMARIZING and (scope.task_id, scope.assistant_id) != (None, None)


def _start_of(seen: Observation) -> tuple[object, ...]:
    return seen.at, seen.trace, seen.parent, seen.caller, seen.system, seen.request


def _without_advice(call: Observation, scope: Scope, chains: list[JoinedChain]) -> Observation:
    """A reflector's advice, and the answer that called for it, are sent but never stored."""
    blocks = list(call.request)
    after_failure = any(each.end.failed and each.end.system == call.system for each in chains)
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
        call.caller == "assistant" or any(entry.block.key in keys for entry in other.end.view)
        for other in others
    )
    kinds = [block.kind for block in call.request]
    return kinds.count("summary") if is_copy and kinds[-1] == "header" else 0
