"""The tokens of each request in a replay: the agent's, and the summarizer's."""

from collections.abc import Sequence
from itertools import accumulate
from math import ceil

from summarizer.chains.history import Header, History
from summarizer.engine.replay import Replay
from summarizer.engine.summaries import SYSTEM_PROMPT_BYTES, Summary
from summarizer.tokens.estimator import Estimator, whole


class Weights:
    """A history's parts in tokens. Worked out once, it serves every replay of that history."""

    def __init__(self, history: History, estimator: Estimator) -> None:
        self.estimator = estimator
        self.system = estimator.system(history.system_counts)
        self.turns = [estimator.text(turn.counts) for turn in history.turns]
        self.requests = [estimator.text(section.header.counts) for section in history.sections]
        turns, requests = [0, *accumulate(self.turns)], [*accumulate(self.requests)]
        self.systems = [  # by section
            self.system + estimator.prompt_byte * (history.system_size_in(at) - history.system_size)
            for at in range(len(history.sections))
        ]
        self.unsummarized = [
            self.systems[call.section] + requests[call.section] + turns[call.turn]
            for call in history.requests
        ]

    def at_calls(self, replay: Replay, tool_bytes: int) -> list[int]:
        """All that the history has so far, less what each summary has saved by then."""
        tokens: list[int] = []
        shift = self.estimator.schemas(tool_bytes) - 1e-5  # as `whole` does, without its calls
        for summary in replay.summaries:
            tokens += [ceil(each + shift) for each in self.unsummarized[len(tokens) : summary.call]]
            shift += self.estimator.summary(summary.size) - self.replaced(summary, replay.summaries)
        rest = self.unsummarized[len(tokens) : len(replay.sizes)]
        return tokens + [ceil(each + shift) for each in rest]

    def replaced(self, summary: Summary, made: Sequence[Summary]) -> float:
        if not summary.turns:
            return sum(self._request(header, made) for header in summary.headers)
        tokens, per_byte = 0.0, self.estimator.summary_byte
        for turn in summary.turns:
            tokens += self.turns[turn.first] if turn.made_by is None else per_byte * turn.size
        return tokens

    def summarizer_prompt(self, summary: Summary, made: Sequence[Summary], limit: int) -> int:
        """What the summarizer model receives, when a prompt over `limit` bytes is cut."""
        estimator, size = self.estimator, summary.prompt_size
        quoted, tokens = summary.replaced, self.replaced(summary, made)
        if summary.turns:
            for header in summary.headers:
                quoted += header.human
                tokens += self._request(header, made)
        tokens += estimator.prompt_byte * (size - quoted)
        return whole(estimator.prompt_byte * SYSTEM_PROMPT_BYTES + tokens * min(1, limit / size))

    def _request(self, header: Header, made: Sequence[Summary]) -> float:
        if header.made_by is None:
            return sum(self.requests[header.first : header.last + 1])
        summary = made[header.made_by]
        rest = self.requests[summary.headers[-1].last + 1 : header.last + 1]
        return self.estimator.summary(summary.size) + sum(rest)
