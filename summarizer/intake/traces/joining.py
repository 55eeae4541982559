"""Grows one history from an agent's generations."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from msgspec import structs

from summarizer.chains.history import check_length
from summarizer.chains.messages import call_part, message, result_message, text_part
from summarizer.intake.traces.alignment import Entry, Match, align, shared
from summarizer.intake.traces.blocks import block_of, keep
from summarizer.pentagi.catalogue import AGENTS
from summarizer.record.observations import UNKNOWN_TIME, Block, Observation, Texts
from summarizer.record.run_log import (
    Bill,
    ChainLog,
    Failure,
    ModelName,
    RecordedSummary,
    Span,
    Usage,
)


class Scope(NamedTuple):
    """What the observations around a call say of it."""

    id: str = ""  # one run of an agent, from its restore to its barrier
    began: datetime = UNKNOWN_TIME
    task_id: int | None = None
    assistant_id: int | None = None
    reflecting: bool = False
    summarizing: bool = False
    recap: bool = False


@dataclass(eq=False)
class JoinedChain:
    """One agent's history so far, and the chain as PentAGI last sent it."""

    texts: Texts
    caller: str
    number: int  # among the flow's chains of that caller
    started: datetime | None
    digests: list[int] = field(default_factory=list)  # of the history's messages
    view: list[Entry] = field(default_factory=list)  # the chain as PentAGI last had it
    trace: str = ""  # these three are of its latest generation
    scope: str = ""
    failed: bool = False
    task_id: int | None = None
    assistant_id: int | None = None
    model: ModelName = field(default_factory=ModelName)
    max_tokens: int | None = None
    tool_bytes: int | None = None
    tools: int = 0  # the digest of its schemas
    system: Block | None = None
    unanswered: list[tuple[str, str]] = field(default_factory=list)  # calls: id and name
    turns: int = 0
    sections: int = 0
    lost_messages: int = 0
    inherited: int = 0
    failure: Failure | None = None  # of its latest generations that have ended
    bills: list[Bill] = field(default_factory=list)
    summaries: list[RecordedSummary] = field(default_factory=list)
    system_sizes: list[tuple[int, int]] = field(default_factory=list)

    @property
    def key(self) -> str:
        return f"{self.caller}, chain {self.number}"

    @property
    def is_restored(self) -> bool:
        return self.caller in AGENTS and AGENTS[self.caller].restored

    @property
    def answered_view(self) -> list[Entry]:
        """A header with no turn yet is provisional: PentAGI replaces it, or adds to it."""
        waits = self.caller in AGENTS and self.view and self.view[-1].block.kind == "header"
        return self.view[:-1] if waits else self.view

    @property
    def log(self) -> ChainLog:
        lists = tuple(self.bills), tuple(self.summaries), tuple(self.system_sizes)
        return ChainLog(self.model, self.max_tokens, *lists, self.failure)

    def copy(self) -> "JoinedChain":
        """Return a chain that can grow without changing this one."""
        lists = {name: held.copy() for name, held in vars(self).items() if isinstance(held, list)}
        return replace(self, **lists)  # type: ignore[arg-type]

    def match(self, call: Observation, scope: Scope) -> list[Match] | None:
        """Line a call up with this chain. Return None if it belongs to another."""
        if (call.system is None) != (self.system is None) or _differ(self.task_id, scope.task_id):
            return None
        matches = align(self.answered_view, call.request)
        if matches is None:
            return None
        same_system = call.system == self.system
        if self.caller not in AGENTS:
            only_adds = shared(matches) == len(self.view) and all(
                match.block.digests[1 : len(entry.block.digests)] == entry.block.digests[1:]
                for match, entry in zip(matches, self.view, strict=False)
            )
            return matches if same_system and only_adds and call.trace == self.trace else None
        same_turn = any(match.is_same and match.block.kind != "header" for match in matches)
        same_start = same_system and self.view[0].block == call.request[0]
        same_trace = call.trace in ("", self.trace)
        if self.turns and len(call.request) == 1:
            belongs = False
        elif self.caller == "assistant":
            known = None not in (self.assistant_id, scope.assistant_id)
            belongs = self.assistant_id == scope.assistant_id if known else same_trace or same_turn
        elif self.is_restored:
            same_task = scope.task_id is not None and scope.task_id == self.task_id
            related = same_task or same_trace or scope.assistant_id is not None
            belongs = same_turn or same_start or related
        else:
            belongs = same_turn or (same_start and not _differ(self.scope, scope.id))
        return matches if belongs else None

    def join(self, call: Observation, scope: Scope, matches: Sequence[Match]) -> None:
        self._note(call, scope)
        if call.system:
            self.digests[:1] = call.system.digests
        if len(self.answered_view) < len(self.view):
            self._rewind()
        elif self.view and _skips_turns(self, matches):
            self.lost_messages += 1
        self._follow(matches)
        if call.system and (not self.system or call.system.size != self.system.size):
            self.system_sizes.append((self.turns, call.system.size))
        self.system, self.failed, self.unanswered = call.system, call.failed, []
        if call.ended:
            self.failure = _again(self.failure, call.failure)
        first = self.turns
        if _is_stored(call):
            self.view += [self._append(block) for block in call.answer]
            self.unanswered = list(call.calls)
        if call.usage != Usage():
            self.bills.append(Bill(first, self.turns - 1, call.usage, call.model))
        check_length(self.turns, self.sections)

    @property
    def is_closed(self) -> bool:
        last = self.view[-1].block
        return last.kind == "barrier" and len(last.digests) > 1

    @property
    def is_finished(self) -> bool:
        return self.failed or self.view[-1].block.kind in ("barrier", "completion")

    def awaits(self, tool: str) -> bool:
        return any(name == tool for _, name in self.unanswered)

    def close(self, barrier: Observation, scope: Scope) -> None:
        """Add the result of a barrier tool.

        No request holds it, so it comes from the tool's own event.
        """
        self.failure = None
        if not self.awaits(barrier.name):
            self.scope, self.task_id = scope.id, self.task_id or scope.task_id
            self._stand_in_for(barrier.name)
        call = next(call for call in self.unanswered if call[1] == barrier.name)
        self.unanswered.remove(call)
        result = keep(result_message(*call, barrier.result), self.texts)
        block = self._rewind().block
        self.view.append(self._append(structs.replace(block, digests=(*block.digests, result))))

    def _stand_in_for(self, tool: str) -> None:
        """Add an empty call of the tool, since the generation that called it never came."""
        missing = [] if self.view else [message("human", [text_part("")])]
        missing.append(message("ai", [call_part("", tool, "")]))
        self.view += [self._append(block_of([stand_in], self.texts)) for stand_in in missing]
        self.unanswered = [("", tool)]
        self.lost_messages += len(missing)

    def _note(self, call: Observation, scope: Scope) -> None:
        self.trace, self.scope = call.trace or self.trace, scope.id or self.scope
        self.task_id = self.task_id if scope.task_id is None else scope.task_id
        self.assistant_id = scope.assistant_id or self.assistant_id
        self.model = call.model if call.model.name else self.model
        self.max_tokens = call.max_tokens or self.max_tokens
        if call.tool_bytes:
            self.tool_bytes, self.tools = call.tool_bytes, call.tools

    def _follow(self, matches: Sequence[Match]) -> None:
        view = []
        last = self.view[-1] if self.view else None
        for block, entries, is_same in matches:
            if not entries:
                view.append(self._append(block))
            elif not is_same:
                view.append(self._summarized(block, entries))
            elif entries[0] is last and block.kind != "summary" and self._gains(block):
                self._rewind()
                view.append(self._append(block))
            else:
                view.append(entries[0])
        self.view = view

    def _gains(self, block: Block) -> bool:
        """Tell whether the request has a fuller copy of the last turn: mended, and with its
        results.
        """
        held = self.view[-1].block
        return len(block.digests) >= len(held.digests) and block.digests[1:] != held.digests[1:]

    def _summarized(self, block: Block, entries: Sequence[Entry]) -> Entry:
        first, last = entries[0].first, entries[-1].last
        if block.kind == "summary":
            again = len(entries) == 1 and entries[0].block.kind == "summary"
            self.summaries.append(RecordedSummary(Span(first, last, again=again), block.size))
        elif block.size != sum(entry.block.size + 1 for entry in entries) - 1:  # not just joined
            self.summaries.append(RecordedSummary(Span(first, last, of_requests=True), block.size))
        return Entry(block, first, last)

    def _append(self, block: Block) -> Entry:
        self.digests += block.digests
        if block.kind == "header":
            self.sections += 1
            return Entry(block, self.sections - 1, self.sections - 1)
        self.turns += 1
        return Entry(block, self.turns - 1, self.turns - 1)

    def _rewind(self) -> Entry:
        entry = self.view.pop()
        del self.digests[-len(entry.block.digests) :]
        self.sections -= entry.block.kind == "header"
        self.turns -= entry.block.kind != "header"
        return entry


def _again(earlier: Failure | None, failure: Failure | None) -> Failure | None:
    if earlier and structs.replace(earlier, count=1) == failure:
        return structs.replace(earlier, count=earlier.count + 1)
    return failure


def _is_stored(call: Observation) -> bool:
    """Tell whether PentAGI keeps this call's answer in the chain.

    It asks again after an empty answer, and after words where it needs a tool call.
    """
    if call.calls or call.caller not in AGENTS:
        return True
    return not call.must_call and bool(call.answered.size)


def _skips_turns(chain: JoinedChain, matches: Sequence[Match]) -> bool:
    """Tell whether a summary has swallowed the last turn along with one that no call showed."""
    last = chain.view[-1]
    if any(match.is_same and match.entries[0] is last for match in matches):
        return False
    first_new = next((match.block for match in matches if not match.entries), None)
    goes_on = first_new is None or first_new.kind != "header"
    return goes_on or (last.block.kind == "tool" and not chain.failed)


def _differ(one: object, other: object) -> bool:
    return one not in (None, "") and other not in (None, "") and one != other
