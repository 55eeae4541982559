"""A finished run with a real model, played back from its stored answers."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from dashboard.models import Answer, Job
from summarizer.chains.history import Header, History, Turn
from summarizer.engine.replay import Plan, Replay, Watcher, replay
from summarizer.engine.summaries import Summary, Text, UnwrittenError


def span_of(headers: Sequence[Header], turns: Sequence[Turn]) -> list[int]:
    """Which part of the history a summary stands for."""
    span = [turns[0].first, turns[-1].last] if turns else []
    return [headers[0].first, headers[-1].last, *span]


def was_run_with(job: Job, plan: Plan) -> bool:
    its = msgspec.convert(job.options["plan"], Plan)
    return replace(its, summary_bytes=plan.summary_bytes) == plan


def play_back(job: Job, history: History, plan: Plan, watch: Watcher | None) -> Replay:
    """Where the chain has since grown or changed, the summaries are simulated from there on."""
    stored = {answer.pk: answer for answer in Answer.objects.filter(chain__jobs=job)}
    remaining = list(reversed(job.result["answers"]))

    def write(headers: Sequence[Header], turns: Sequence[Turn], _: Sequence[Summary]) -> Text:
        answer_id, span = remaining.pop() if remaining else (None, None)
        if span != span_of(headers, turns) or answer_id not in stored:
            remaining.clear()
            return Text(plan.summary_bytes)
        if stored[answer_id].refusal:
            raise UnwrittenError
        text = bytes(stored[answer_id].text)
        return Text(len(text), text.decode("utf-8", "surrogatepass"))

    return replay(history, plan, write, watch)
