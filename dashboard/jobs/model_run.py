"""Replays one chain with summaries by a real model, and stores each answer as it comes."""

import hashlib
from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import Any

import msgspec

from dashboard.jobs.lifecycle import Progress
from dashboard.models import Answer, Job
from dashboard.storage.loading import load_chains
from dashboard.storage.messages import load_text
from dashboard.storage.model_runs import span_of
from summarizer.chains.history import Header, Turn
from summarizer.chains.messages import utf8
from summarizer.condensing.prompt import prompting
from summarizer.condensing.transcript import Transcript
from summarizer.endpoints.chat_client import ChatClient
from summarizer.engine.replay import Plan, replay
from summarizer.engine.summaries import Summary, Text, UnwrittenError
from summarizer.errors import RefusedError, SummaryError

_REFUSALS_IN_A_ROW = 3


def run(job: Job, progress: Progress) -> Any:
    """After a restart it starts over, and the stored answers bring it back to where it was."""
    chain = next(each for each in load_chains(job.flow) if each.id == job.chain_id)
    plan = msgspec.convert(job.options["plan"], Plan)
    model = _Model(job, chain.id, progress)
    transcript = Transcript(chain.history, partial(load_text, chain.id), plan.id_bytes)
    prompt_and_ask = prompting(transcript, model.summarize)
    spans = []

    def write(headers: Sequence[Header], turns: Sequence[Turn], made: Sequence[Summary]) -> Text:
        spans.append(span_of(headers, turns))
        return prompt_and_ask(headers, turns, made)

    calls = len(chain.history.calls)
    replay(chain.history, plan, write, watch=lambda live: progress(live.calls / calls))
    # A prompt that failed comes up again at every later pass.
    distinct = dict.fromkeys(model.answers)
    sizes = [len(answer.text) for answer in distinct if not answer.refusal]
    refusals = [answer.refusal for answer in distinct if answer.refusal]
    return {
        "answers": [[each.pk, span] for each, span in zip(model.answers, spans, strict=True)],
        "summary_bytes": int(median(sizes)) if sizes else None,
        "written": len(sizes),
        "refused": len(refusals),
        "refusal": refusals[-1] if refusals else "",
    }


class _Model:
    def __init__(self, job: Job, chain_id: int, progress: Progress) -> None:
        self.job, self.chain_id, self.progress = job, chain_id, progress
        self.identity = [job.options[name] for name in ("url", "summarizer", "max_tokens")]
        self.client = ChatClient(
            job.options["url"],
            job.options["summarizer"],
            api_key=job.api_key,
            max_tokens=job.options["max_tokens"],
            timeout=job.options["timeout"],
            sleep=progress.sleep,
        )
        self.answers: list[Answer] = []
        self.refused_lately: list[int] = []

    def summarize(self, prompt: str) -> str:
        digest = hashlib.sha256(msgspec.json.encode([*self.identity, prompt])).hexdigest()
        stored = Answer.objects.filter(chain_id=self.chain_id, digest=digest)
        answer = stored.first() or self._ask(prompt, digest)
        self.answers.append(answer)
        if answer.refusal:
            raise UnwrittenError
        return bytes(answer.text).decode("utf-8", "surrogatepass")

    def _ask(self, prompt: str, digest: str) -> Answer:
        self.progress.report(self.job.progress)  # nothing is sent after a cancel
        try:
            said: dict[str, Any] = {"text": utf8(self.client(prompt))}
        except RefusedError as error:
            said = {"text": b"", "refusal": str(error)}
        answer, _ = Answer.objects.get_or_create(said, chain_id=self.chain_id, digest=digest)
        self.refused_lately = [*self.refused_lately, answer.pk] if answer.refusal else []
        if len(self.refused_lately) >= _REFUSALS_IN_A_ROW:
            # So many point at the set-up. Once that is mended, these prompts must be asked again.
            Answer.objects.filter(pk__in=self.refused_lately).delete()
            raise SummaryError(f"{_REFUSALS_IN_A_ROW} prompts in a row failed. {answer.refusal}")
        return answer
