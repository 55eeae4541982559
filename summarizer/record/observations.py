"""What is kept of Langfuse's observations. They name each message by its digest, and hold no text.

These records are stored, so new fields need defaults.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct, structs

from summarizer.record.run_log import Failure, ModelName, Usage
from summarizer.text.counts import TextCounts

Texts = dict[int, bytes]  # messages in PentAGI's stored form, by digest

UNKNOWN_TIME = datetime.min.replace(tzinfo=UTC)
FOREIGN = "foreign"  # a generation that some other program made
HELPER = "helper"  # PentAGI's titles and probes, which it keeps in no row


class Block(Struct, frozen=True, array_like=True, gc=False):
    """A section's header or a turn, as one traced request had it."""

    kind: Literal["header", "tool", "barrier", "completion", "summary"]
    digests: tuple[int, ...]
    key: int = 0  # of what it says: without results, ids and reasoning, which come and go
    ids: int = 0  # of its calls' ids and names
    size: int = 0  # of the text of a header or a summary


class Observation(Struct, frozen=True, omit_defaults=True, gc=False):
    """One trace, span or generation of Langfuse's.

    An update leaves out what it does not change, so nearly every field can be blank.
    """

    id: str
    kind: Literal["trace", "scope", "barrier", "generation"]
    trace: str = ""
    parent: str = ""
    at: datetime = UNKNOWN_TIME
    ended: bool = False
    name: str = ""  # of a barrier tool, or of a scope that changes what its calls mean

    flow_id: int | None = None
    task_id: int | None = None
    assistant_id: int | None = None

    caller: str = ""  # an agent, a kind of single exchange, FOREIGN or HELPER
    model: ModelName = ModelName()
    max_tokens: int | None = None
    tool_bytes: int | None = None
    must_call: bool = False  # an answer with no tool call goes to a reflector, and is not stored
    system: Block | None = None
    request: tuple[Block, ...] = ()
    answer: tuple[Block, ...] = ()
    calls: tuple[tuple[str, str], ...] = ()  # the answer's: id and name
    failed: bool = False
    failure: Failure | None = None
    usage: Usage = Usage()

    asked: tuple[TextCounts, ...] = ()  # a single exchange's system prompt and prompt
    answered: TextCounts = TextCounts()
    condenses: bool = False  # the prompt asks for a summary of a chain
    result: str = ""  # of a barrier tool
    tools: int = 0  # the digest of the tools' schemas, which are kept like a message

    def merged(self, other: "Observation") -> "Observation":
        """Combine two events about one observation.

        The order in which they came makes no difference.
        """
        if other.kind != self.kind:
            return self
        early, late = (other, self) if self.ended and not other.ended else (self, other)
        blank = structs.asdict(Observation("", self.kind))
        given = {name: held for name, held in structs.asdict(late).items() if held != blank[name]}
        # Only the event that starts an observation names its trace.
        timed = [event for event in (early, late) if event.at != UNKNOWN_TIME]
        starts = [event for event in timed if event.trace] or timed or [early]
        return structs.replace(early, **given | {"at": min(event.at for event in starts)})

    def digests(self) -> Iterator[int]:
        for block in (*filter(None, [self.system]), *self.request, *self.answer):
            yield from block.digests
        if self.tools:
            yield self.tools
