"""Makes one chain of two copies, with every turn, bill and summary that either holds."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from summarizer.flows.recordings import ChainRecording, opening_of
from summarizer.intake.copies.pairing import Pair, Pairing
from summarizer.intake.copies.pieces import Piece, Pieces
from summarizer.record import times
from summarizer.record.run_log import ChainLog, FlowLog, Provider, RecordedSummary, distinct


class Merged(NamedTuple):
    chain: ChainRecording
    is_shorter: bool  # the new copy lacks something that the old has, and adds nothing
    diverges: bool  # each has turns that the other lacks, and no summary explains it


def continues(old: ChainRecording, new: ChainRecording) -> bool:
    """Tell whether `new` starts with all of `old`, in whatever format either was written."""
    return len(old.messages) <= len(new.messages) and all(
        one.body == other.body
        or (
            one.outline.role == other.outline.role
            and one.outline.size == other.outline.size
            and Piece([one], 0).texts == Piece([other], 0).texts
        )
        for one, other in zip(old.messages, new.messages, strict=False)
    )


def merge(old: ChainRecording, new: ChainRecording) -> Merged:
    olds, news = Pieces(old), Pieces(new)
    pairing = Pairing(olds, news)
    pairs = pairing.pairs
    kept = [pair.kept for pair in pairs if pair.kept]
    earlier, later = (news, olds) if pairing.old_is_later else (olds, news)
    messages = (later.system or earlier.system) + [m for piece in kept for m in piece.messages]
    from_old, from_new = _Side(old, pairs), _Side(new, [Pair(p.new, p.old, p.kept) for p in pairs])
    first, second = (from_new, from_old) if pairing.old_is_later else (from_old, from_new)
    # An export without the summarizer's rows tells nothing of summaries, or of their cuts.
    fuller = max(second, first, key=lambda side: (len(side.log.summaries), side.cut_prompts))
    summaries = sum(piece.is_summary for piece in kept)
    chain = replace(
        new,
        messages=messages,
        task_id=old.task_id if new.task_id is None else new.task_id,
        started=times.finer(old.started, new.started),
        opening=opening_of(messages) if new.opening or old.opening else "",
        tool_bytes=new.tool_bytes or old.tool_bytes,
        tools=new.tools or old.tools,
        cut_prompts=fuller.cut_prompts,
        lost_messages=fuller.lost_messages,
        inherited=min(later.chain.inherited, summaries),
        log=structs.replace(
            second.log,
            model=second.log.model if second.log.model.name else first.log.model,
            max_tokens=second.log.max_tokens or first.log.max_tokens,
            bills=second.log.bills or first.log.bills,
            summaries=fuller.log.summaries,
            failure=second.log.failure or (None if second.has_more else first.log.failure),
            provider=_truer(first.log.provider, second.log.provider),
        ),
    )
    is_shorter = from_old.has_more and not from_new.has_more
    return Merged(chain, is_shorter, pairing.diverges)


def merge_logs(earlier: FlowLog, later: FlowLog, chains: Iterable[ChainLog]) -> FlowLog:
    """Take the later log, and add what only the earlier knows. An export may lack some tables."""
    failures = {failed.once: failed for failed in (*earlier.failures, *later.failures)}.values()
    endings = {structs.replace(log.failure, count=1) for log in chains if log.failure}
    return structs.replace(
        later,
        failures=distinct(
            structs.replace(failed, ended=failed.ended and failed.once.failure in endings)
            for failed in failures
        ),
        trace_ids=tuple(dict.fromkeys(later.trace_ids + earlier.trace_ids)),
        title=later.title or earlier.title,
        status=later.status or earlier.status,
        schema_version=later.schema_version or earlier.schema_version,
        provider=_truer(earlier.provider, later.provider),
    )


def _truer(earlier: Provider | None, later: Provider | None) -> Provider | None:
    """Pick the provider that the run began with: a row that was read before anyone changed it."""
    is_sure = earlier and earlier.slots and not earlier.changed
    return earlier if not later or (is_sure and (later.changed or not later.slots)) else later


class _Side:
    """One copy's log and marks, as they stand for the merged chain. It is each pair's `old`."""

    def __init__(self, chain: ChainRecording, pairs: list[Pair]) -> None:
        self.has_more = any(
            own and kept and (other is None or other.identity != kept.identity)
            for own, other, kept in pairs
        )
        self._starts: list[int] = []  # of each of its turns, and then of what follows the last
        self._sections: list[int] = []
        self._doubtful = [0]  # how many turns so far are known only from cut prompts
        regained = self._number(pairs)
        log = chain.log
        self.log = structs.replace(
            log,
            bills=tuple(
                structs.replace(bill, first=self._at(bill.first), last=self._at(bill.last + 1) - 1)
                for bill in log.bills
            ),
            summaries=tuple(map(self._summary, log.summaries)),
            system_sizes=tuple((self._at(turn), size) for turn, size in log.system_sizes),
        )
        were_cut, are_cut = (
            sum(summary.cut for summary in its.summaries) for its in (log, self.log)
        )
        is_mended = were_cut and not are_cut
        self.cut_prompts = 0 if is_mended else max(are_cut, chain.cut_prompts - were_cut + are_cut)
        self.lost_messages = 0 if is_mended else max(0, chain.lost_messages - regained)

    def _number(self, pairs: list[Pair]) -> int:
        """Give this copy's turns and sections their places in the merged chain.

        Return the number of messages that the other copy adds before this one's end.
        """
        start = sections = regained = waiting = 0
        stands_for_more = False
        for own, _, kept in pairs:
            # Turns that this copy lacks belong to the summary or cut that took them away.
            if own and (stands_for_more or (own.is_request and kept and self._starts)):
                start = len(self._doubtful) - 1
            if kept and not kept.is_request:
                self._doubtful.append(self._doubtful[-1] + kept.in_cut_prompt)
            if own is None:
                waiting += len(kept.messages) if kept else 0
            elif own.is_request:
                self._sections.append(sections)
            else:
                self._starts.append(start)
                start = len(self._doubtful) - 1
            if own:
                stands_for_more = own.is_summary or own.in_cut_prompt
                regained, waiting = regained + waiting, 0
            sections += bool(kept and kept.is_request)
        self._starts.append(start)
        return regained

    def _at(self, turn: int) -> int:
        return self._starts[min(turn, len(self._starts) - 1)]

    def _summary(self, summary: RecordedSummary) -> RecordedSummary:
        span = summary.span
        if span.of_requests:
            known = span.last < len(self._sections)
            first, last = (self._sections[n] if known else n for n in (span.first, span.last))
            return structs.replace(summary, span=structs.replace(span, first=first, last=last))
        first, stop = self._at(span.first), self._at(span.last + 1)
        return structs.replace(
            summary,
            span=structs.replace(span, first=first, last=stop - 1),
            cut=summary.cut and (stop <= first or self._doubtful[stop] > self._doubtful[first]),
        )
