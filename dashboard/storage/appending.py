"""Appends streamed messages. Each carries its position, which makes a retry harmless."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.db import transaction

from dashboard.models import Chain, Flow
from dashboard.storage import messages
from summarizer import limits
from summarizer.chains.messages import PackedMessage, digest_of
from summarizer.errors import InputError, located
from summarizer.flows.recordings import checked_message, in_message
from summarizer.intake.chat.messages import ChatReader, is_message, role_of


class ConflictError(Exception):
    def __init__(self, message: str, next_position: int) -> None:
        super().__init__(message)
        self.next_position = next_position


class Body(NamedTuple):
    messages: Sequence[Any]
    system: Any = None  # as Anthropic's requests have it, beside the messages
    tools: bytes | None = None  # the schemas as JSON. Empty says that there are none.


def streamed_flow(key: str) -> tuple[Flow, bool]:
    """Find or create the flow with this key, and lock it until the transaction ends."""
    defaults = {"name": key, "source": Flow.Source.STREAM}
    return Flow.objects.select_for_update().get_or_create(stream_key=key, defaults=defaults)


@transaction.atomic
def append(
    flow_key: str, chain_key: str, agent: str, position: int, body: Body
) -> tuple[Flow, int, int]:
    """Append messages. Return the flow, the number that were added, and the next position."""
    flow, _ = streamed_flow(flow_key)
    chain, is_new = flow.chains.get_or_create(
        key=chain_key, defaults={"agent": agent, "running": True}
    )
    if is_new:
        limits.CHAINS.check(flow.chains.count())
    if position > chain.length:
        raise ConflictError(f"Position {position} would leave a gap.", chain.length)
    given = list(enumerate(_with_system(chain, position, body), position))
    repeated, fresh = given[: chain.length - position], given[chain.length - position :]
    if repeated:
        _check_repeats(chain, repeated)
    known_tools = (bytes(chain.tools), chain.tool_bytes)
    if body.tools is not None:
        chain.tools, chain.tool_bytes = body.tools, len(body.tools)
    if fresh or (bytes(chain.tools), chain.tool_bytes) != known_tools:
        limits.MESSAGES.check(chain.length + len(fresh))
        messages.write(chain, [], fresh)
        flow.touch()
    return flow, len(fresh), chain.length


def _with_system(chain: Chain, position: int, body: Body) -> list[PackedMessage]:
    """Read a body's messages, with its `system` as message 0.

    A later append can only repeat that.
    """
    read = [*_read(chain, position, body.messages)]
    if not body.system:
        return read
    with located("in “system”"):
        system = PackedMessage.of(ChatReader().read_one({"role": "system", "content": body.system}))
    if position:
        _check_repeats(chain, [(0, system)])
    elif not read or read[0].outline.role != "system":
        read.insert(0, system)
    elif read[0].body != system.body:
        raise InputError("give the system prompt once: as “system”, or as the first message")
    return read


def _read(chain: Chain, position: int, raw: Sequence[Any]) -> Iterator[PackedMessage]:
    reader = ChatReader()
    for number, message in enumerate(raw):
        with in_message(number):
            if not number and is_message(message) and role_of(message) == "tool":
                # In OpenAI's format a result takes its name from the call, in an earlier append.
                before = chain.messages.filter(position__lt=position).exclude(role="tool")
                for at in before.order_by("-position").values_list("position", flat=True)[:1]:
                    reader.read(messages.load_text(chain.pk, at))
            yield checked_message(reader.read_one(message), position + number)


def _check_repeats(chain: Chain, repeated: list[tuple[int, PackedMessage]]) -> None:
    rows = chain.messages.filter(position__range=(repeated[0][0], repeated[-1][0]))
    stored = dict(rows.values_list("position", "digest"))
    for position, message in repeated:
        if stored[position] != digest_of(message.body):
            raise ConflictError(f"Position {position} holds another message.", chain.length)
