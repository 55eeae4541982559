"""YAML and JSON as nodes, which know their lines and leave aliases unexpanded."""

from collections.abc import Callable, Iterator

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from summarizer.errors import InputError


def documents(text: str) -> list[Node]:
    try:
        return [*YAML(typ="safe", pure=True).compose_all(text.encode(errors="replace").decode())]
    except (YAMLError, RecursionError, ValueError, AssertionError) as error:
        # The library's message quotes the file.
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}: " if mark else ""
        raise InputError(f"{place}this is no .env, nor valid YAML or JSON") from None


def reached(roots: list[Node], children: Callable[[Node], list[Node]]) -> Iterator[Node]:
    """Each node once, however many aliases name it."""
    seen, waiting = set(), roots[::-1]
    while waiting:
        node = waiting.pop()
        if id(node) not in seen:
            seen.add(id(node))
            yield node
            waiting += reversed(children(node))


def under(roots: list[Node], *keys: str) -> list[Node]:
    """What any of those keys holds, at any depth."""
    every = reached(roots, lambda node: items(node) + [value for _, value in _own(node)])
    found = (value for node in every for key, value in _own(node) if key.value in keys)
    return [*{id(value): value for value in found}.values()]


def items(node: Node | None) -> list[Node]:
    return node.value if isinstance(node, SequenceNode) else []


def entries(node: Node | None) -> list[tuple[Node, Node]]:
    """With those that `<<` merges in. Those that win come last."""

    def merged(node: Node) -> list[Node]:
        return items(node) + [value for key, value in _own(node) if key.value == "<<"]

    mappings = reversed([*reached([node] if node else [], merged)])
    return [(key, value) for each in mappings for key, value in _own(each) if key.value != "<<"]


def at(node: Node | None, *path: str) -> Node | None:
    for name in path:
        node = {key.value: value for key, value in entries(node)}.get(name)
    return node


def is_null(node: Node | None) -> bool:
    return node is None or str(node.tag).endswith(":null")


def text_of(node: Node | None) -> str:
    return "" if is_null(node) else node.value if isinstance(node, ScalarNode) else "…"


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _own(node: Node) -> list[tuple[Node, Node]]:
    pairs = node.value if isinstance(node, MappingNode) else []
    return [(key, value) for key, value in pairs if isinstance(key, ScalarNode)]
