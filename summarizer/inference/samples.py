"""Pairs each bill with the calls that it paid for, as the replay of the run has them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from msgspec import structs
from propcache.api import cached_property

from summarizer.flows.parsed import ParsedChain
from summarizer.inference.settings_used.recorded_summaries import ChainRecord, Guess, Shape
from summarizer.pentagi.catalogue import AGENTS
from summarizer.record.run_log import Bill, Exchange, FlowLog
from summarizer.text.counts import TextCounts, total
from summarizer.tokens.calibration import ModelFit
from summarizer.tokens.calls import Weights
from summarizer.tokens.estimator import GENERAL, Estimator
from summarizer.tokens.fitting import UNITS, Sample, like
from summarizer.tokens.reasoning import Reach, reach_of

_TYPICAL_SUMMARY = TextCounts(
    size=1000, runs=250, digits=15, numbers=15, gaps=15, breaks=15, longs=20, examined=1000
)


def summary_text(log: FlowLog) -> TextCounts:
    """Return the counts of the flow's real summaries, or of a typical one if it has none."""
    counts = total(exchange.answer for exchange in log.exchanges if exchange.condensed_a_chain)
    return structs.replace(counts, messages=0) if counts.size else _TYPICAL_SUMMARY


def exchange_sample(exchange: Exchange) -> Sample:
    terms = [unit.system(exchange.system) + unit.text(exchange.prompt) for unit in UNITS]
    return Sample(terms, exchange.usage.input)


class Rerun:
    """One chain, replayed as it ran."""

    def __init__(self, chain: ParsedChain, guess: Guess) -> None:
        self.chain = chain
        self.record = ChainRecord(chain)
        self.replay = self.record.replay(guess)
        self._turns = [call.turn for call in chain.history.calls]

    def calls_of(self, bill: Bill) -> slice:
        return slice(bisect_left(self._turns, bill.first), bisect_right(self._turns, bill.last))

    def reach(self, fit: ModelFit) -> Reach:
        restores = AGENTS[self.chain.agent].restored or len(self.chain.history.sections) < 2
        reach = reach_of(fit.reasoning, fit.earlier_reasoning, restores)
        return reach if self.chain.history.has_reasoning else "none"

    def tokens(self, estimator: Estimator, tool_bytes: int, reach: Reach = "none") -> list[int]:
        weights = Weights(self.chain.history, estimator)
        return weights.at_calls(self.replay, tool_bytes, reach)

    @cached_property
    def sound_bills(self) -> list[Bill]:
        """The bills whose calls the replay has just as they were sent, and so can be fitted."""
        record, history = self.record, self.chain.history
        doubtful = set(record.gaps)
        # A wrong merge stays wrong, and an image's tokens are only a guess.
        stop = min((t.first for t in history.turns if t.counts.images), default=len(history.turns))
        for number, section in enumerate(history.sections):
            if section.header.counts.images:
                stop = min(stop, record.starts[number])
        for miss in record.misses(self.replay):
            if miss.shape != Shape.SECTIONS:
                doubtful.add(record.section_of(miss.span.first))
            elif not miss.span.of_requests:
                stop = min(stop, miss.span.last + 1)
        return [
            bill
            for bill in self.chain.log.bills
            if bill.usage.input
            and self._turns[self.calls_of(bill)]
            and bill.last < stop
            and doubtful.isdisjoint(
                range(record.section_of(bill.first), record.section_of(bill.last) + 1)
            )
        ]

    def samples(self, summaries: TextCounts, reach: Reach) -> Iterator[tuple[Bill, Sample]]:
        agent, known = self.chain.agent, self.chain.measured.tool_bytes
        tool_bytes = AGENTS[agent].tool_bytes if known is None else known
        terms = [self.tokens(like(summaries, unit), tool_bytes, reach) for unit in UNITS]
        general = self.tokens(GENERAL, tool_bytes, reach)
        for bill in self.sound_bills:
            calls = self.calls_of(bill)
            sizes = general[calls]
            its_terms, peak = [sum(term[calls]) for term in terms], max(sizes) / max(1, sum(sizes))
            yield (
                bill,
                Sample(its_terms, bill.usage.input, len(sizes), peak, agent, known is not None),
            )
