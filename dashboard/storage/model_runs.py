"""A finished run with a real model, played back from its stored answers."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from dashboard.models import Answer, Job
from summarizer.analysis.chain_result import cached_replay
from summarizer.chains.history import Header, Turn
from summarizer.engine.replay import Plan, Replay, Watcher, replay
from summarizer.engine.summaries import Summary, Text, UnwrittenError, Writer
from summarizer.flows.parsed import ParsedChain


def stored_span(headers: Sequence[Header], turns: Sequence[Turn]) -> list[int]:
    """Return the sections and turns that a summary stands for, as a run stores them."""
    span = [turns[0].first, turns[-1].last] if turns else []
    return [headers[0].first, headers[-1].last, *span]


class Playback:
    """Replays chains: the run's own with its real summaries, and all others as usual."""

    def __init__(self, job: Job | None) -> None:
        self.job = job

    def covers(self, chain: ParsedChain, plan: Plan) -> bool:
        if not self.job or self.job.chain_id != chain.id:
            return False
        its = msgspec.convert(self.job.options["plan"], Plan)
        return _what_steers(its) == _what_steers(plan)

    def replay(self, chain: ParsedChain, plan: Plan, watch: Watcher | None = None) -> Replay:
        if self.job and self.covers(chain, plan):
            return replay(chain.history, plan, _stored_answers(self.job, plan), watch)
        return (
            replay(chain.history, plan, watch=watch)
            if watch
            else cached_replay(chain.history, plan)
        )


def _what_steers(plan: Plan) -> Plan:
    """Reduce a plan to what decides a real run: no simulated size, and schemas only for a guard."""
    schemas = plan.tool_bytes if plan.guard_window else 0
    return replace(plan, summary_bytes=0, recorded_sizes=False, next_call=False, tool_bytes=schemas)


def _stored_answers(job: Job, plan: Plan) -> Writer:
    """Make a writer of a run's answers. From where the chain has changed, it simulates them."""
    stored = {answer.pk: answer for answer in Answer.objects.filter(chain__jobs=job)}
    remaining = list(reversed(job.result["answers"]))

    def write(headers: Sequence[Header], turns: Sequence[Turn], _: Sequence[Summary]) -> Text:
        answer_id, span = remaining.pop() if remaining else (None, None)
        if span != stored_span(headers, turns) or answer_id not in stored:
            remaining.clear()
            return Text(plan.summary_bytes)
        if stored[answer_id].refusal:
            raise UnwrittenError
        text = bytes(stored[answer_id].text)
        return Text(len(text), text.decode("utf-8", "surrogatepass"))

    return write
