"""Finds in a chain's text what each turn needed of the turns before it.

For example, turn 2 gets the result "open port 8443", and turn 9 runs `curl host:8443`. The literal
8443 then has turn 2 as a holder and turn 9 as a use. Whether turn 2 was still in view at turn 9
depends on the settings, and `analysis.look_backs` works that out from these numbers.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from summarizer.chains.history import History, Turn
from summarizer.chains.messages import Json, Part, parts_of, utf8
from summarizer.text.literals import literals_in, mark_of, words_in
from summarizer.text.needs import Needs, Trail

_REMARKS = ("message", "thought")  # arguments that tell the user about a call, and steer nothing


class _Written(NamedTuple):
    literals: set[bytes]
    calls: set[bytes]


def needs_of(history: History, messages: Sequence[Json]) -> Needs:
    """Trace each literal that first came in a tool result, and each call that was made twice."""
    written = [_written(turn, messages) for turn in history.turns]
    wanted = set().union(*(output.literals for output in written))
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
    used = sorted((trail for trail in trails.values() if trail.uses), key=lambda trail: trail.mark)
    return Needs(used, [*_twins(written)])


def text_at(messages: Sequence[Json], positions: Sequence[int]) -> bytes:
    parts = (part for at in positions for part in parts_of(messages[at]))
    return utf8("\n".join(_readable(part) for part in parts if part.kind != "image"))


def _readable(part: Part) -> str:
    """Return a part's text with JSON's escapes undone, so that they do not join two words."""
    return part.text.replace("\\n", " ").replace("\\t", " ").replace("\\/", "/")


def literals_of(ai: Json) -> set[bytes]:
    """Find the literals that the model wrote, in its text or in its calls."""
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
    """Yield the values of a call's arguments. Their names come from the tool's schema."""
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
    """Yield a trail for each tool call that was made more than once."""
    turns = defaultdict(list)
    for number, output in enumerate(written):
        for call in sorted(output.calls):
            turns[call].append(number)
    return (Trail(0, its, its[1:]) for its in turns.values() if its[1:])
