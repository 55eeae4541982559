"""Replays one chain with summaries by a real model, and stores each answer as it comes."""

import hashlib
import math
from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import Any

import msgspec

from dashboard.jobs.lifecycle import Progress
from dashboard.models import Answer, Job
from dashboard.storage.loading import load_flow
from dashboard.storage.messages import load_text
from dashboard.storage.model_runs import stored_span
from summarizer.chains.history import Header, Turn
from summarizer.chains.messages import utf8
from summarizer.condensing.answers import CutShortError
from summarizer.condensing.chat_client import ChatClient
from summarizer.condensing.prompt import prompting
from summarizer.condensing.transcript import Transcript
from summarizer.engine.replay import Plan, replay
from summarizer.engine.summaries import Summary, Text, UnwrittenError
from summarizer.errors import RefusedError, SummaryError

_REFUSALS_IN_A_ROW = 3


def run(job: Job, progress: Progress) -> Any:
    """Replay the chain. After a restart, the stored answers bring it back to where it was."""
    chain = next(chain for chain in load_flow(job.flow).chains if chain.id == job.chain_id)
    plan = msgspec.convert(job.options["plan"], Plan)
    model = _Model(job, chain.id, progress)
    transcript = Transcript(chain.history, partial(load_text, chain.id), plan.id_bytes)
    prompt_and_ask = prompting(transcript, model.summarize)
    spans = []

    def write(headers: Sequence[Header], turns: Sequence[Turn], made: Sequence[Summary]) -> Text:
        spans.append(stored_span(headers, turns))
        return prompt_and_ask(headers, turns, made)

    calls = len(chain.history.calls)
    replay(chain.history, plan, write, watch=lambda live: progress(live.calls / calls))
    # A prompt that failed comes up again at every later pass.
    distinct = dict.fromkeys(model.answers)
    written = [answer for answer in distinct if not answer.refusal]
    refusals = [answer.refusal for answer in distinct if answer.refusal]
    return {
        "answers": [[answer.pk, span] for answer, span in zip(model.answers, spans, strict=True)],
        "summary_bytes": _median_size(written),
        "written": len(written),
        "cut": sum(answer.cut for answer in written),
        "refused": len(refusals),
        "refusal": refusals[-1] if refusals else "",
    }


def _median_size(written: Sequence[Answer]) -> int | None:
    """Return the summaries' median size.

    A cut one counts as the longest, or they would seem small.
    """
    size = median(
        [math.inf if answer.cut else len(answer.text) for answer in written] or [math.inf]
    )
    return int(size) if size < math.inf else None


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
            while_waiting=progress.check,
        )
        self.answers: list[Answer] = []
        self.refused_lately: list[int] = []

    def summarize(self, prompt: str) -> str:
        digests = [self._digest(prompt), self._digest(prompt, self.job.pk)]
        stored = Answer.objects.filter(chain_id=self.chain_id, digest__in=digests)
        # This run's own refusal goes first, so that a restart takes the path that it took before.
        answer = stored.order_by("pk").first() or self._ask(prompt)
        self.answers.append(answer)
        if answer.refusal:
            raise UnwrittenError
        return bytes(answer.text).decode("utf-8", "surrogatepass")

    def _digest(self, *parts: str | int) -> str:
        return hashlib.sha256(msgspec.json.encode([*self.identity, *parts])).hexdigest()

    def _ask(self, prompt: str) -> Answer:
        self.progress.check()  # nothing is sent after a cancel
        digest = self._digest(prompt)
        try:
            said: dict[str, Any] = {"text": utf8(self.client(prompt))}
        except CutShortError as error:
            said = {"text": utf8(error.words), "cut": True}
        except RefusedError as error:
            digest, said = self._digest(prompt, self.job.pk), {"text": b"", "refusal": str(error)}
        answer, _ = Answer.objects.get_or_create(said, chain_id=self.chain_id, digest=digest)
        self.refused_lately = [*self.refused_lately, answer.pk] if answer.refusal else []
        if len(self.refused_lately) >= _REFUSALS_IN_A_ROW:
            # So many point at the set-up, and a run that fails is never played back.
            Answer.objects.filter(pk__in=self.refused_lately).delete()
            raise SummaryError(f"{_REFUSALS_IN_A_ROW} prompts in a row failed. {answer.refusal}")
        return answer
