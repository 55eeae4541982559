"""Puts back the middle of a summarizer's prompt that PentAGI cut, from the rows of `toolcalls`.

The *gap* runs from the start of the turn in which the cut begins to the end of the turn in which it
ends. A run of rows fills it only if it agrees with every text that is left of those two turns, has
as many messages as the prompt's ids say, and is the only such run.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from summarizer.chains.messages import SUMMARY_ARGUMENTS, SUMMARY_TOOL
from summarizer.intake.rows.originals import ToolCall
from summarizer.intake.rows.prompts import RESULT, Element, Filled, parse_prompt
from summarizer.intake.rows.row import Row
from summarizer.intake.rows.wordings import AGENT_TOOLS

_CALL, _WORDS = b"tool_call", b"content"
# No table has the words that a model wrote beside a call. Where those of the lost turns could add
# up to more bytes than this, going by the turns that are left, the prompt still counts as cut.
_FEW_WORDS = 2048
_MOST_STARTS = 20  # an agent that repeats a call more often leaves no certain match

Turns = list[list[ToolCall]]  # each turn's calls


class _Gap(NamedTuple):
    before: list[Element]  # up to its first call, and so with the words of its first turn
    head: list[Element]  # the calls and results before the cut; the last may have lost its end
    tail: list[Element]  # those after the cut; the first has lost its start
    after: list[Element]
    messages: int | None  # how many it has, unless no id is left after the cut


class CutFiller:
    """Fills the cuts in one flow's prompts from that flow's tool calls."""

    def __init__(self, calls: Sequence[ToolCall], rows: Sequence[Row]) -> None:
        self.calls = sorted(calls, key=lambda call: call.id)
        self.summarizer_rows = [row for row in rows if row.prompt]

    def fill(self, row: Row, before: list[Element], after: list[Element]) -> Filled | None:
        """Return the elements of `row`'s whole prompt, or None unless they are certain."""
        gap = _gap_between(before, after) if self.calls else None
        fillings = list(self._fillings(gap)) if gap else []
        if not gap or len({_texts_of(turns) for turns in fillings}) != 1:
            return None
        turns, first_id = fillings[0], gap.head[0].message or 0
        elements = gap.before.copy()
        for number, turn in enumerate(turns):
            is_lost = 0 < number < len(turns) - 1
            calls = self._as_the_chain_had_it(turn, row) if is_lost else turn
            elements += _elements_of(calls, first_id + number)
        words = (len(element.text) for element in before + after if element.tag == _WORDS)
        lost_words = (len(turns) - 1) * max(words, default=0)
        return Filled(elements + gap.after, lost_words <= _FEW_WORDS)

    def _fillings(self, gap: _Gap) -> Iterator[Turns]:
        first_call, is_partial = gap.head[0], len(gap.head) == 1
        starts = [
            place
            for place, call in enumerate(self.calls)
            if _starts_like(call, first_call, is_partial)
        ]
        most_calls = gap.messages - 1 if gap.messages else _count(gap.head, _CALL)
        for start in starts if len(starts) <= _MOST_STARTS else []:
            run = list(islice(self._of_one_agent(start), most_calls))
            if _agrees_with_head(run, gap.head):
                for length in range(1, len(run) + 1):
                    if turns := _as_turns(run[:length], gap):
                        yield turns

    def _of_one_agent(self, start: int) -> Iterator[ToolCall]:
        """Give a call and those after it, without the calls of the agents that it ran."""
        busy_until = None
        for call in islice(self.calls, start, None):
            is_nested = busy_until and call.began and call.began < busy_until
            if call.scope == self.calls[start].scope and not is_nested:
                busy_until = call.ended if call.name in AGENT_TOOLS else None
                yield call

    def _as_the_chain_had_it(self, turn: list[ToolCall], row: Row) -> list[ToolCall]:
        """Return the summary of a turn that was summarized on its own before `row`, if it was."""
        (call,) = turn
        for earlier in self.summarizer_rows:
            if earlier.id < row.id and call.arguments in earlier.prompt:
                prompt = parse_prompt(earlier.prompt, id_bytes=1)
                if prompt and len(prompt.turns) == 1 and call.result[:200] in earlier.prompt:
                    arguments = SUMMARY_ARGUMENTS.encode()
                    summary = call._replace(arguments=arguments, result=earlier.summary)
                    return [summary._replace(name=SUMMARY_TOOL)]
        return turn


