"""A series of requests to one model, held against its window."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from math import ceil

from propcache.api import cached_property

from summarizer.deployment.serving import Serving
from summarizer.engine.guard import BYTES_PER_TOKEN, RESERVE_TOKENS


@dataclass(frozen=True)
class Requests:
    """The requests of one sender to one model. A list of numbers here holds their indexes."""

    serving: Serving
    tokens: Sequence[int]
    sizes: Sequence[int]  # in bytes, without the schemas
    error: float  # as a share of a request's tokens
    tool_bytes: int = 0
    missing: int = 0  # the tokens allowed for history that is lost
    answers: Sequence[int] = ()  # the tokens of each, where it was recorded
    answer_error: float = 0

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def peak(self) -> int:
        return max(self.tokens, default=0)

    @property
    def highest(self) -> int:
        """The most tokens that the largest may really have."""
        return ceil(self.peak * (1 + self.error) + self.missing)

    def estimate(self, size: int) -> int:
        """Count a request's tokens as PentAGI's guard does."""
        return size // BYTES_PER_TOKEN + self.tool_bytes // BYTES_PER_TOKEN

    @cached_property
    def peak_estimate(self) -> int:
        return self.estimate(max(self.sizes, default=0))

    def room_at(self, index: int) -> int:
        return self.serving.room_at(self.estimate(self.sizes[index]))

    def headroom_at(self, index: int) -> int:
        return self.room_at(index) - self.tokens[index]

    @cached_property
    def _rooms(self) -> list[int]:
        return [self.room_at(index) for index in range(len(self))]

    @cached_property
    def least_headroom(self) -> int | None:
        if self.serving.room is None or not self.tokens:
            return None
        if self.peak_estimate <= self.serving.lowers_from:
            return self.serving.room - self.peak
        return min(room - tokens for room, tokens in zip(self._rooms, self.tokens, strict=True))

    @cached_property
    def refused(self) -> list[int]:
        """The requests that PentAGI's guard refuses."""
        window = self.serving.model.guard_window
        if not window or self.peak_estimate <= window - RESERVE_TOKENS:
            return []
        most = window - RESERVE_TOKENS
        return [index for index, size in enumerate(self.sizes) if self.estimate(size) > most]

    def _over(self, factor: float, more: int = 0) -> list[int]:
        room = self.serving.room
        if room is None or self.peak * factor + more <= room:
            return self.refused
        is_lowered = self.peak_estimate > self.serving.lowers_from
        both = enumerate(
            zip(self._rooms if is_lowered else repeat(room), self.tokens, strict=False)
        )
        over = [index for index, (its, tokens) in both if tokens * factor + more > its]
        return sorted({*over, *self.refused}) if self.refused else over

    def answer_limit_at(self, index: int) -> float:
        return self.serving.answer_limit(self.estimate(self.sizes[index]))

    def _cut(self, factor: float) -> list[int]:
        """List the requests whose recorded answer would not have room."""
        if self.serving.longest_answer * factor <= self.serving.answer_limit(self.peak_estimate):
            return []
        answers = enumerate(self.answers)
        return [at for at, tokens in answers if tokens * factor > self.answer_limit_at(at)]

    @cached_property
    def _near_the_rate(self) -> list[int]:
        """The requests that may pass the account's tokens a minute.

        Some providers count max_tokens against that limit, and some do not.
        """
        if not (rate := self.serving.tokens_a_minute):
            return []
        most = (rate - (self.serving.max_tokens or 0)) / (1 + self.error)
        return [at for at, tokens in enumerate(self.tokens) if tokens > most]

    @cached_property
    def unproven(self) -> list[int]:
        """The requests that are larger than any that the server took, if its limit is unknown."""
        if (answered := self.serving.refusals.answered_tokens) is None or self.serving.room is None:
            return []
        return [index for index, tokens in enumerate(self.tokens) if tokens > answered]

    @cached_property
    def asking_too_much(self) -> list[int]:
        """The requests that the server refuses for their max_tokens alone."""
        limit = self.serving.max_tokens_limit
        if not limit or (self.serving.max_tokens or 0) <= limit:
            return []
        sent = (self.serving.sent_at(self.estimate(size)) for size in self.sizes)
        return [index for index, max_tokens in enumerate(sent) if max_tokens > limit]

    @cached_property
    def over(self) -> list[int]:
        """The requests whose prompt has no room."""
        return self._over(1)

    @cached_property
    def cut(self) -> list[int]:
        return sorted({*self._cut(1)}.difference(self.over))

    @cached_property
    def misfits(self) -> list[int]:
        return _any_of(self.over, self.cut, self.asking_too_much)

    @cached_property
    def at_risk(self) -> list[int]:
        """The requests that do not fit, or would not if the estimate were low by its error."""
        over = self._over(1 + self.error, self.missing)
        cut = self._cut(1 + self.answer_error)
        return _any_of(over, cut, self._near_the_rate, self.unproven, self.asking_too_much)

    @cached_property
    def too_large(self) -> list[int]:
        """The misfits that a lower max_tokens would not save."""
        refused, room = set(self.refused), self.serving.best_room
        return [index for index in self.over if self.tokens[index] > room or index in refused]

    @property
    def surely_over(self) -> list[int]:
        cut = self._cut(1 - self.answer_error)
        return _any_of(self._over(1 - self.error), cut, self.asking_too_much)

    @cached_property
    def worst(self) -> int:
        if self.serving.room is None or self.peak_estimate <= self.serving.lowers_from:
            return max(self.misfits or range(len(self)), key=self.tokens.__getitem__, default=0)
        return min(self.misfits or range(len(self)), key=self.headroom_at)

    @property
    def window_needed(self) -> int:
        guarded = self.peak_estimate + RESERVE_TOKENS if self.serving.model.guard_window else 0
        if guarded and self.answers:  # or the guard would lower max_tokens under an answer
            longest = ceil(self.serving.longest_answer * (1 + self.answer_error))
            guarded = max(guarded, self.peak_estimate + min(longest, self.serving.max_tokens or 0))
        is_capped = self.serving.server.caps_max_tokens and self.serving.max_tokens_limit
        least = guarded or (self.serving.max_tokens or 0 if is_capped else 0)
        return max(self.highest + self.serving.answer_room, least) if self.tokens else 0

    @property
    def least_estimated_headroom(self) -> int | None:
        """The least headroom by the guard's rough count, whether or not there is a guard."""
        window = self.serving.model.guard_window or self.serving.model.window
        return window - RESERVE_TOKENS - self.peak_estimate if window and self.tokens else None


def _any_of(first: list[int], *others: list[int]) -> list[int]:
    return sorted(set(first).union(*others)) if any(others) else first
