"""A synthetic PentAGI: one trace's Langfuse events, in the shapes that the real one sends."""

import itertools
from datetime import UTC, datetime, timedelta

from summarizer.chains.messages import SUMMARY_TOOL

BARRIERS = {"pentester": ["hack_result"], "primary_agent": ["done", "ask"], "assistant": []}
BARRIERS |= {"refiner": ["subtask_patch"]}
_ticks = itertools.count()


def system(text="You test hosts."):
    return {"role": "system", "content": text}


def user(text):
    return {"role": "user", "content": text}


def words(text):
    return {"role": "assistant", "content": text}


def calling(call_id, tool="terminal", arguments=None):
    function = {"name": tool, "arguments": arguments or f'{{"input":"{call_id}"}}'}
    calls = [{"id": call_id, "type": "function", "function": function}]
    return {"role": "assistant", "content": "", "tool_calls": calls}


def step(call_id, result="ok", tool="terminal"):
    """A call and its result."""
    answer = {"role": "tool", "tool_call_id": call_id, "name": tool, "content": result}
    return [calling(call_id, tool), answer]


def summary(text):
    return step(f"s-{text[:8]}", text, SUMMARY_TOOL)


def batches(events, size=10):
    return [{"batch": events[at : at + size]} for at in range(0, len(events), size)]


class Tracer:
    def __init__(self, trace="t1", **metadata):
        self.trace = trace
        self.events = []
        self.emit("trace-create", id=trace, metadata={"flow_id": 1} | metadata)

    def emit(self, kind, **body):
        tick = next(_ticks)
        at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(milliseconds=tick)
        body.setdefault("id", f"o{tick}")
        event = {"id": f"e{tick}", "timestamp": at.isoformat(), "type": kind, "body": body}
        self.events.append(event)
        return body["id"]

    def start(self, kind, parent=None, **body):
        return self.emit(f"{kind}-create", traceId=self.trace, parentObservationId=parent, **body)

    def agent(self, name="agent", parent=None, **metadata):
        return self.start("agent", parent, name=name, metadata=metadata)

    def call(self, messages, answer=None, parent=None, slot="pentester", error=None):
        """With no answer and no error, the call is still under way."""
        tools = ["terminal", *BARRIERS[slot]] if slot in BARRIERS else []
        schemas = [{"type": "function", "function": {"name": name}} for name in tools]
        body = {
            "metadata": {"agent": slot, "provider": "custom", "tools": tools},
            "input": {"tools": schemas, "messages": [*messages]} if tools else [*messages],
            "model": "qwen",
            "modelParameters": {"max_tokens": 4096},
        }
        body["id"] = self.start("generation", parent, **body)
        if error:
            self.emit("generation-update", **body, level="ERROR", statusMessage=error)
        elif answer:
            usage = {"input": 100 * len(messages), "output": 10}
            self.emit("generation-update", **body, output=answer, usage=usage)

    def summarize(self, text, parent=None):
        prompt = user("<instructions>\nSUMMARIZATION TASK: shorten")
        self.call([system("You summarize."), prompt], words(text), parent, "simple")

    def barrier(self, tool, parent=None):
        started = self.start("tool", parent, name=tool)
        self.emit("tool-create", id=started, name=tool, output="noted")
