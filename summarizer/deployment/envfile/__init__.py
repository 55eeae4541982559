"""Read, write and patch .env files. They hold API keys, so no message quotes another variable."""

import codecs
import difflib
import json
import re
from collections.abc import Iterable, Mapping
from itertools import starmap
from typing import NamedTuple

from summarizer import limits, units
from summarizer.deployment import run_on
from summarizer.deployment.envfile import containers, provider, syntax
from summarizer.deployment.envfile.syntax import Statement, Value
from summarizer.deployment.yaml_tree import LINE_END
from summarizer.errors import InputError, located
from summarizer.pentagi.settings import BY_NAME, ROLES, VARIABLES, Preset, Variable, variables_of

_ANY_VARIABLE = re.compile(rf"\b(?:{'|'.join(BY_NAME)})\b")
_SWALLOWED = re.compile(f"({'|'.join([*BY_NAME, *provider.VARIABLES])})=")
_MOST_WARNINGS = 20
_NO_MORE: Mapping[str, str] = {}


class EnvFile(NamedTuple):
    preset: Preset
    found: int
    warnings: list[str]
    model: str = ""
    server: str | None = None
    config_path: str = ""
    reasoning: bool | None = None
    prefix: str = ""
    names_providers: bool = False  # so with no server, it says that there is none
    server_url: str = ""


class Patch(NamedTuple):
    content: bytes
    changes: list[str]
    warnings: list[str]


def read(data: bytes) -> EnvFile:
    """Read a .env, a Compose file, Kubernetes manifests or `docker inspect` output.

    Raises one InputError that lists every value that PentAGI would refuse.
    """
    text, encoding = _decode(data)
    if containers.describes_container(text):
        values, warnings = containers.read(text)
        warnings += filter(None, (_near_miss(name, value.line) for name, value in values.items()))
    else:
        assignments, warnings = _assignments(text, encoding)
        values = syntax.values(assignments)
        warnings += filter(None, starmap(_reference_warning, values.items()))
        del warnings[_MOST_WARNINGS:]
    settings = _settings(values, warnings)
    if not settings and not warnings:
        warnings.append("the file sets none of the summarizer's variables, so all are defaults")
    setups = provider.setups(values)
    if len(setups) > 1:
        warnings.append("the file sets up both a custom endpoint and Ollama. The first is taken.")
    if provider.has_fallback(values):
        warnings.append(provider.FALLBACK_NOTICE)
    preset = Preset.from_values(settings)
    found = EnvFile(preset, len(settings), warnings, names_providers=provider.names_any(values))
    return found._replace(**setups[0]._asdict()) if setups else found


def describes_container(data: bytes) -> bool:
    return containers.describes_container(_decode(data)[0])


def write(preset: Preset, comments: Iterable[str] = (), more: Mapping[str, str] = _NO_MORE) -> str:
    blocks = [[f"# {units.one_line(comment, 500)}" for comment in comments]]
    blocks += [[_assignment(variable, preset) for variable in variables_of(role)] for role in ROLES]
    blocks.append([f"{name}={value}" for name, value in more.items()])
    return "\n".join("\n".join(block) + "\n" for block in blocks if block)


def patch(data: bytes, preset: Preset, more: Mapping[str, str] = _NO_MORE) -> Patch:
    """Change only the values that differ, and append the variables that are missing and needed."""
    text, encoding = _decode(data)
    if containers.describes_container(text):
        raise InputError(
            "only a .env can be patched, and this is a Compose file, a manifest or JSON"
        )
    assignments, warnings = _assignments(text, encoding)
    named = {statement.name for statement in assignments}
    changed = []
    # One at a time, from the top, since a later value may refer to an earlier one.
    while wrong := _first_to_change(text, preset):
        text = _rewritten(text, wrong, preset)
        changed.append(_assignment(BY_NAME[wrong.name], preset))
    added = [
        _assignment(variable, preset)
        for variable in VARIABLES
        if variable.name not in named and preset[variable] != variable.default
    ]
    for name, value in more.items():
        last = {
            statement.name: statement for statement in syntax.statements(text) if statement.sign
        }.get(name)
        if last is None:
            added.append(f"{name}={value}")
        elif last.spelling.strip("\"'") != value:
            text = text[: last.start] + value + text[last.start + len(last.spelling) :]
            changed.append(f"{name}={value}")
    newline = next((end for end in ("\r\n", "\n", "\r") if end in text), "\n")
    if added and text.removeprefix("\ufeff") and not text.endswith(("\n", "\r")):
        text += newline
    text += "".join(line + newline for line in added)
    return Patch(text.encode(encoding, "surrogateescape"), changed + added, warnings)


def _decode(data: bytes) -> tuple[str, str]:
    limits.ENV_FILE.check(len(data))
    # Plain "utf-16" would write a big-endian file back as little-endian.
    big_endian = data.startswith(codecs.BOM_UTF16_BE)
    encoding = "utf-16-be" if big_endian else json.detect_encoding(data)
    try:
        text = data.decode(encoding, "surrogateescape")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError("this is not a text file, so it is no .env")
    return text, encoding


