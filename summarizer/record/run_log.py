"""What PentAGI recorded of a run besides its text: the models, the bill, and what failed.

These records are stored, so new fields need defaults.
"""

import hashlib
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct, structs

from summarizer.pentagi.catalogue import Prices, slot_of
from summarizer.text.counts import TextCounts
from summarizer.text.needs import Needs

# What a refusal can blame, other than the length of the prompt.
MAX_TOKENS = "max_tokens"  # it is too high, whatever the prompt
GUARD = "guard"  # PentAGI's own, which goes by its rough count and never asks the server
SHARED_CACHE = "shared cache"  # parallel requests passed llama.cpp's window together

_REQUEST_ID = re.compile(r"\b(?=[\w-]{0,60}\d)[\w-]{16,}")


class ModelName(Struct, frozen=True, omit_defaults=True):
    """A model, as a row or a trace names it. It is blank when the source does not say."""

    provider: str = ""
    name: str = ""


class Usage(Struct, frozen=True, omit_defaults=True):
    input: int = 0  # includes the cached tokens
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    input_dollars: float = 0
    output_dollars: float = 0


def total_usage(usages: Iterable[Usage]) -> Usage:
    return Usage(*map(sum, zip(*map(structs.astuple, usages), strict=True)))


class Bill(Struct, frozen=True):
    """The usage of the calls that wrote some turns: one row's, or one generation's."""

    first: int  # the turns, from 0
    last: int  # one less than `first` when none of its answers was stored
    usage: Usage
    model: ModelName = ModelName()


class Span(Struct, frozen=True, array_like=True):
    """The part of a history that a summary stands for."""

    first: int  # turns, from 0; or sections, for a summary of requests
    last: int
    of_requests: bool = False
    again: bool = False  # all that it replaced was one summary


def turns_in(spans: Iterable[Span]) -> set[int]:
    """Collect the turns that the spans cover. Spans nest, so each turn is visited only once."""
    turns: set[int] = set()
    stop = 0
    for first, last in sorted((s.first, s.last) for s in spans if not s.of_requests):
        turns.update(range(max(first, stop), last + 1))
        stop = max(stop, last + 1)
    return turns


class RecordedSummary(Struct, frozen=True, array_like=True):
    span: Span
    size: int  # of its text
    cut: bool = False  # its prompt lost its middle, so the turns came back smaller or fewer
    marks: tuple[int, ...] | None = None  # of its literals, where its text was read


class Failure(Struct, frozen=True, omit_defaults=True):
    """A model call that failed. A number is None where the server's message does not state it.

    The kinds are a request that was too large ("refused"), an answer that ran out of room ("cut"),
    a limit on an account's tokens a minute ("rate"), and everything else ("other").
    """

    kind: Literal["refused", "cut", "rate", "other"] = "other"
    window: int | None = None  # for the prompt and the answer together
    max_tokens: int | None = None  # that the call asked for
    tokens: int | None = None  # of the prompt; for "rate", what the account was to be charged
    server: str = ""  # a key of SERVERS, where the wording tells
    limit: int | None = None  # tokens a minute
    count: int = 1  # of attempts
    text: str = ""  # the message, for "other". It may quote a chain.
    input_limit: int | None = None  # for the prompt alone
    output_limit: int | None = None  # the highest max_tokens that the server takes
    # For "refused": MAX_TOKENS, GUARD, SHARED_CACHE, or blank when the prompt was too long.
    # For "other": a cause that has nothing to do with size, or blank when none could be read.
    cause: str = ""
    status: int | None = None  # HTTP's, for "other", and for a "rate" that waiting does not mend
    release: str = ""  # a key of RELEASES, where only that release words an error so
    digest: str = ""  # its mark, in a copy from which the text was taken out

    @property
    def is_harmless(self) -> bool:
        """Whether its cause is known to have nothing to do with size."""
        return self.kind == "other" and bool(self.cause)

    @property
    def is_unread(self) -> bool:
        """Whether its message leaves open if it was about size."""
        return self.kind == "other" and not self.cause

    @property
    def is_overflow(self) -> bool:
        """Whether a shorter prompt could have been taken."""
        return self.kind == "refused" and self.cause != MAX_TOKENS

    @property
    def states_a_limit(self) -> bool:
        return bool(self.window or self.input_limit or self.output_limit)

    @property
    def mark(self) -> str:
        """A name for its message, under which the operator's answer about it is kept."""
        message = _REQUEST_ID.sub("", self.text).encode(errors="replace")
        return self.digest or hashlib.blake2b(message, digest_size=6).hexdigest()


