"""What the refusals in a flow's record hold against a deployment.

The record outranks the catalogue and the estimate. What a server has refused once, it is taken to
refuse again, until the deployment has another model or a larger window.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from summarizer.deployment.deployment import Deployment
from summarizer.deployment.record import Record
from summarizer.pentagi.model_names import is_same_model, name_of
from summarizer.record.run_log import Failure, FlowFailure, ModelName

# The operator's answers to the question why a call was refused.
SIZE, OTHER = "size", "other"
EVERY_ERROR = ""  # in place of an error's mark


class RefusedRequest(NamedTuple):
    """A request that was refused with no limit stated, as our estimate measures it."""

    failure: Failure
    model: str
    tokens: int
    highest: int  # the most tokens that it may really have had
    max_tokens: int  # that it is known to have asked for, or 0
    answered: int  # the tokens of the largest smaller request that the same model answered


@dataclass(frozen=True)
class Refusals:
    """What one model's refusals rule out. On another server than the one that refused, nothing."""

    is_same_server: bool = False
    has_overflowed: bool = False  # or may have, by an error that nobody has explained
    input_limit: int | None = None
    max_tokens_limit: int | None = None
    # Where no limit was stated, it lies somewhere between these two sizes of a prompt.
    refused_tokens: int | None = None
    answered_tokens: int | None = None


def answer_about(failure: Failure, deployment: Deployment) -> str | None:
    """Return what the operator has said of an error that states no limit."""
    if not (failure.is_unread or failure.is_overflow) or failure.states_a_limit:
        return None
    return deployment.answers.get(EVERY_ERROR) or deployment.answers.get(failure.mark)


def is_overflow(failure: Failure, deployment: Deployment) -> bool:
    """Tell whether a prompt was too long, by the server's word or by the operator's."""
    answer = answer_about(failure, deployment)
    return answer == SIZE if answer else failure.is_overflow


def is_open_question(failed: FlowFailure, deployment: Deployment) -> bool:
    """Tell whether an error may have been about size, and the operator has not said."""
    return (
        failed.failure.is_unread and failed.counts and not answer_about(failed.failure, deployment)
    )


def refusals_of(
    judged: Deployment,
    ran: Deployment,
    slot: str,
    record: Record,
    ran_on: ModelName,
    requests: Iterable[RefusedRequest],
) -> Refusals:
    """Collect what the record holds against the model that `judged` has in a slot."""
    model, earlier_window = judged.model_of(slot), ran.model_of(slot).window
    # Where the record has no window, the one that is given is taken for the one that it ran with.
    is_wider = model.window and earlier_window and model.window > earlier_window
    if is_wider or not is_same_model(name_of(model) or ran_on.name, ran_on.name):
        return Refusals()
    counts_max_tokens = judged.server_of(slot).counts_max_tokens

    def is_unexplained(request: RefusedRequest) -> bool:
        needed = request.highest + (request.max_tokens if counts_max_tokens else 0)
        return needed <= (model.window or needed) and is_overflow(request.failure, judged)

    def may_be_too_long(failed: FlowFailure) -> bool:
        is_throttled = failed.ended and failed.failure.kind == "rate"
        return (
            is_throttled or is_overflow(failed.failure, judged) or is_open_question(failed, judged)
        )

    own = [request for request in requests if request.model == ran_on.name]
    smallest = min(filter(is_unexplained, own), key=lambda request: request.tokens, default=None)
    return Refusals(
        is_same_server=True,
        has_overflowed=any(map(may_be_too_long, record.failures_of(ran_on.name))),
        input_limit=record.input_limit(ran_on.name),
        max_tokens_limit=record.max_tokens_limit(ran_on.name),
        refused_tokens=smallest.tokens if smallest else None,
        answered_tokens=smallest.answered if smallest else None,
    )