def _assignments(text: str, encoding: str) -> tuple[list[Statement], list[str]]:
    """Return a .env's assignments and warnings. Refuse a file that is none, or hides a setting."""
    statements = list(syntax.statements(text))
    _check_nothing_is_hidden(statements)
    # Prose and YAML have colons too, but not after names in capitals.
    likely = [
        statement
        for statement in statements
        if statement.sign == "=" or (statement.sign and statement.name.isupper())
    ]
    if 2 * len(likely) < len(statements) and not any(
        statement.name in BY_NAME for statement in likely
    ):
        raise InputError("this is no .env, whose lines are like NAME=value")
    warnings = []
    if not encoding.startswith("utf-8"):
        warnings.append(f"Compose refuses a .env in {encoding[:6].upper()}. Save it as UTF-8.")
    if "\r" in text and "\n" not in text:
        warnings.append("Compose does not take CR alone as a line's end. Save the file with LF.")
    for warning in filter(None, map(_warning, statements)):
        warnings.append(warning)
        if len(warnings) == _MOST_WARNINGS:
            break
    return [statement for statement in statements if statement.sign], warnings


def _check_nothing_is_hidden(statements: list[Statement]) -> None:
    for before, statement in zip([None, *statements], statements, strict=False):
        if statement.name in BY_NAME and LINE_END.search(statement.spelling):
            raise InputError(
                f"line {statement.line}, {statement.name}: a quote is left open. Close it."
            )
        if statement.name in BY_NAME:
            with located(f"line {statement.line}, {statement.name}"):
                run_on.check(re.split(r"(?:^|\t)#", statement.spelling)[0])
        if statement.name:
            continue
        if named := _ANY_VARIABLE.search(statement.text):
            variable = BY_NAME[named[0]]
            raise InputError(
                f"line {statement.line}, {variable.name}: the line cannot be read. "
                f"Write it like {variable.name}={variable.spell(variable.default)}."
            )
        if before and before.quote and _ANY_VARIABLE.search(before.spelling):
            raise InputError(
                f"line {before.line}: a quote is left open, and hides a summarizer variable. "
                "Close it."
            )


def _settings(values: dict[str, Value], warnings: list[str]) -> dict[str, int]:
    settings, faults = {}, []
    for name, value in values.items():
        if name in BY_NAME:
            try:
                settings[name] = _parsed(value, BY_NAME[name])
            except InputError as error:
                faults.append(f"line {value.line}, {name}: {error}")
    if faults:
        raise InputError("\n".join(faults + warnings))
    return settings


def _parsed(value: Value, variable: Variable) -> int:
    if value.fault:
        raise InputError(value.fault)
    if re.search(r"(?:^|\t)#", value.text):
        raise InputError(
            "Compose takes the comment for part of the value, so PentAGI would not start. "
            "Move it to a line of its own."
        )
    try:
        return variable.parse(value.text)
    except InputError:
        if value.expanded:
            raise InputError("PentAGI would not start with what it expands to.") from None
        raise


def _first_to_change(text: str, preset: Preset) -> Statement | None:
    assignments = [statement for statement in syntax.statements(text) if statement.sign]
    values = syntax.values(assignments)
    winning = {statement.name: statement for statement in assignments if statement.name in BY_NAME}
    wrong = [winning[name] for name in winning if not _holds(values[name], BY_NAME[name], preset)]
    return min(wrong, key=lambda statement: statement.start, default=None)


def _holds(value: Value, variable: Variable, preset: Preset) -> bool:
    try:
        return not value.unset and _parsed(value, variable) == preset[variable]
    except InputError:
        return False


def _warning(statement: Statement) -> str | None:
    line, name = statement.line, statement.name
    if not name:
        return f"line {line} is not like NAME=value, so Compose may refuse the file"
    if name in BY_NAME:
        return None if statement.sign else f"line {line}: {name} has no =, so it sets nothing"
    if not statement.quote and (named := _SWALLOWED.search(statement.spelling)):
        return f"line {line}: {named[1]} is inside another variable's value, so it sets nothing"
    return _near_miss(name, line)


def _reference_warning(name: str, value: Value) -> str | None:
    if name in BY_NAME and value.unset:
        unset = syntax.shown_name(value.unset)
        return f"line {value.line}, {name}: no line above sets {unset}, so it is left blank"
    if name not in BY_NAME and value.fault:
        return (
            f"line {value.line} has a ${{ that cannot be expanded, so Compose may refuse the file"
        )
    return None


def _near_miss(name: str, line: int) -> str | None:
    if name in BY_NAME or not re.fullmatch(r"[\w.-]{1,60}", name):
        return None
    cutoff = 0.6 if "SUMMARI" in name.upper() else 0.8
    close = difflib.get_close_matches(name.upper(), BY_NAME, n=1, cutoff=cutoff)
    if not close:
        return None
    return f"line {line}: PentAGI ignores {syntax.shown_name(name)}. Did you mean {close[0]}?"


def _assignment(variable: Variable, preset: Preset) -> str:
    return f"{variable.name}={variable.spell(preset[variable])}"


def _rewritten(text: str, statement: Statement, preset: Preset) -> str:
    variable, quote = BY_NAME[statement.name], statement.quote
    # What was meant as a comment stays, behind the space that makes it one.
    meant = None if quote else re.search(r"(?:^|\t)(#.*)", statement.spelling)
    comment = f" {meant[1]}" if meant else ""
    spelling = f"{quote}{variable.spell(preset[variable])}{quote}{comment}"
    return text[: statement.start] + spelling + text[statement.start + len(statement.spelling) :]
