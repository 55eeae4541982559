"""A container's variables, from a Compose file or from what `docker inspect` prints."""

import re
from collections.abc import Callable, Iterator

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from summarizer.envfile.syntax import Value
from summarizer.errors import InputError
from summarizer.settings import BY_NAME

_COMPOSE_FILE = re.compile(r"""^\ufeff?["']?services["']?[ \t]*:""", re.MULTILINE)
_JSON = re.compile(r"""\ufeff?\s*(?:\[\s*)?(?:\{\s*"|\[\s*")""")
_GIVE_INSTEAD = "Give PentAGI's .env, or what `docker inspect pentagi` prints."


def is_compose_file(text: str) -> bool:
    return _COMPOSE_FILE.search(text) is not None


def describes_container(text: str) -> bool:
    return is_compose_file(text) or _JSON.match(text) is not None


def values(text: str) -> dict[str, Value]:
    """The variables of the one container that has summarizer settings."""
    root = _document(text)
    found = [dict(_variables(each)) for each in _environments(root)]
    found = [each for each in found if each.keys() & BY_NAME]
    if not found:
        raise InputError(f"this is no .env, and it sets none of the 14 variables. {_GIVE_INSTEAD}")
    settings = [{name: each[name].text for name in each.keys() & BY_NAME} for each in found]
    if any(each != settings[0] for each in settings):
        raise InputError(f"several containers in it have different settings. {_GIVE_INSTEAD}")
    for name, value in found[0].items():
        if value.expanded and name in BY_NAME:
            raise InputError(
                f"line {value.line}, {name}: the Compose file takes its value from elsewhere. "
                + _GIVE_INSTEAD
            )
    return {name: value for name, value in found[0].items() if not value.expanded}


def _document(text: str) -> Node:
    """JSON is YAML too. Nodes know their lines, and leave aliases unexpanded."""
    try:
        root: Node = YAML(typ="safe", pure=True).compose(text.encode(errors="replace").decode())
    except (YAMLError, RecursionError, ValueError, AssertionError) as error:
        # The library's message quotes the file.
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}: " if mark else ""
        raise InputError(f"{place}this is no .env, nor valid YAML or JSON") from None
    return root


def _reached(root: Node, children: Callable[[Node], list[Node]]) -> Iterator[Node]:
    """Each node once, however many aliases name it."""
    seen, waiting = set(), [root]
    while waiting:
        node = waiting.pop()
        if id(node) not in seen:
            seen.add(id(node))
            yield node
            waiting += reversed(children(node))


def _entries(node: Node) -> list[tuple[Node, Node]]:
    entries = node.value if isinstance(node, MappingNode) else []
    return [(key, value) for key, value in entries if isinstance(key, ScalarNode)]


def _items(node: Node) -> list[Node]:
    return node.value if isinstance(node, SequenceNode) else []


def _environments(root: Node) -> list[Node]:
    nodes = _reached(root, lambda node: _items(node) + [value for _, value in _entries(node)])
    named = {
        id(value): value
        for node in nodes
        for key, value in _entries(node)
        if key.value in ("environment", "Env")
    }
    # `docker inspect --format` can print the list alone.
    return [*named.values()] or [root]


def _variables(environment: Node) -> Iterator[tuple[str, Value]]:
    """Those that win come last. A name with no value takes it from outside, as a reference does."""

    def merged(node: Node) -> list[Node]:
        return _items(node) + [value for key, value in _entries(node) if key.value == "<<"]

    for item in _items(environment):
        if isinstance(item, ScalarNode):
            name, sign, text = item.value.partition("=")
            yield name, Value(text, item.start_mark.line + 1, not sign or "$" in text)
    for mapping in reversed([*_reached(environment, merged)]):
        for key, value in _entries(mapping):
            if key.value != "<<":
                text = value.value if isinstance(value, ScalarNode) else "…"
                outside = str(value.tag).endswith(":null") or "$" in text
                yield key.value, Value(text, key.start_mark.line + 1, outside)
