"""Works out the variables that Kubernetes gives a container. Of a Secret, only names are read."""

import re
from typing import NamedTuple

from summarizer import limits, units
from summarizer.deployment.envfile.syntax import Value
from summarizer.deployment.yaml_tree import Node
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


def objects(nodes: list[Node]) -> list[Node]:
    """List the Kubernetes objects among the nodes, also those inside a list."""
    inner = [item for node in nodes for item in node.items or _items(node, "items")]
    return [node for node in nodes if node.at("kind")] + (objects(inner) if inner else [])


def environments(found: list[Node]) -> list[Environment]:
    """List each container's variables.

    With no workload, each ConfigMap and Secret counts as one.
    """
    stores = [_store(node) for node in found if node.text_at("kind") in ("ConfigMap", "Secret")]
    containers = [
        (container, workload.text_at("metadata", "namespace"))
        for workload in found
        for listed in workload.under("containers")
        for container in listed.items
    ]
    _MOST_SOURCES.check(sum(1 + len(_items(container, "envFrom")) for container, _ in containers))
    if not containers:
        return [Environment(store.values) for store in stores]
    return [
        _environment(container, [s for s in stores if not space or s.namespace in ("", space)])
        for container, space in containers
    ]


def _items(node: Node, key: str) -> list[Node]:
    return found.items if (found := node.at(key)) else []


def _store(node: Node) -> _Store:
    kind = node.text_at("kind")
    values = {
        name: Value("", its.line, fault=_IN_A_SECRET)
        if kind == "Secret"
        else Value(its.text_at(), its.line)
        for held in filter(None, map(node.at, ("data", "stringData")))
        for name, its in held.entries().items()
    }
    name, namespace = (node.text_at("metadata", key) for key in ("name", "namespace"))
    return _Store(kind, name, namespace, values)


def _environment(container: Node, stores: list[_Store]) -> Environment:
    """Collect a container's variables. A later source wins, and `env` wins over `envFrom`."""
    found = Environment({}, [], [])
    for source in _items(container, "envFrom"):
        secret = source.at("secretRef")
        kind = "Secret" if secret else "ConfigMap"
        named = secret or source.at("configMapRef") or source
        if (values := _held(stores, kind, named)) is None:
            is_needed = not secret and named.text_at("optional").lower() != "true"
            (found.missing if is_needed else found.unseen).append(_label(kind, named))
        prefix = source.text_at("prefix")
        found.values.update({prefix + name: value for name, value in (values or {}).items()})
    for variable in _items(container, "env"):
        if source_of := variable.at("valueFrom"):
            value = _value_from(source_of, stores)
        else:
            value = _expanded(Value(variable.text_at("value"), variable.line), found.values)
        if value:
            found.values[variable.text_at("name")] = value
    return found


def _held(stores: list[_Store], kind: str, named: Node) -> dict[str, Value] | None:
    wanted = (kind, named.text_at("name"))
    held = [store for store in stores if (store.kind, store.name) == wanted]
    if len({store.namespace for store in held} - {""}) > 1:
        raise InputError(f"{_label(kind, named)} is in several namespaces. Give only one.")
    return held[-1].values if held else None


def _label(kind: str, named: Node) -> str:
    return f"the {kind} “{units.one_line(named.text_at('name'), 63)}”"


def _value_from(source: Node, stores: list[_Store]) -> Value | None:
    """Resolve a `valueFrom`. Return None for a missing optional key, which changes nothing."""
    named = source.at("configMapKeyRef")
    if source.at("secretKeyRef"):
        fault = _IN_A_SECRET
    elif not named:
        fault = "its value is filled in when the pod starts"
    elif (values := _held(stores, "ConfigMap", named)) is None:
        fault = f"its value lies in {_label('ConfigMap', named)}, which is not in this file"
    elif (key := named.text_at("key")) in values or named.text_at("optional").lower() == "true":
        return values.get(key)
    else:
        fault = f"{_label('ConfigMap', named)} lacks its key, so the pod would not start"
    return Value("", source.line, fault=fault)


def _expanded(value: Value, earlier: dict[str, Value]) -> Value:
    names = _REFERENCE.findall(value.text)
    if not all(name in earlier for name in names):
        return Value("", value.line, fault="it refers to a variable that nothing above sets")
    text = _REFERENCE.sub(lambda found: earlier[found[1]].text[:_LONGEST_VALUE], value.text)
    fault = next(filter(None, (earlier[name].fault for name in names)), "")
    return Value(text, value.line, expanded=bool(names), fault=fault)
