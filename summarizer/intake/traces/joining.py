"""Grows one history from an agent's generations, knowing only how it ends."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct, field, structs

from summarizer.chains.history import check_length
from summarizer.chains.messages import call_part, message, result_message, text_part
from summarizer.chains.observations import UNKNOWN_TIME, Block, Observation, Texts
from summarizer.chains.run_log import (
    Bill,
    ChainLog,
    Failure,
    ModelName,
    RecordedSummary,
    Span,
    Usage,
)
from summarizer.intake.traces.alignment import Entry, Match, align, shared
from summarizer.intake.traces.blocks import block_of, keep
from summarizer.pentagi.catalogue import AGENTS


class Scope(NamedTuple):
    """What the observations around a call say of it."""

    id: str = ""  # one run of an agent, from its restore to its barrier
    began: datetime = UNKNOWN_TIME
    task_id: int | None = None
    assistant_id: int | None = None
    reflecting: bool = False
    summarizing: bool = False
    recap: bool = False


class ChainEnd(Struct):
    """All that joining the next generation needs. It is stored, so new fields need defaults."""

    caller: str
    number: int  # among the flow's chains of that caller
    started: datetime
    at: datetime = UNKNOWN_TIME  # these five are of its latest generation
    generation: str = ""
    trace: str = ""
    scope: str = ""
    failed: bool = False
    task_id: int | None = None
    assistant_id: int | None = None
    model: ModelName = ModelName()
    max_tokens: int | None = None
    tool_bytes: int | None = None
    system: Block | None = None
    view: list[Entry] = field(default_factory=list)
    unanswered: list[tuple[str, str]] = field(default_factory=list)  # calls: id and name
    length: int = 0
    turns: int = 0
    sections: int = 0
    lost_messages: int = 0
    inherited: int = 0
    failure: Failure | None = None  # of its latest generations that have ended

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


class JoinedChain:
    """A chain's end, and what has been written since it was picked up."""

    def __init__(self, end: ChainEnd, texts: Texts) -> None:
        self.end = end
        self.texts = texts
        self.written: dict[int, int] = {}  # the digest at each position
        self.overwritten: dict[int, int] = {}  # those of the positions that it was picked up with
        self.bills: list[Bill] = []
        self.summaries: list[RecordedSummary] = []
        self.system_sizes: list[tuple[int, int]] = []
        self.is_changed = False

    @property
    def log(self) -> ChainLog:
        return ChainLog(
            self.end.model,
            self.end.max_tokens,
            tuple(self.bills),
            tuple(self.summaries),
            tuple(self.system_sizes),
            self.end.failure,
        )

    def match(self, call: Observation, scope: Scope) -> list[Match] | None:
        """None when the call belongs to another chain."""
        end = self.end
        if (call.system is None) != (end.system is None) or _differ(end.task_id, scope.task_id):
            return None
        matches = align(end.answered_view, call.request)
        if matches is None or (call.id and call.id == end.generation):
            return matches
        same_system = call.system == end.system
        if end.caller not in AGENTS:
            only_adds = shared(matches) == len(end.view) and all(
                match.block.digests[1 : len(entry.block.digests)] == entry.block.digests[1:]
                for match, entry in zip(matches, end.view, strict=False)
            )
            return matches if same_system and only_adds and call.trace == end.trace else None
        same_turn = any(match.is_same and match.block.kind != "header" for match in matches)
        same_start = same_system and end.view[0].block == call.request[0]
        same_trace = call.trace in ("", end.trace)
        if end.turns and len(call.request) == 1:
            belongs = False
        elif end.caller == "assistant":
            known = None not in (end.assistant_id, scope.assistant_id)
            belongs = end.assistant_id == scope.assistant_id if known else same_trace or same_turn
        elif end.is_restored:
            same_task = scope.task_id is not None and scope.task_id == end.task_id
            related = same_task or same_trace or scope.assistant_id is not None
            belongs = same_turn or same_start or related
        else:
            belongs = same_turn or (same_start and not _differ(end.scope, scope.id))
        return matches if belongs else None

    def join(self, call: Observation, scope: Scope, matches: Sequence[Match]) -> None:
        end = self.end
        self._note(call, scope)
        if call.system and call.system != end.system:
            if end.system:
                self._take_back(0, end.system.digests[0])
            self.written[0] = call.system.digests[0]
            end.length = max(end.length, 1)
        if len(end.answered_view) < len(end.view):
            self._rewind()
        elif end.view and _skips_turns(end, matches):
            end.lost_messages += 1
        self._follow(matches)
        if call.system and (not end.system or call.system.size != end.system.size):
            self.system_sizes.append((end.turns, call.system.size))
        end.system, end.failed, end.unanswered = call.system, call.failed, []
        if call.ended:
            end.failure = _again(end.failure, call.failure)
        first = end.turns
        if _is_stored(call):
            end.view += [self._append(block) for block in call.answer]
            end.unanswered = list(call.calls)
        if call.usage != Usage():
            self.bills.append(Bill(first, end.turns - 1, call.usage, call.model))
        check_length(end.turns, end.sections)

    @property
    def is_closed(self) -> bool:
        last = self.end.view[-1].block
        return last.kind == "barrier" and len(last.digests) > 1

    @property
    def is_finished(self) -> bool:
        return self.end.failed or self.end.view[-1].block.kind in ("barrier", "completion")

    def awaits(self, tool: str) -> bool:
        return any(name == tool for _, name in self.end.unanswered)

    def close(self, barrier: Observation, scope: Scope) -> None:
        """No request holds a barrier tool's result, so it comes from the tool's own event."""
        end, self.is_changed = self.end, True
        end.failure = None
        if not self.awaits(barrier.name):
            end.scope, end.at, end.task_id = scope.id, barrier.at, end.task_id or scope.task_id
            self._stand_in_for(barrier.name)
        call = next(each for each in end.unanswered if each[1] == barrier.name)
        end.unanswered.remove(call)
        result = keep(result_message(*call, barrier.result), self.texts)
        block = self._rewind().block
        end.view.append(self._append(structs.replace(block, digests=(*block.digests, result))))

    def _stand_in_for(self, tool: str) -> None:
        """The generation that called the tool never came. It is known only that there was one."""
        end = self.end
        missing = [] if end.view else [message("human", [text_part("")])]
        missing.append(message("ai", [call_part("", tool, "")]))
        end.view += [self._append(block_of([each], self.texts)) for each in missing]
        end.generation, end.unanswered = "", [("", tool)]
        end.lost_messages += len(missing)

    def _note(self, call: Observation, scope: Scope) -> None:
        end, self.is_changed = self.end, True
        end.at, end.generation = call.at, call.id
        end.trace, end.scope = call.trace or end.trace, scope.id or end.scope
        end.task_id = end.task_id if scope.task_id is None else scope.task_id
        end.assistant_id = scope.assistant_id or end.assistant_id
        end.model = call.model if call.model.name else end.model
        end.max_tokens = call.max_tokens or end.max_tokens
        end.tool_bytes = call.tool_bytes or end.tool_bytes

    def _follow(self, matches: Sequence[Match]) -> None:
        end, view = self.end, []
        last = end.view[-1] if end.view else None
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
        end.view = view

    def _gains(self, block: Block) -> bool:
        """Whether the request has the last turn as it was stored: mended, and with its results."""
        held = self.end.view[-1].block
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
        end = self.end
        self.written.update(enumerate(block.digests, end.length))
        end.length += len(block.digests)
        if block.kind == "header":
            end.sections += 1
            return Entry(block, end.sections - 1, end.sections - 1)
        end.turns += 1
        return Entry(block, end.turns - 1, end.turns - 1)

    def _rewind(self) -> Entry:
        end = self.end
        entry = end.view.pop()
        for digest in reversed(entry.block.digests):
            end.length -= 1
            self._take_back(end.length, digest)
        end.sections -= entry.block.kind == "header"
        end.turns -= entry.block.kind != "header"
        return entry

    def _take_back(self, position: int, digest: int) -> None:
        if self.written.pop(position, None) is None:
            self.overwritten[position] = digest


def _again(earlier: Failure | None, failure: Failure | None) -> Failure | None:
    if earlier and structs.replace(earlier, count=1) == failure:
        return structs.replace(earlier, count=earlier.count + 1)
    return failure


def _is_stored(call: Observation) -> bool:
    """PentAGI asks again after an empty answer, and after words where it needs a tool call."""
    if call.calls or call.caller not in AGENTS:
        return True
    return not call.must_call and bool(call.answered.size)


def _skips_turns(end: ChainEnd, matches: Sequence[Match]) -> bool:
    """Whether a summary has swallowed the last turn along with something that never came."""
    last = end.view[-1]
    if any(match.is_same and match.entries[0] is last for match in matches):
        return False
    first_new = next((match.block for match in matches if not match.entries), None)
    goes_on = first_new is None or first_new.kind != "header"
    return goes_on or (last.block.kind == "tool" and not end.failed)


def _differ(one: object, other: object) -> bool:
    return one not in (None, "") and other not in (None, "") and one != other
