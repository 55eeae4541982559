"""How much a request to one slot's model may hold, and how its tokens are estimated."""

from dataclasses import dataclass, field

from propcache.api import cached_property

from summarizer.chains import assumptions
from summarizer.chains.assumptions import Assumptions
from summarizer.deployment.deployment import Deployment
from summarizer.deployment.models import is_hosted
from summarizer.deployment.reasoning import SentBack, sent_back
from summarizer.deployment.record import Record
from summarizer.deployment.refusals import Refusals
from summarizer.deployment.servers import Server
from summarizer.deployment.sources import AS_IT_RAN, DEFAULT, Sources
from summarizer.flows.answers import longest_answer
from summarizer.flows.parsed import ParsedFlow
from summarizer.pentagi.catalogue import Model
from summarizer.pentagi.model_names import is_same_model, name_of
from summarizer.record.run_log import ModelName
from summarizer.tokens.calibration import ModelFit
from summarizer.tokens.counting import BY_TOKENIZER
from summarizer.tokens.estimator import GENERAL, Estimator, by_ratio, by_server, by_tokenizer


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
    answers_fitted: bool = False  # the flow's answers were written under no larger max_tokens
    refusals: Refusals = field(default_factory=Refusals)

    @property
    def tokens_a_minute(self) -> int | None:
        """The account's limit, which no single request may pass."""
        return self.model.tokens_a_minute

    @cached_property
    def input_limit(self) -> int | None:
        """The limit on the prompt alone. One that the server has stated beats the catalogue's."""
        return self.refusals.input_limit or self.model.input_limit

    @cached_property
    def max_tokens_limit(self) -> int | None:
        """The highest max_tokens that the server takes, whatever the prompt."""
        is_capped = self.server.caps_max_tokens and not self._is_reserve_alone
        limits = [self.refusals.max_tokens_limit, self.model.window if is_capped else None]
        return min(filter(None, limits), default=None)

    def sent_at(self, estimate: int) -> int:
        """Return the max_tokens that goes with a prompt of that estimate, once the guard acted."""
        asked, guard_window = self.max_tokens or 0, self.model.guard_window
        return min(asked, guard_window - estimate) if guard_window else asked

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
        """The room kept for the answer, with max_tokens as low as it can go and cut no answer."""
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
        """The size, by PentAGI's rough count, from which its guard lowers max_tokens."""
        guard_window = self.model.guard_window
        return guard_window - self.asked if guard_window and self.asked else float("inf")

    def room_at(self, estimate: int) -> int:
        """Return the room for a prompt that PentAGI counts at so many tokens."""
        if estimate <= self.lowers_from:
            return self.room or 0
        lowered = (self.model.guard_window or 0) - estimate
        return self._room_beside(max(lowered, self._typed_reserve))

    def answer_limit(self, estimate: int) -> float:
        """Return where an answer is cut, after a prompt that PentAGI counts at so many tokens."""
        guard_window = self.model.guard_window
        lowered = guard_window - estimate if guard_window and self.max_tokens else float("inf")
        # The record goes before the estimate of an answer's length.
        is_proven = self.answers_fitted or not self.max_tokens
        return lowered if is_proven else min(lowered, self.max_tokens or 0)

    @property
    def _usual_answer(self) -> int:
        return max(self.reserve, self.longest_answer)

    @property
    def _typed_reserve(self) -> int:
        return self.reserve if self.reserve_is_typed else 0

    def _room_beside(self, answer: int) -> int:
        return min((self.model.window or 0) - answer, self._prompt_limit)

    @cached_property
    def _prompt_limit(self) -> int:
        """The most tokens that a prompt may have, however little room its answer takes."""
        refused = self.refusals.refused_tokens
        limits = [
            self.model.window,
            self.input_limit,
            self.tokens_a_minute,
            refused and refused - 1,
        ]
        return min(filter(None, limits), default=0)


def serving_of(
    deployment: Deployment,
    slot: str,
    record: Record,
    ran_on: ModelName,
    typed: Assumptions,
    refusals: Refusals,
) -> Serving:
    """Combine a deployment's slot with what the flow's bill and answers tell of that model."""
    flow, model = record.flow, deployment.model_of(slot)
    name = name_of(model) or ran_on.name  # a model with no name is taken to be the flow's own
    is_as_recorded = is_same_model(name, ran_on.name)
    fit = flow.calibration.of(name)
    estimator = _estimator(flow, model, fit, typed)
    max_tokens = deployment.max_tokens_of(slot)
    sent = record.max_tokens(slot, ran_on.name) if is_as_recorded else None
    own_provider = "ollama" if deployment.provider.is_ollama else model.provider
    provider = model.provider if is_hosted(model) else own_provider
    cache_hits = cache_hits_of(flow, model) if typed.cache_hits is None else typed.cache_hits
    has_reserve = typed.reserve_tokens is not None
    return Serving(
        slot=slot,
        model=model,
        max_tokens=max_tokens,
        default_max_tokens=deployment.default_max_tokens(slot),
        sources=deployment.sources_of(slot),
        server=deployment.server_of(slot),
        reserve=(typed.reserve_tokens or 0) if has_reserve else assumptions.RESERVE_TOKENS,
        reserve_is_typed=has_reserve,
        estimator=estimator,
        cache_hits=assumptions.CACHE_HITS if cache_hits is None else cache_hits,
        longest_answer=longest_answer(flow, slot, estimator),
        is_as_recorded=is_as_recorded,
        reasoning=sent_back(provider, deployment.release, deployment.provider.reasoning, fit),
        answers_fitted=bool(sent and max_tokens and max_tokens >= sent),
        refusals=refusals,
    )


def _estimator(flow: ParsedFlow, model: Model, fit: ModelFit, typed: Assumptions) -> Estimator:
    """Choose how tokens are arrived at. A server's counts hold only for its own model."""
    if flow.counting == BY_TOKENIZER:
        return by_tokenizer(bytes_per_token_of(flow, model, typed))
    if flow.counting and not is_hosted(model):
        is_counted = not model.label or is_same_model(model.label, flow.counting.model)
        if is_counted:
            return by_server(flow.counting, fit.estimator)
    ratio = typed.bytes_per_token or model.bytes_per_token
    return by_ratio(ratio) if ratio else fit.estimator or GENERAL


def bytes_per_token_of(flow: ParsedFlow, model: Model, typed: Assumptions) -> float:
    measured = flow.chains[0].measured.bytes_per_token if flow.chains else None
    return typed.bytes_per_token or model.bytes_per_token or measured or assumptions.BYTES_PER_TOKEN


def cache_hits_of(flow: ParsedFlow, model: Model) -> float | None:
    """Return the share of the cache's hits that the bill shows, if it shows any.

    On another model, the flow's pauses spoil the cache as they did on its own.
    """
    own = flow.calibration.of(name_of(model)).cache_hits
    others = (fit.cache_hits for fit in flow.calibration.models.values())
    return min(filter(None, others), default=None) if own is None else own
