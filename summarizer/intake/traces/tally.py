"""Adds up what a traced flow's calls tell of the flow as a whole."""

from collections import Counter
from collections.abc import Set
from copy import copy
from dataclasses import dataclass, field, fields
from datetime import datetime

from msgspec import structs

from summarizer.chains.assumptions import Assumptions, measured
from summarizer.intake.rows.row import SINGLE_EXCHANGES
from summarizer.intake.traces.joining import Scope
from summarizer.intake.traces.observations import PLANNING, lane_of
from summarizer.pentagi.catalogue import AGENTS
from summarizer.record.observations import FOREIGN, UNKNOWN_TIME, Observation
from summarizer.record.run_log import Exchange, FlowFailure, FlowLog, ModelName, distinct

_MOST_FAILURES = 100  # of those that end no chain. Each may have another request's id in it.


@dataclass
class Tally:
    scopes: dict[str, Observation] = field(default_factory=dict)  # and traces, by id
    standing: set[int] = field(default_factory=set)  # the keys of the summaries that requests held
    heard: set[str] = field(default_factory=set)  # the runs that have a call
    # Each with the key of its summary, if only a later request can show that it condensed a chain.
    _exchanges: list[tuple[Exchange, int | None]] = field(default_factory=list)
    _failures: list[FlowFailure] = field(default_factory=list)
    _first_call: datetime | None = None
    _traces: set[str] = field(default_factory=set)
    _answers: Counter[ModelName] = field(default_factory=Counter)
    _summary_sizes: list[int] = field(default_factory=list)
    _call_ids: list[str] = field(default_factory=list)

    def copy(self) -> "Tally":
        return Tally(*(copy(getattr(self, part.name)) for part in fields(self)))

    def count(self, call: Observation, scope: Scope) -> None:
        """Count a call. Calls come in the order of their times."""
        is_exchange = call.caller in SINGLE_EXCHANGES
        if is_exchange:
            self._exchanges.append(_exchange(call, scope))
        if call.failure and (is_exchange or lane_of(call)):
            self._failures.append(failure_of(call))
        if self._first_call is None and call.at != UNKNOWN_TIME:
            self._first_call = call.at
        if call.caller in AGENTS and call.trace:
            self._traces.add(call.trace)
        if lane_of(call) and call.model.name:
            self._answers[call.model] += call.ended
        if call.caller == "summarizer" and call.condenses:
            self._summary_sizes.append(call.answered.size)
        self._call_ids += [call_id for call_id, _ in call.calls]

    def log(self, endings: Set[FlowFailure]) -> FlowLog:
        """Return the flow's log, given the failures that ended its chains."""
        exchanges = tuple(
            structs.replace(exchange, condensed_a_chain=True) if key in self.standing else exchange
            for exchange, key in self._exchanges
        )
        failures = [structs.replace(failed, ended=failed in endings) for failed in self._failures]
        kept = [failed for at, failed in enumerate(failures) if at < _MOST_FAILURES or failed.ended]
        scopes = self.scopes.values()
        starts = [scope.at for scope in scopes if scope.at != UNKNOWN_TIME]
        started = min(filter(None, [*starts, self._first_call]), default=None)
        planned = {scope.id for scope in scopes if scope.name == PLANNING and scope.ended}
        traces = tuple(sorted(self._traces))
        return FlowLog(exchanges, started, distinct(kept), traces, len(planned - self.heard))

    @property
    def model(self) -> ModelName:
        """The model that answered the agents most often."""
        return max(self._answers, key=self._answers.__getitem__, default=ModelName())

    @property
    def measured(self) -> Assumptions:
        return measured(self._summary_sizes, self._call_ids)


def failure_of(call: Observation) -> FlowFailure:
    assert call.failure
    return FlowFailure(call.failure, "" if call.caller == FOREIGN else call.caller, call.model)


def _exchange(call: Observation, scope: Scope) -> tuple[Exchange, int | None]:
    is_summary = call.condenses and bool(call.answer)
    # A summary that the same pass summarized again never reaches a request.
    is_of_a_pass = scope.summarizing and not scope.recap
    exchange = Exchange(
        call.caller,
        call.asked[0],
        call.asked[1],
        call.answered,
        call.model,
        call.usage,
        call.max_tokens,
        is_summary and is_of_a_pass,
    )
    return exchange, call.answer[0].key if is_summary and not is_of_a_pass else None
