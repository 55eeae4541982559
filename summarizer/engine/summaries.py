"""What a summary is, how large it comes out, and what writes it."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum

from msgspec import Struct

from summarizer.chains.history import Header, History, Turn
from summarizer.chains.messages import MARKER
from summarizer.record.run_log import Span

SUMMARY_CALL_BYTES = 154  # the call and its result, less two ids and the text
SYSTEM_PROMPT_BYTES = 2400
_INSTRUCTION_BYTES, _WITHOUT_HUMAN_TEXT, _FOR_HUMAN_TEXT_ONLY = 1544, 1317, 672
_TAG_BYTES_PER_TURN = 120


class Step(Enum):
    """The rule of PentAGI's that caused a summary."""

    OLDER = "older sections"
    OVERSIZED = "oversized results"
    RECENT = "recent section"
    MERGE = "question-answer merge"
    RESTORE = "restore"
    COMPACTION = "window compaction"

    __hash__ = object.__hash__  # Enum's own is written in Python, and each summary is looked up


class Text(Struct, frozen=True, gc=False):
    """A summary's text. In a replay it has only a size."""

    size: int
    words: str | None = None


class Summary(Struct, frozen=True, gc=False):
    """One call to the summarizer model. With no turns, it replaced the headers' human text."""

    step: Step
    owner: Step  # restore and compaction own all that their passes remove
    call: int  # the first model call that sees it
    headers: tuple[Header, ...]
    turns: tuple[Turn, ...]
    text: Text
    replaced: int
    size: int

    @property
    def removed(self) -> int:
        return self.replaced - self.size

    @property
    def prompt_size(self) -> int:
        """The bytes of the prompt that asks for this summary, before any cut, to within 2%."""
        human = 0
        for header in self.headers:
            human += header.human_text
        if not self.turns:
            return _FOR_HUMAN_TEXT_ONLY + human
        instructions = _INSTRUCTION_BYTES if human else _WITHOUT_HUMAN_TEXT
        return instructions + human + self.replaced + _TAG_BYTES_PER_TURN * len(self.turns)

    @property
    def span(self) -> Span:
        return replaced_span(self.headers, self.turns)


class UnwrittenError(Exception):
    """Raised by a writer to have the pass go on without this summary, as PentAGI's does."""


# Gets the headers and turns to summarize, and the summaries so far, which they may refer to.
Writer = Callable[[Sequence[Header], Sequence[Turn], Sequence[Summary]], Text]


def replaced_span(headers: Sequence[Header], turns: Sequence[Turn]) -> Span:
    """Return the part of the history that a summary of these headers and turns stands for."""
    if not turns:
        return Span(headers[0].first, headers[-1].last, of_requests=True)
    return Span(turns[0].first, turns[-1].last, again=len(turns) == 1 and turns[0].condensed)


def of_size(size: int, recorded: Mapping[Span, int] | None = None) -> Writer:
    """Make a writer of simulated summaries, which have a size and no text.

    A summary that the recorded run also made gets the size that it had there.
    """
    text = Text(size)
    if not recorded:
        return lambda _headers, _turns, _summaries: text
    return lambda headers, turns, _: Text(recorded.get(replaced_span(headers, turns), size))


def summary_turn(
    replaced: Sequence[Turn], text: Text, made_by: int, id_bytes: int, *, carry: bool
) -> Turn:
    """Make the turn that takes the place of the summarized ones.

    With `carry`, it keeps the first reasoning among them, as PentAGI's does.
    """
    first, last = replaced[0].first, replaced[-1].last
    has_calls, carried, signed = False, None, False
    for turn in replaced:
        has_calls = has_calls or turn.kind != "completion"
        if carry:
            carried = turn.carried if carried is None else carried
            signed = signed or turn.signed
    if not has_calls:
        return Turn(len(MARKER) + text.size, "completion", True, first, last, made_by=made_by)
    size = SUMMARY_CALL_BYTES + 2 * id_bytes + text.size + (carried or 0)
    return Turn(size, "summary", True, first, last, carried, signed, made_by)


def human_sources(header: Header, history: History, summaries: Sequence[Summary]) -> list[int]:
    """List the positions of the human messages that a header still holds word for word."""
    first = header.first
    if header.made_by is not None:
        first = summaries[header.made_by].headers[-1].last + 1
    sections = history.sections[first : header.last + 1]
    return [at for section in sections for at in section.human_positions]
