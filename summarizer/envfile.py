"""Read, write and patch .env files. They hold API keys, so no message quotes another variable."""

import codecs
import difflib
import io
import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from dotenv.parser import Binding, parse_stream

from summarizer import limits, units
from summarizer.errors import InputError
from summarizer.settings import BY_NAME, ROLES, VARIABLES, Preset, Variable, variables_of

_NAME = re.compile(r"\s*(?:export\s+)?'?(\w{1,60})")
_VALUE = re.compile(
    r"""(=[^\S\r\n]*)(?:(["']).*?\2|[^\r\n]*?)(?=[^\S\r\n]*(?:(?<=[\s"'])#[^\r\n]*)?[\r\n]*\Z)""",
    re.DOTALL,
)


class EnvFile(NamedTuple):
    preset: Preset
    found: int
    warnings: list[str]


class Patch(NamedTuple):
    content: bytes
    changes: list[str]
    warnings: list[str]


def read(data: bytes) -> EnvFile:
    """Raises one InputError that lists every value that PentAGI would refuse."""
    bindings = _bindings(_decode(data)[0])
    values: dict[str, int] = {}
    faults = []
    for name, index in _winning_lines(bindings).items():
        try:
            values[name] = _value(BY_NAME[name], bindings[index])
        except InputError as error:
            faults.append(f"line {_line(bindings[index])}, {name}: {error}")
    if faults:
        raise InputError("\n".join(faults + _warnings(bindings)))
    empty = (
        [] if values else ["the file sets none of the 14 variables, so all are at their defaults"]
    )
    return EnvFile(Preset.from_values(values), len(values), _warnings(bindings) or empty)


def write(preset: Preset, comments: Iterable[str] = ()) -> str:
    blocks = [[f"# {units.one_line(comment, 500)}" for comment in comments]]
    blocks += [[_assignment(each, preset) for each in variables_of(role)] for role in ROLES]
    return "\n".join("\n".join(block) + "\n" for block in blocks if block)


def patch(data: bytes, preset: Preset) -> Patch:
    """Change only the values that differ, and append the variables that are missing and needed."""
    text, encoding = _decode(data)
    bindings = _bindings(text)
    pieces = [binding.original.string for binding in bindings]
    winning = _winning_lines(bindings)
    added, changed = [], []
    for variable in VARIABLES:
        if variable.name in winning:
            index = winning[variable.name]
            pieces[index] = _rewritten(bindings[index], variable, preset)
            if pieces[index] != bindings[index].original.string:
                changed.append(_assignment(variable, preset))
        elif preset[variable] != variable.default:
            added.append(_assignment(variable, preset))
    newline = next((end for end in ("\r\n", "\n", "\r") if end in text), "\n")
    if added and pieces and not text.endswith(("\n", "\r")):
        pieces.append(newline)
    pieces += [line + newline for line in added]
    mark = "\ufeff" if text.startswith("\ufeff") else ""  # the parser drops it
    content = (mark + "".join(pieces)).encode(encoding, "surrogateescape")
    return Patch(content, changed + added, _warnings(bindings))


def _decode(data: bytes) -> tuple[str, str]:
    limits.ENV_FILE.check(len(data))
    # Plain "utf-16" would write a big-endian file back as little-endian.
    big_endian = data.startswith(codecs.BOM_UTF16_BE)
    encoding = "utf-16-be" if big_endian else json.detect_encoding(data)
    try:
        return data.decode(encoding, "surrogateescape"), encoding
    except UnicodeError:
        raise InputError("this is not a text file") from None


def _bindings(text: str) -> list[Binding]:
    return list(parse_stream(io.StringIO(text, newline="")))


def _name(binding: Binding) -> str:
    found = _NAME.match(binding.original.string)
    return found[1] if found else ""


def _winning_lines(bindings: list[Binding]) -> dict[str, int]:
    return {_name(each): index for index, each in enumerate(bindings) if _name(each) in BY_NAME}


def _line(binding: Binding) -> int:
    # A binding starts with the blank lines above it.
    text = binding.original.string
    return binding.original.line + len(re.findall("\r\n|\r|\n", text.removesuffix(text.lstrip())))


def _is_assignment(variable: Variable, binding: Binding) -> bool:
    return binding.key == variable.name and binding.value is not None


def _value(variable: Variable, binding: Binding) -> int:
    if not _is_assignment(variable, binding):
        example = f"{variable.name}={variable.spell(variable.default)}"
        raise InputError(f"the line cannot be read. Write it like {example}.")
    return variable.parse(binding.value or "")


def _warnings(bindings: list[Binding]) -> list[str]:
    return [warning for binding in bindings if (warning := _warning(binding))]


def _warning(binding: Binding) -> str | None:
    name = _name(binding)
    if name in BY_NAME:
        return None
    if binding.error and "SUMMARIZER_" in binding.original.string:
        return f"line {_line(binding)} cannot be read, and hides a summarizer variable"
    cutoff = 0.6 if "SUMMARI" in name.upper() else 0.8
    close = difflib.get_close_matches(name.upper(), BY_NAME, n=1, cutoff=cutoff)
    if not close:
        return None
    return f"line {_line(binding)}: PentAGI ignores {name}. Did you mean {close[0]}?"


def _assignment(variable: Variable, preset: Preset) -> str:
    return f"{variable.name}={variable.spell(preset[variable])}"


def _rewritten(binding: Binding, variable: Variable, preset: Preset) -> str:
    text = binding.original.string
    try:
        if _value(variable, binding) == preset[variable]:
            return text
    except InputError:
        if len(text.strip().splitlines()) > 1:
            place = f"line {_line(binding)}, {variable.name}"
            raise InputError(f"{place}: a quote is left open. Close it.") from None
        if not _is_assignment(variable, binding):
            return text.replace(text.strip(), _assignment(variable, preset))

    def with_new_value(old: re.Match[str]) -> str:
        quote = old[2] or ""
        gap = " " if not quote and text[old.end() :].startswith("#") else ""
        return f"{old[1]}{quote}{variable.spell(preset[variable])}{quote}{gap}"

    return _VALUE.sub(with_new_value, text, count=1)
