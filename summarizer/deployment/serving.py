"""One slot's model as a scenario has it: how much a request to it may hold."""

from dataclasses import dataclass, field

from propcache.api import cached_property

from summarizer.deployment.reasoning import SentBack
from summarizer.deployment.servers import Server
from summarizer.deployment.sources import AS_IT_RAN, DEFAULT, Sources
from summarizer.pentagi.catalogue import Model
from summarizer.tokens.estimator import Estimator


@dataclass(frozen=True)
class Serving:
    slot: str
    model: Model
    max_tokens: int | None  # None when none is sent
    default_max_tokens: int
    sources: Sources
    server: Server
    reserve: int
    reserve_is_typed: bool
    estimator: Estimator
    cache_hits: float
    longest_answer: int = 0
    is_as_recorded: bool = False  # the model is the one that the flow ran on
    reasoning: SentBack = field(default_factory=SentBack)
    tokens_a_minute: int | None = None  # the account's, which no single request may pass

    @property
    def _is_reserve_alone(self) -> bool:
        """A typed reserve stands in for a max_tokens that the operator has not given."""
        return self.reserve_is_typed and self.sources.max_tokens in (AS_IT_RAN, DEFAULT)

    @cached_property
    def asked(self) -> int:
        """The max_tokens that counts against the window, or 0."""
        counts = self.server.counts_max_tokens and not self._is_reserve_alone
        return self.max_tokens or 0 if counts else 0

    @cached_property
    def answer_room(self) -> int:
        if self.asked:
            return max(self.asked, self._typed_reserve)
        if self._is_reserve_alone:
            return self.reserve
        return max(
            min(self._usual_answer, self.max_tokens or self._usual_answer), self._typed_reserve
        )

    @cached_property
    def least_answer_room(self) -> int:
        """With max_tokens as low as it can go and cut no answer."""
        return min(self.answer_room, self._usual_answer)

    @cached_property
    def room(self) -> int | None:
        """The tokens that a prompt may have, unless the guard lowers max_tokens."""
        return None if self.model.window is None else self._room_beside(self.answer_room)

    @cached_property
    def best_room(self) -> int:
        return self._room_beside(self.least_answer_room)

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
        return self._room_beside(max(lowered, self._typed_reserve))

    def answer_limit(self, estimate: int) -> float:
        """Where an answer is cut, after a prompt that PentAGI estimates at so many tokens."""
        guard_window = self.model.guard_window
        lowered = guard_window - estimate if guard_window and self.max_tokens else float("inf")
        # What was answered under this very max_tokens was not cut, whatever the estimate says.
        is_proven = self.sources.max_tokens == AS_IT_RAN or not self.max_tokens
        return lowered if is_proven else min(lowered, self.max_tokens or 0)

    @property
    def _usual_answer(self) -> int:
        return max(self.reserve, self.longest_answer)

    @property
    def _typed_reserve(self) -> int:
        return self.reserve if self.reserve_is_typed else 0

    def _room_beside(self, answer: int) -> int:
        window = self.model.window or 0
        return min(
            window - answer, self.model.input_limit or window, self.tokens_a_minute or window
        )