def _gap_between(before: list[Element], after: list[Element]) -> _Gap | None:
    """Return None where the cut falls in a request or in a model's words, which no table has."""
    calls = [element for element in before if element.tag == _CALL]
    if not calls or not {before[-1].tag, after[0].tag} <= {_CALL, RESULT}:
        return None
    first_id = calls[-1].message or 0
    start = next(place for place, element in enumerate(before) if element.message == first_id)
    start += _count(before[start:], _WORDS)
    # An element that is left of the message in which the cut ends has no id.
    numbered = [place for place, element in enumerate(after) if element.message is not None]
    end = next((place for place in numbered if after[place].tag != RESULT), len(after))
    messages = None
    if numbered:
        messages = (after[numbered[0]].message or 0) + end - numbered[0] - first_id
    head, tail = before[start:], after[:end]
    if {element.tag for element in head + tail} - {_CALL, RESULT} or (messages or 2) < 2:
        return None
    return _Gap(before[:start], head, tail, after[end:], messages)


def _as_turns(run: list[ToolCall], gap: _Gap) -> Turns | None:
    """Group a run of calls into turns, if it ends as the gap does and only one grouping fits."""
    first, last = _count(gap.head, _CALL), _count(gap.tail, RESULT)
    if not _agrees_with_tail(run, gap.tail) or len(run) < first:
        return None
    has_all_calls = gap.head[-1].tag == RESULT
    if gap.messages is None:  # then only a turn whose calls are all known is sure to be the last
        return [run] if has_all_calls and len(run) == first else None
    turns = gap.messages - len(run)
    if turns == 1:
        return [run] if len(run) == first or not has_all_calls else None
    between = run[first : len(run) - last]
    if turns < 2 or first + last > len(run) or len(between) != turns - 2:
        return None  # a call has no row, or some calls were made together, and nothing says which
    return [run[:first], *([call] for call in between), run[len(run) - last :]]


def _agrees_with_head(run: list[ToolCall], head: list[Element]) -> bool:
    for tag in (_CALL, RESULT):
        elements = [element for element in head if element.tag == tag]
        if len(elements) > len(run) or not all(
            _starts_like(call, element, is_partial=element is head[-1])
            for call, element in zip(run, elements, strict=False)
        ):
            return False
    return True


def _agrees_with_tail(run: list[ToolCall], tail: list[Element]) -> bool:
    for tag in (_CALL, RESULT):
        elements = [element for element in reversed(tail) if element.tag == tag]
        if len(elements) > len(run):
            return False
        for call, element in zip(reversed(run), elements, strict=False):
            whole = _text_of(call, tag)
            if not (whole.endswith(element.text) if element is tail[0] else whole == element.text):
                return False
    return True


def _starts_like(call: ToolCall, element: Element, is_partial: bool) -> bool:
    whole = _text_of(call, element.tag)
    is_same = whole.startswith(element.text) if is_partial else whole == element.text
    return is_same and call.name.encode() == element.name


def _text_of(call: ToolCall, tag: bytes) -> bytes:
    return call.arguments if tag == _CALL else call.result


def _texts_of(turns: Turns) -> tuple[tuple[tuple[bytes, bytes], ...], ...]:
    return tuple(tuple((call.arguments, call.result) for call in turn) for turn in turns)


def _count(elements: list[Element], tag: bytes) -> int:
    return sum(element.tag == tag for element in elements)


def _elements_of(turn: list[ToolCall], message_id: int) -> list[Element]:
    return [
        Element(tag, message_id, call.name.encode(), _text_of(call, tag))
        for tag in (_CALL, RESULT)
        for call in turn
    ]
