"""Adds up the tokens of each request in a replay: the agent's, and the summarizer's."""

from collections.abc import Sequence
from itertools import accumulate
from math import ceil
from operator import add
from typing import cast

from summarizer.chains.history import Header, History
from summarizer.engine.replay import Replay
from summarizer.engine.summaries import SYSTEM_PROMPT_BYTES, Summary
from summarizer.tokens.estimator import Estimator, whole
from summarizer.tokens.reasoning import Reach, Reasoning


class Weights:
    """The tokens of each part of a history. Worked out once, they serve every replay of it."""

    def __init__(
        self, history: History, estimator: Estimator, later: tuple[int, Estimator] | None = None
    ) -> None:
        """Weigh the history. With `later`, the turns from that one on go by another estimator."""
        start, other = later or (0, estimator)
        self.estimator, self._schema_counts = estimator, history.schema_counts
        self.system = estimator.system(history.system_counts)
        self.turns = [
            (other if t.first >= start else estimator).text(t.counts) for t in history.turns
        ]
        self.requests = [
            (estimator if turns and turns[0].first <= start else other).text(header.counts)
            for header, turns, _ in history.sections
        ]
        self.reasoning = Reasoning(history, estimator)
        turns, requests = [0, *accumulate(self.turns)], [*accumulate(self.requests)]
        self.systems = [  # by section
            self.system + estimator.prompt_byte * (history.system_size_in(at) - history.system_size)
            for at in range(len(history.sections))
        ]
        self.unsummarized = [
            self.systems[call.section] + requests[call.section] + turns[call.turn]
            for call in history.requests
        ]

    def schemas(self, tool_bytes: int) -> float:
        return self.estimator.schemas(tool_bytes, self._schema_counts)

    def at_calls(self, replay: Replay, tool_bytes: int, reach: Reach = "none") -> list[int]:
        """Return each call's tokens: the history so far, less what the summaries have saved."""
        changes = [0.0] * (len(replay.sizes) + 1)  # the last is for after the last call
        changes[0] = self.schemas(tool_bytes) - 1e-5  # as `whole` does, without its calls
        per_byte = self.estimator.summary_byte
        for summary, replaced in zip(replay.summaries, self._replaced(replay), strict=True):
            changes[summary.call] += per_byte * summary.size - replaced
        tokens = map(add, self.unsummarized, accumulate(changes[:-1]))
        if reach != "none" and self.reasoning.most:
            tokens = map(add, tokens, self.reasoning.at_calls(replay, reach))
        return [*map(ceil, tokens)]

    def summarizer_prompts(self, replay: Replay, limit: int) -> tuple[list[int], list[int]]:
        """Return the tokens and the bytes of each prompt to the summarizer.

        A prompt over `limit` bytes is cut to that size.
        """
        per_byte, made = self.estimator.prompt_byte, replay.summaries
        counts, sizes = [], []
        for summary, tokens in zip(made, self._replaced(replay), strict=True):
            size, quoted = summary.prompt_size, summary.replaced
            if summary.turns:
                for header in summary.headers:
                    quoted += header.human
                    tokens += self._request(header, made)
            tokens += per_byte * (size - quoted)
            if size > limit:
                tokens, size = tokens * (limit / size), limit
            counts.append(whole(per_byte * SYSTEM_PROMPT_BYTES + tokens))
            sizes.append(SYSTEM_PROMPT_BYTES + size)
        return counts, sizes

    def _replaced(self, replay: Replay) -> list[float]:
        """Return the tokens that each summary took the place of."""
        if self in replay.derived:
            return cast(list[float], replay.derived[self])
        weights, per_byte, replaced = self.turns, self.estimator.summary_byte, []
        for summary in replay.summaries:
            tokens = 0.0
            for turn in summary.turns:
                tokens += weights[turn.first] if turn.made_by is None else per_byte * turn.size
            if not summary.turns:
                tokens = sum(self._request(header, replay.summaries) for header in summary.headers)
            replaced.append(tokens)
        replay.derived[self] = replaced
        return replaced

    def _request(self, header: Header, made: Sequence[Summary]) -> float:
        if header.made_by is None:
            return sum(self.requests[header.first : header.last + 1])
        summary = made[header.made_by]
        rest = self.requests[summary.headers[-1].last + 1 : header.last + 1]
        return self.estimator.summary(summary.size) + sum(rest)


def cacheable(tokens: Sequence[int], replay: Replay, tool_bytes: int) -> list[float]:
    """Return, for each call, the leading tokens that are unchanged since the call before it.

    A provider can read those from its prompt cache. The tool schemas come first in a prompt.
    """
    later = zip(tokens[1:], replay.intact[1:], replay.sizes[1:], strict=False)
    return [0, *[n * (intact + tool_bytes) / (size + tool_bytes or 1) for n, intact, size in later]]
