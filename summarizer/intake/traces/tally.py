"""What is measured of a traced flow as its observations come."""

import statistics
from datetime import datetime

from msgspec import Struct, field, structs

from summarizer.chains.assumptions import Assumptions
from summarizer.chains.messages import size_of
from summarizer.chains.observations import FOREIGN, UNKNOWN_TIME, Observation
from summarizer.chains.run_log import Exchange, Failure, FlowFailure, FlowLog, ModelName, distinct
from summarizer.intake.traces.observations import (
    PLANNING,
    lane_of,
)
from summarizer.pentagi.catalogue import AGENTS

_RUNS_HEARD = 16
_MOST_FAILURES = 100  # of those that end no chain. Each may have another request's id in it.
SAMPLE = 500  # how many summaries, call ids and calls the measurements rest on


class Tally(Struct):
    """What is measured of a flow. It is stored, so new fields need defaults."""

    started: datetime | None = None
    latest: datetime = UNKNOWN_TIME
    chains: dict[str, int] = field(default_factory=dict)  # how many of each caller
    summaries: list[int] = field(default_factory=list)
    ids: list[int] = field(default_factory=list)
    models: dict[ModelName, int] = field(default_factory=dict)
    # Runs of agents that are yet to reach their end, and those that ended without our seeing how.
    unfinished: dict[str, str] = field(default_factory=dict)  # with the trace of each
    cut_short: list[str] = field(default_factory=list)
    # The latest summaries that no request has held yet, by their keys.
    unplaced: dict[int, Exchange] = field(default_factory=dict)
    failures: dict[FlowFailure, int] = field(default_factory=dict)  # with the count of each
    endings: dict[str, FlowFailure] = field(default_factory=dict)  # by the chain's key
    traces: set[str] = field(default_factory=set)
    unheard: dict[str, bool] = field(default_factory=dict)  # planning with no call: has it ended?
    heard: list[str] = field(default_factory=list)  # the latest runs that have one

    @property
    def log(self) -> FlowLog:
        """All but the exchanges."""
        ended = set(self.endings.values())
        counts = dict.fromkeys(ended, 1) | self.failures
        failures = (
            structs.replace(
                each, failure=structs.replace(each.failure, count=count), ended=each in ended
            )
            for each, count in counts.items()
        )
        traces, lost = tuple(sorted(self.traces)), sum(self.unheard.values())
        return FlowLog((), self.started, distinct(failures), traces, lost_chains=lost)

    def count_failure(self, call: Observation, failure: Failure) -> FlowFailure:
        sender = "" if call.caller == FOREIGN else call.caller
        found = FlowFailure(failure, sender, call.model).once
        if found in self.failures or len(self.failures) < _MOST_FAILURES:
            self.failures[found] = self.failures.get(found, 0) + 1
        return found

    @property
    def model(self) -> ModelName:
        return max(self.models, key=self.models.__getitem__, default=ModelName())

    @property
    def measured(self) -> Assumptions:
        return Assumptions(
            summary_bytes=int(statistics.median(self.summaries)) if self.summaries else None,
            id_bytes=statistics.mode(self.ids) if self.ids else None,
        )

    def count(self, seen: Observation) -> None:
        if seen.at != UNKNOWN_TIME:
            self.started = min(seen.at, self.started or seen.at)
        if seen.trace and seen.caller in AGENTS and len(self.traces) < SAMPLE:
            self.traces.add(seen.trace)
        if seen.name == PLANNING and seen.id not in self.heard:
            self.unheard[seen.id] = seen.ended
        if seen.kind != "trace":
            self.latest = max(self.latest, seen.at)
        if seen.caller == "summarizer" and seen.condenses and seen.answered.size:
            self.summaries = [*self.summaries, seen.answered.size][:SAMPLE]
        elif lane_of(seen) and seen.model.name:
            self.models[seen.model] = self.models.get(seen.model, 0) + seen.ended
        sizes = (size_of(call_id) for call_id, _ in seen.calls)
        self.ids = [*self.ids, *(size for size in sizes if 0 < size <= 256)][:SAMPLE]

    def hear(self, run: str) -> None:
        self.unheard.pop(run, None)
        self.heard = [*dict.fromkeys([*self.heard, run])][-_RUNS_HEARD:]
