"""What the agent forgot: the addresses, hosts, ports, URLs, paths, versions and CVE ids."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from summarizer import units
from summarizer.chains.history import Header, History, Turn
from summarizer.chains.messages import Json, parts_of
from summarizer.engine.summaries import Summary, human_sources

_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
# A list, because by shape alone config.php and run.sh would be hosts.
_TOP_LEVEL = (
    "com|net|org|edu|gov|mil|int|io|ai|co|dev|app|cloud|info|biz|xyz|local|localdomain|internal"
    "|intranet|lan|corp|home|test|example|invalid|htb|thm|onion|eu|us|uk|de|fr|nl|ru|cn|jp|br|au"
    "|ca|ch|cz|es|it|se|no|fi|kr|ua|in|me"
)
# Each match is anchored to the start of a word, which keeps the search linear.
_PATTERNS = {
    "address": re.compile(
        rf"(?<![\w.])({_OCTET}(?:\.{_OCTET}){{3}})(?!\w|\.\d)"
        r"|(?<![\w:])((?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}"
        r"|(?:[0-9a-f]{1,4}:){1,6}(?::[0-9a-f]{1,4}){1,6})(?![\w:])",
        re.I,
    ),
    "host": re.compile(
        rf"(?<![\w.-])((?:[a-z0-9-]{{1,63}}\.){{1,8}}(?:{_TOP_LEVEL}))(?![\w(-]|\.\w)", re.I
    ),
    "port": re.compile(
        r"(?<![\w.])(\d{1,5})/(?:tcp|udp)\b"
        rf"|(?:\.\d{{1,3}}\.\d{{1,3}}|\.(?:{_TOP_LEVEL})|localhost|\bport):(\d{{1,5}})\b",
        re.I,
    ),
    "URL": re.compile(r"\b((?:https?|ftp|wss?|smb|ldaps?|ssh)://[^\s\"'<>\\]*[\w/=])", re.I),
    "path": re.compile(
        r"(?<![\w/:.<-])(/[\w.@+-]++(?:/[\w.@+-]*\w)+|/[a-z][\w.-]*\w|[A-Z]:\\\S*\w)"
    ),
    "version": re.compile(
        r"(?<![\d.])(\d{1,4}\.\d{1,4}(?:\.\d{1,5}[a-z]?\d?|p\d{1,2}))(?![\d]|\.\d)"
        r"|(?:\bv|\bversion:|[A-Za-z]/)(\d{1,4}\.\d{1,4})(?![\w]|\.\d)"
    ),
    "CVE": re.compile(r"\b(CVE-\d{4}-\d{4,7})\b", re.I),
}
_NAMED_NUMBER = re.compile(r"\b(?:([Pp]ort)|[Vv](ersion)):? (?=\d)")
_MAY_HOLD_A_FACT = re.compile(r"[./:-]")
_LONGEST_WORD = 2000
# A text's words take ten times its size, so a long one is read in pieces, cut between facts.
_PIECE = 250_000
_BETWEEN_FACTS = re.compile(r"(?<!ort)(?<!ort:)(?<!ersion)(?<!ersion:)(?:\s|\\n)")


def facts_in(text: str) -> set[str]:
    """Each as "kind value"."""
    return {fact for piece in _pieces(text) for fact in _facts_in_piece(piece)}


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while cut := _BETWEEN_FACTS.search(text, start + _PIECE):
        yield text[start : cut.start()]
        start = cut.start()
    yield text[start:]


def _facts_in_piece(text: str) -> Iterator[str]:
    # Arguments are JSON, where a line break is written as two characters.
    text = units.encodable(text).replace("\\n", " ").replace("\\/", "/")
    text = _NAMED_NUMBER.sub(lambda found: "port:" if found[1] else "version:", text)
    words = " ".join(
        word
        for word in set(text.split())
        if len(word) < _LONGEST_WORD and _MAY_HOLD_A_FACT.search(word)
    )
    for kind, pattern in _PATTERNS.items():
        for found in pattern.finditer(words):
            value = found[found.lastindex or 1]
            value = value.upper() if kind == "CVE" else value.lower() if kind == "host" else value
            yield f"{kind} {value}"


def facts_in_message(stored: Json) -> list[str]:
    return sorted(
        facts_in("\n".join(part.text for part in parts_of(stored) if part.kind != "image"))
    )


class Recall(NamedTuple):
    seen: list[int]  # at each model call
    held: list[int]

    @property
    def shares(self) -> list[float]:
        return [held / seen if seen else 1 for held, seen in zip(self.held, self.seen, strict=True)]


class Memory:
    """A simulated summary has no text and holds no fact, which makes its recall a lower bound."""

    def __init__(
        self, history: History, summaries: Sequence[Summary], by_position: Sequence[Collection[str]]
    ) -> None:
        self.history, self.summaries, self.by_position = history, summaries, by_position
        self.written = [facts_in(each.text.words) if each.text.words else () for each in summaries]

    def dropped_by(self, index: int) -> list[str]:
        return sorted({*self._replaced(self.summaries[index])}.difference(self.written[index]))

    def recall(self) -> Recall:
        recall = Recall([], [])
        seen: set[str] = set()
        copies: Counter[str] = Counter()  # of each fact in the chain, made-up ones too
        invented: set[str] = set()
        applied = 0
        for call, arrived in enumerate(self._arrivals()):
            seen.update(arrived)
            copies.update(arrived)
            while applied < len(self.summaries) and self.summaries[applied].call <= call:
                copies.update(self.written[applied])
                invented.update(self.written[applied])
                for fact in self._replaced(self.summaries[applied]):
                    if (left := copies.pop(fact)) > 1:
                        copies[fact] = left - 1
                applied += 1
            invented = {fact for fact in invented if fact in copies and fact not in seen}
            recall.seen.append(len(seen))
            recall.held.append(len(copies) - len(invented))
        return recall

    def _arrivals(self) -> Iterable[list[str]]:
        """The facts that enter the chain before each model call."""
        arrived = self._at([0] if self.history.has_system else [])
        for section in self.history.sections:
            arrived += self._at(section.human_positions)
            for turn in section.turns:
                if not turn.condensed:
                    yield arrived
                    arrived = []
                arrived += self._at(turn.positions)

    def _at(self, positions: Iterable[int]) -> list[str]:
        return [fact for at in positions for fact in self.by_position[at]]

    def _replaced(self, summary: Summary) -> list[str]:
        if summary.turns:
            return [fact for turn in summary.turns for fact in self._of_turn(turn)]
        return [fact for header in summary.headers for fact in self._of_header(header)]

    def _of_turn(self, turn: Turn) -> Collection[str]:
        return self._at(turn.positions) if turn.made_by is None else self.written[turn.made_by]

    def _of_header(self, header: Header) -> list[str]:
        written = () if header.made_by is None else self.written[header.made_by]
        return [*written, *self._at(human_sources(header, self.history, self.summaries))]
