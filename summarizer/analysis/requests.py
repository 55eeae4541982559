"""A series of requests to one model, held against its window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import floor

from summarizer.engine.guard import BYTES_PER_TOKEN, RESERVE_TOKENS
from summarizer.scenario.seat import Seat


@dataclass(frozen=True)
class Requests:
    seat: Seat
    tokens: Sequence[int]
    sizes: Sequence[int]  # in bytes, without the schemas
    error: float  # as a share of a request's tokens
    tool_bytes: int = 0

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def peak(self) -> int:
        return max(self.tokens, default=0)

    def estimate(self, size: int) -> int:
        """PentAGI's own count of a request's tokens."""
        return size // BYTES_PER_TOKEN + self.tool_bytes // BYTES_PER_TOKEN

    @cached_property
    def peak_estimate(self) -> int:
        return self.estimate(max(self.sizes, default=0))

    def room_at(self, index: int) -> int:
        return self.seat.room_at(self.estimate(self.sizes[index]))

    def headroom_at(self, index: int) -> int:
        return self.room_at(index) - self.tokens[index]

    @cached_property
    def _rooms(self) -> list[int]:
        return [self.room_at(index) for index in range(len(self))]

    @cached_property
    def least_headroom(self) -> int | None:
        if self.seat.room is None or not self.tokens:
            return None
        if self.peak_estimate <= self.seat.lowers_from:
            return self.seat.room - self.peak
        return min(room - tokens for room, tokens in zip(self._rooms, self.tokens, strict=True))

    @cached_property
    def refused(self) -> list[int]:
        """By PentAGI's guard."""
        window = self.seat.model.guard_window
        if not window or self.peak_estimate <= window - RESERVE_TOKENS:
            return []
        most = window - RESERVE_TOKENS
        return [index for index, size in enumerate(self.sizes) if self.estimate(size) > most]

    def _over(self, factor: float) -> list[int]:
        if self.seat.room is None or self.peak * factor <= self.seat.room:
            return self.refused
        if self.peak_estimate <= self.seat.lowers_from:
            most = floor(self.seat.room / factor)  # whole numbers compare sooner
            over = [index for index, tokens in enumerate(self.tokens) if tokens > most]
        else:
            both = enumerate(zip(self._rooms, self.tokens, strict=True))
            over = [index for index, (room, tokens) in both if tokens * factor > room]
        return sorted({*over, *self.refused}) if self.refused else over

    @cached_property
    def misfits(self) -> list[int]:
        return self._over(1)

    @cached_property
    def at_risk(self) -> list[int]:
        """Those that do not fit, or would not if the estimate were low by its error."""
        return self._over(1 + self.error)

    @cached_property
    def too_large(self) -> list[int]:
        """Those of the misfits that a lower max_tokens would not save."""
        refused, room = set(self.refused), self.seat.best_room
        return [each for each in self.misfits if self.tokens[each] > room or each in refused]

    @property
    def surely_over(self) -> list[int]:
        return self._over(1 - self.error)

    @cached_property
    def worst(self) -> int:
        if self.seat.room is None or self.peak_estimate <= self.seat.lowers_from:
            return max(self.misfits or range(len(self)), key=self.tokens.__getitem__, default=0)
        return min(self.misfits or range(len(self)), key=self.headroom_at)

    @cached_property
    def with_default_max_tokens(self) -> "Requests":
        """As it is if the operator has left max_tokens as PentAGI has it."""
        if self.seat.max_tokens_source != "assumed":
            return self
        return replace(self, seat=replace(self.seat, max_tokens_source="yours"))

    @property
    def window_needed(self) -> int:
        guarded = self.peak_estimate + RESERVE_TOKENS if self.seat.model.guard_window else 0
        return max(self.peak + self.seat.answer_room, guarded) if self.tokens else 0

    @property
    def least_estimated_headroom(self) -> int | None:
        """As PentAGI's guard sees it. For a model with no guard, as it would."""
        window = self.seat.model.guard_window or self.seat.model.window
        return window - RESERVE_TOKENS - self.peak_estimate if window and self.tokens else None
