"""One slot's model as a scenario has it: how much a request to it may hold."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from summarizer.catalogue import Model
from summarizer.tokens.estimator import Estimator


@dataclass(frozen=True)
class Seat:
    slot: str
    model: Model
    max_tokens: int | None  # None when none is sent
    max_tokens_source: Literal["yours", "recorded", "assumed"]
    counts_max_tokens: bool  # against the window
    reserve: int
    reserve_is_typed: bool
    estimator: Estimator
    cache_hits: float
    is_as_recorded: bool = False  # the model is the one that the flow ran on

    @cached_property
    def asked(self) -> int:
        """The max_tokens that is known to count against the window, or 0."""
        is_known = self.counts_max_tokens and self.max_tokens_source != "assumed"
        return self.max_tokens or 0 if is_known else 0

    @cached_property
    def answer_room(self) -> int:
        return max(self.asked, self._least_answer_room)

    @cached_property
    def room(self) -> int | None:
        """The tokens that a prompt may have, unless the guard lowers max_tokens."""
        return None if self.model.window is None else self._room_beside(self.answer_room)

    @cached_property
    def best_room(self) -> int:
        """The room with max_tokens lowered to the answer reserve, where that helps."""
        return self._room_beside(min(self.answer_room, self.reserve))

    @cached_property
    def lowers_from(self) -> float:
        """From this estimate of PentAGI's on, its guard lowers max_tokens."""
        guard_window = self.model.guard_window
        return guard_window - self.asked if guard_window and self.asked else float("inf")

    def room_at(self, estimate: int) -> int:
        """For a prompt that PentAGI estimates at so many tokens."""
        if estimate <= self.lowers_from:
            return self.room or 0
        lowered = (self.model.guard_window or 0) - estimate
        return self._room_beside(max(lowered, self._least_answer_room))

    @property
    def _least_answer_room(self) -> int:
        return self.reserve if self.reserve_is_typed or not self.asked else 0

    def _room_beside(self, answer: int) -> int:
        window = self.model.window or 0
        return min(window - answer, self.model.input_limit or window)
