"""What each turn needed of the turns before it. Found once in the text, and then only numbers."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from summarizer.chains.history import History, Turn
from summarizer.chains.literals import literals_in, mark_of, words_in
from summarizer.chains.messages import Json, Part, parts_of, utf8
from summarizer.chains.needs import Needs, Trail

_REMARKS = ("message", "thought")  # arguments that tell the user about a call, and steer nothing


class _Written(NamedTuple):
    literals: set[bytes]
    calls: set[bytes]


def needs_of(history: History, messages: Sequence[Json]) -> Needs:
    written = [_written(turn, messages) for turn in history.turns]
    wanted = set().union(*(each.literals for each in written))
    if history.has_system:
        wanted -= words_in(text_at(messages, [0]))
    trails: dict[bytes, Trail] = {}

    def seen_in(positions: Sequence[int]) -> set[bytes]:
        return wanted & words_in(text_at(messages, positions)) if wanted else set()

    for number, section in enumerate(history.sections):
        for literal in seen_in(section.human_positions):
            if literal in trails:
                trails[literal].requests.append(number)
            else:
                wanted.remove(literal)
        for turn in section.turns:
            said = written[turn.first].literals & wanted
            if turn.condensed:  # what a summary tells of came in a result that is lost
                wanted -= seen_in(turn.positions) - trails.keys()
                continue
            wanted -= said - trails.keys()
            for literal in said & wanted:
                trails[literal].uses.append(turn.first)
            for literal in (said & wanted) | seen_in(turn.positions[1:]):
                if literal not in trails:
                    trails[literal] = Trail(mark_of(literal), [], [], [])
                trails[literal].holders.append(turn.first)
    used = sorted((each for each in trails.values() if each.uses), key=lambda each: each.mark)
    return Needs(used, [*_twins(written)])


def text_at(messages: Sequence[Json], positions: Sequence[int]) -> bytes:
    parts = (part for at in positions for part in parts_of(messages[at]))
    return utf8("\n".join(_readable(part) for part in parts if part.kind != "image"))


def _readable(part: Part) -> str:
    """Arguments are JSON, as some results are, and there a line break is a backslash and an n."""
    return part.text.replace("\\n", " ").replace("\\t", " ").replace("\\/", "/")


def literals_of(ai: Json) -> set[bytes]:
    """Those that the model wrote, in its text or its calls."""
    parts = parts_of(ai)
    texts = [part.text for part in parts if part.kind == "text"]
    texts += [value for part in parts if part.kind == "call" for value in _values(_arguments(part))]
    return literals_in(utf8("\n".join(texts).replace("\\n", " ")))


def _written(turn: Turn, messages: Sequence[Json]) -> _Written:
    if turn.condensed:
        return _Written(set(), set())
    ai = messages[turn.positions[0]]
    calls = () if turn.barrier else (part for part in parts_of(ai) if part.kind == "call")
    return _Written(literals_of(ai), {*map(_identity, calls)})


def _identity(call: Part) -> bytes:
    steering = sorted((k, repr(v)) for k, v in _arguments(call).items() if k not in _REMARKS)
    return utf8(repr((call.name, steering)))


def _arguments(call: Part) -> Json:
    try:
        arguments = json.loads(call.text)
    except (ValueError, RecursionError):
        arguments = None
    return arguments if isinstance(arguments, dict) else {"": _readable(call)}


def _values(arguments: Json) -> Iterator[str]:
    """Without their names, which come from the tool's schema."""
    pending: list[object] = [arguments]
    while pending:
        match pending.pop():
            case dict() as named:
                pending += named.values()
            case list() as listed:
                pending += listed
            case value:
                yield str(value)


def _twins(written: Sequence[_Written]) -> Iterator[Trail]:
    turns = defaultdict(list)
    for number, each in enumerate(written):
        for call in sorted(each.calls):
            turns[call].append(number)
    return (Trail(0, its, its[1:]) for its in turns.values() if its[1:])
