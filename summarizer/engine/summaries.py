"""What a summary is, how large it comes out, and what writes it."""

from collections.abc import Callable, Sequence
from enum import Enum

from msgspec import Struct

from summarizer.chains.history import Header, History, Pair
from summarizer.chains.messages import MARKER

SUMMARY_CALL_BYTES = 154  # the call and its result, less two ids and the text
PROMPT_LIMIT = 65536
SYSTEM_PROMPT_BYTES = 2400
_INSTRUCTION_BYTES, _WITHOUT_HUMAN_TEXT, _FOR_HUMAN_TEXT_ONLY = 1544, 1317, 672
_TAG_BYTES_PER_PAIR = 120


class Step(Enum):
    OLDER = "older sections"
    OVERSIZED = "oversized results"
    RECENT = "recent section"
    MERGE = "question-answer merge"
    RESTORE = "restore"
    COMPACTION = "window compaction"


class Text(Struct, frozen=True, gc=False):
    """A summary's text. In a replay it has only a size."""

    size: int
    words: str | None = None


class Summary(Struct, frozen=True, gc=False):
    """One call to the summarizer model. With no pairs, it replaced the headers' human text."""

    step: Step
    owner: Step  # restore and compaction own all that their passes remove
    call: int  # the first model call that sees it
    headers: tuple[Header, ...]
    pairs: tuple[Pair, ...]
    text: Text
    replaced: int
    size: int

    @property
    def removed(self) -> int:
        return self.replaced - self.size

    @property
    def prompt_size(self) -> int:
        """PentAGI's prompt before any cut, to within 2%."""
        human = sum(header.human_text for header in self.headers)
        if not self.pairs:
            return _FOR_HUMAN_TEXT_ONLY + human
        instructions = _INSTRUCTION_BYTES if human else _WITHOUT_HUMAN_TEXT
        return instructions + human + self.replaced + _TAG_BYTES_PER_PAIR * len(self.pairs)

    @property
    def input_size(self) -> int:
        """What the summarizer model receives."""
        return SYSTEM_PROMPT_BYTES + min(self.prompt_size, PROMPT_LIMIT)

    @property
    def is_cut(self) -> bool:
        return self.prompt_size > PROMPT_LIMIT


class UnwrittenError(Exception):
    """Raised by a writer to have the pass go on without this summary, as PentAGI's does."""


# Gets the headers and pairs to summarize, and the summaries so far, which they may refer to.
Writer = Callable[[Sequence[Header], Sequence[Pair], Sequence[Summary]], Text]


def of_size(size: int) -> Writer:
    text = Text(size)
    return lambda _headers, _pairs, _summaries: text


def summary_pair(
    replaced: Sequence[Pair], text: Text, made_by: int, id_bytes: int, *, carry: bool
) -> Pair:
    first, last = replaced[0].first, replaced[-1].last
    has_calls, carried, signed = False, None, False
    for pair in replaced:
        has_calls = has_calls or pair.kind != "completion"
        if carry:
            carried = pair.carried if carried is None else carried
            signed = signed or pair.signed
    if not has_calls:
        return Pair(len(MARKER) + text.size, "completion", True, first, last, made_by=made_by)
    size = SUMMARY_CALL_BYTES + 2 * id_bytes + text.size + (carried or 0)
    return Pair(size, "summary", True, first, last, carried, signed, made_by)


def human_sources(header: Header, history: History, summaries: Sequence[Summary]) -> list[int]:
    """The positions of the human messages that a header still holds word for word."""
    first = header.first
    if header.made_by is not None:
        first = summaries[header.made_by].headers[-1].last + 1
    sections = history.sections[first : header.last + 1]
    return [at for section in sections for at in section.human_positions]
