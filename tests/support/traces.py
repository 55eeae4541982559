"""The recorded Langfuse batches, and what to compare of the flows that they give."""

import json
import lzma
from functools import cache

from summarizer.intake.traces.generations import traced_flows
from summarizer.intake.traces.langfuse import TraceCollector
from tests.harness.data import DATA

TRACED = DATA / "recorded/traced"


@cache
def recorded_batches():
    with lzma.open(TRACED / "ingestion.jsonl.xz") as lines:
        return [json.loads(line) for line in lines]


def recorded_events():
    return [event for batch in recorded_batches() for event in batch["batch"]]


def joined(values, name="file"):
    collector = TraceCollector()
    assert all(map(collector.take, values))
    return traced_flows(collector, name)


@cache
def recorded_flow():
    (flow,) = joined(recorded_batches())
    return flow
