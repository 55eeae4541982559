"""The variables that Kubernetes gives a container. Of a Secret, only the names are read."""

import re
from typing import NamedTuple

from ruamel.yaml.nodes import Node

from summarizer import limits, units
from summarizer.deployment.envfile.nodes import at, entries, items, line_of, reached, text_of, under
from summarizer.deployment.envfile.syntax import Value
from summarizer.errors import InputError

_REFERENCE = re.compile(r"\$\(([\w.-]+)\)")
_LONGEST_VALUE = 1000  # references can double a value at each line
_MOST_SOURCES = limits.Limit("the number of containers and their envFrom entries", 500, "")
_IN_A_SECRET = "its value lies in a Secret, which is never read"


class Environment(NamedTuple):
    values: dict[str, Value]  # one that cannot be known has a fault
    unseen: list[str] = []  # what else may set variables
    missing: list[str] = []  # the ConfigMaps that it needs, and that the file lacks


class _Store(NamedTuple):
    kind: str
    name: str
    namespace: str
    values: dict[str, Value]


def objects(documents: list[Node]) -> list[Node]:
    listed = reached(documents, lambda node: items(node) or items(at(node, "items")))
    return [each for each in listed if not items(each) and at(each, "kind")]


def environments(found: list[Node]) -> list[Environment]:
    """Each container's. In a file with no workload, each ConfigMap and Secret stands for one."""
    stores = [_store(each) for each in found if _text(each, "kind") in ("ConfigMap", "Secret")]
    containers = [
        (container, _text(each, "metadata", "namespace"))
        for each in found
        for listed in under([each], "containers")
        for container in items(listed)
    ]
    _MOST_SOURCES.check(sum(1 + len(items(at(each, "envFrom"))) for each, _ in containers))
    if not containers:
        return [Environment(each.values) for each in stores]
    return [
        _environment(container, [s for s in stores if not space or s.namespace in ("", space)])
        for container, space in containers
    ]


def _text(node: Node | None, *path: str) -> str:
    return text_of(at(node, *path))


def _store(node: Node) -> _Store:
    kind = _text(node, "kind")
    values = {
        key.value: Value("", line_of(key), fault=_IN_A_SECRET)
        if kind == "Secret"
        else Value(text_of(value), line_of(key))
        for key, value in entries(at(node, "data")) + entries(at(node, "stringData"))
    }
    name, namespace = (_text(node, "metadata", each) for each in ("name", "namespace"))
    return _Store(kind, name, namespace, values)


def _environment(container: Node, stores: list[_Store]) -> Environment:
    """A later source wins over an earlier one, and `env` over all of `envFrom`."""
    found = Environment({}, [], [])
    for source in items(at(container, "envFrom")):
        secret = at(source, "secretRef")
        kind, named = ("Secret", secret) if secret else ("ConfigMap", at(source, "configMapRef"))
        if (values := _held(stores, kind, named)) is None:
            is_needed = not secret and _text(named, "optional").lower() != "true"
            (found.missing if is_needed else found.unseen).append(_label(kind, named))
        prefix = _text(source, "prefix")
        found.values.update({prefix + name: value for name, value in (values or {}).items()})
    for variable in items(at(container, "env")):
        if source_of := at(variable, "valueFrom"):
            value = _value_from(source_of, stores)
        else:
            value = _expanded(Value(_text(variable, "value"), line_of(variable)), found.values)
        if value:
            found.values[_text(variable, "name")] = value
    return found


def _held(stores: list[_Store], kind: str, named: Node | None) -> dict[str, Value] | None:
    wanted = (kind, _text(named, "name"))
    held = [each for each in stores if (each.kind, each.name) == wanted]
    if len({each.namespace for each in held} - {""}) > 1:
        raise InputError(f"{_label(kind, named)} is in several namespaces. Give only one.")
    return held[-1].values if held else None


def _label(kind: str, named: Node | None) -> str:
    return f"the {kind} “{units.one_line(_text(named, 'name'), 63)}”"


def _value_from(source: Node, stores: list[_Store]) -> Value | None:
    """None for an optional key that its ConfigMap lacks: the variable stays as it was."""
    named = at(source, "configMapKeyRef")
    if at(source, "secretKeyRef"):
        fault = _IN_A_SECRET
    elif not named:
        fault = "its value is filled in when the pod starts"
    elif (values := _held(stores, "ConfigMap", named)) is None:
        fault = f"its value lies in {_label('ConfigMap', named)}, which is not in this file"
    elif (key := _text(named, "key")) in values or _text(named, "optional").lower() == "true":
        return values.get(key)
    else:
        fault = f"{_label('ConfigMap', named)} lacks its key, so the pod would not start"
    return Value("", line_of(source), fault=fault)


def _expanded(value: Value, earlier: dict[str, Value]) -> Value:
    names = _REFERENCE.findall(value.text)
    if not all(name in earlier for name in names):
        return Value("", value.line, fault="it refers to a variable that nothing above sets")
    text = _REFERENCE.sub(lambda found: earlier[found[1]].text[:_LONGEST_VALUE], value.text)
    fault = next(filter(None, (earlier[name].fault for name in names)), "")
    return Value(text, value.line, expanded=bool(names), fault=fault)