class FlowFailure(Struct, frozen=True, omit_defaults=True):
    failure: Failure = Failure()
    sender: str = ""  # an agent or a kind of single exchange; blank if nothing tells
    model: ModelName = ModelName()
    ended: bool = False  # a chain's recorded run

    @property
    def counts(self) -> bool:
        """Whether it counts against the deployment. A hitch that the run got over does not."""
        failure = self.failure
        is_refusal = failure.kind == "refused" or 400 <= (failure.status or 0) < 500
        return not failure.is_harmless and (self.ended or is_refusal)

    @property
    def once(self) -> "FlowFailure":
        """This failure without its count, so that all its sightings compare equal."""
        return FlowFailure(structs.replace(self.failure, count=1), self.sender, self.model)


def distinct(sightings: Iterable[FlowFailure]) -> tuple[FlowFailure, ...]:
    """Merge the sightings of each failure, and sum their counts. The result has a fixed order."""
    found: dict[FlowFailure, FlowFailure] = {}
    for sighting in sightings:
        if old := found.get(sighting.once):
            failure = structs.replace(
                sighting.failure, count=old.failure.count + sighting.failure.count
            )
            sighting = structs.replace(sighting, failure=failure, ended=old.ended or sighting.ended)
        found[sighting.once] = sighting
    return tuple(found[key] for key in sorted(found, key=repr))


class Slot(Struct, frozen=True, omit_defaults=True):
    name: str
    model: str = ""
    max_tokens: int | None = None
    prices: Prices | None = None


class Provider(Struct, frozen=True, omit_defaults=True):
    """The provider that a flow ran on, as PentAGI's own tables describe it."""

    type: str = ""
    made_in_pages: bool = False  # PentAGI's own, so that no YAML acts on it
    changed: bool = False  # its row was written, or deleted, after the run began
    slots: tuple[Slot, ...] = ()  # as its row has them now; none without that row

    def slot_for(self, kind: str) -> Slot | None:
        """Find the slot that serves an agent, or a kind of single exchange."""
        return next((slot for slot in self.slots if slot.name == slot_of(kind)), None)


class ChainLog(Struct, frozen=True, omit_defaults=True):
    """What was recorded of one chain, besides its text."""

    model: ModelName = ModelName()
    max_tokens: int | None = None  # only a trace has it
    bills: tuple[Bill, ...] = ()
    summaries: tuple[RecordedSummary, ...] = ()  # in the order that they were written
    # Each restore renders the system prompt anew, and a history holds only the last one.
    system_sizes: tuple[tuple[int, int], ...] = ()  # from which turn on, and the size
    failure: Failure | None = None  # what ended its recorded run
    provider: Provider | None = None  # an assistant's, where that is not the flow's
    needs: Needs | None = None  # only for a stripped chain, which has no text to find them in


class Exchange(Struct, frozen=True, omit_defaults=True):
    """A single exchange: a call by the summarizer, an adviser, a reflector or the fixer."""

    kind: str  # the row's type
    system: TextCounts
    prompt: TextCounts
    answer: TextCounts
    model: ModelName = ModelName()
    usage: Usage = Usage()
    max_tokens: int | None = None
    condensed_a_chain: bool = False  # a replay makes its own calls in place of these


class FlowLog(Struct, frozen=True, omit_defaults=True):
    """What was recorded of the flow as a whole."""

    exchanges: tuple[Exchange, ...] = ()
    started: datetime | None = None
    failures: tuple[FlowFailure, ...] = ()
    trace_ids: tuple[str, ...] = ()  # the flow's and its assistants'
    lost_chains: int = 0  # that a trace shows to have run, and of which no call came
    is_stripped: bool = False  # it came from a file with no text
    # Only PentAGI's other tables have these.
    title: str = ""
    status: str = ""
    schema_version: int | None = None  # the latest of PentAGI's own migrations
    provider: Provider | None = None
