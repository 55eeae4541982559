"""Reads the lines of a .env as Docker Compose does, since Compose hands them to PentAGI."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from summarizer import limits
from summarizer.deployment.yaml_tree import LINE_END
from summarizer.errors import InputError

# Atomic groups: before Python 3.11.5, a possessive group keeps what a failed round has read.
_STATEMENT = re.compile(
    r"""
    \#[^\r\n]*
    | (?P<statement>
        (?>(?:export[^\S\r\n]++)?) (?P<name>\w[\w.\[\]-]*+) [^\S\r\n]*+
        (?: (?P<sign>[=:]) [^\S\r\n]*+
            (?P<value> "(?>(?:\\.|[^"\\])*)" | '(?>(?:\\.|[^'\\])*)'
              | (?!["'])(?>(?:(?![ ]\#)[^\r\n])*) )
          | (?![^\r\n]) )
      )
    | \S[^\r\n]*
    """,
    re.VERBOSE | re.DOTALL,
)
_REFERENCE = re.compile(
    r"\$\$|\$(?P<bare>[A-Z_]\w*)|\$\{(?P<name>[A-Z_]\w*)(?:\}|(?P<operator>:?[-+?]))|\$\{|\}",
    re.ASCII | re.IGNORECASE,
)
# No value that we read is longer, and references to references can double at each line.
_LONGEST_VALUE = 1024


class Statement(NamedTuple):
    """One variable. `sign` is blank for a name alone, and so is `name` for an unreadable line."""

    line: int
    text: str
    name: str
    sign: str
    spelling: str  # the value as it is written, quotes included
    start: int  # of the value, or of an unreadable line

    @property
    def quote(self) -> str:
        return self.spelling[0] if self.spelling.startswith(("'", '"')) else ""


class Value(NamedTuple):
    text: str
    line: int
    expanded: bool = False  # so it may hold another variable's secret
    unset: str = ""  # a variable that it refers to, and that nothing above sets
    fault: str = ""


def shown_name(name: str) -> str:
    """Return a name to quote in a message, unless an API key may have run into it.

    A key brings digits, both letter cases or a long word with it.
    """
    is_plain = re.fullmatch(r"(?:[a-z]{1,12}(?:[_.-]|$)){1,8}", name.lower())
    return name if is_plain and (name.isupper() or name.islower()) else "that name"


def statements(text: str) -> Iterator[Statement]:
    line, counted = 1, 0
    for found in _STATEMENT.finditer(text, text.startswith("\ufeff")):
        line += len(LINE_END.findall(text, counted, found.start()))
        counted = found.start()
        if found["sign"]:
            spelling = found["value"].rstrip()
            yield Statement(
                line, found[0], found["name"], found["sign"], spelling, found.start("value")
            )
        elif not found[0].startswith("#"):
            yield Statement(line, found[0], found["name"] or "", "", "", found.start())


def values(assignments: list[Statement]) -> dict[str, Value]:
    """Resolve the assignments. A later line wins, and a reference sees the lines above it."""
    known: dict[str, Value] = {}
    for statement in assignments:
        known[statement.name] = _value(statement, known)
    return known


def _value(statement: Statement, known: Mapping[str, Value]) -> Value:
    text = statement.spelling[1:-1] if statement.quote else statement.spelling
    if statement.quote == "'" or "$" not in text:
        return Value(text, statement.line)
    expansion = _Expansion(text.replace("\\$", "$$") if statement.quote else text, known)
    try:
        return Value(expansion.read(), statement.line, True, expansion.unset)
    except InputError as error:
        return Value("", statement.line, fault=str(error))


class _Expansion:
    def __init__(self, text: str, known: Mapping[str, Value]) -> None:
        self._text, self._known, self._at = text, known, 0
        self.unset = ""

    def read(self, depth: int = 0, *, used: bool = True) -> str:
        """Read to the end or, inside a reference, to its closing brace."""
        limits.NESTING.check(depth)
        result = ""
        while found := _REFERENCE.search(self._text, self._at):
            result += self._text[self._at : found.start()]
            self._at = found.end()
            if found[0] == "}" and depth:
                return result
            result = (result + self._replacement(found, depth, used))[:_LONGEST_VALUE]
        if depth:
            raise InputError("Compose would refuse it, as a ${ is not closed")
        return result + self._text[self._at :]

    def _replacement(self, found: re.Match[str], depth: int, used: bool) -> str:
        name, operator = found["bare"] or found["name"], found["operator"]
        if found[0] == "${":
            raise InputError("Compose would refuse what follows its ${")
        if not name:
            return found[0][0]
        value = self._known.get(name)
        text = value.text[:_LONGEST_VALUE] if value else ""
        if not operator:
            if used and not self.unset:
                self.unset = value.unset if value else name
            return text
        is_set = bool(text) if operator.startswith(":") else value is not None
        takes_other = is_set == operator.endswith("+")
        other = self.read(depth + 1, used=used and takes_other)
        if used and takes_other and operator.endswith("?"):
            raise InputError(f"Compose would refuse it, as no line above sets {shown_name(name)}")
        return other if takes_other else text
