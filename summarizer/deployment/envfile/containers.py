"""Reads a container's variables from a Compose file, Kubernetes manifests or `docker inspect`."""

import re
from collections.abc import Iterator

from summarizer import units
from summarizer.deployment import yaml_tree
from summarizer.deployment.envfile import kubernetes, provider
from summarizer.deployment.envfile.kubernetes import Environment
from summarizer.deployment.envfile.syntax import Value
from summarizer.deployment.yaml_tree import Node
from summarizer.errors import InputError
from summarizer.pentagi.settings import BY_NAME

_COMPOSE_FILE = re.compile(r"""^\ufeff?["']?services["']?[ \t]*:""", re.MULTILINE)
_MANIFEST = re.compile(r"""^\ufeff?[ {-]*["']?(?:apiVersion|kind)["']?[ \t]*:""", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^\ufeff?(?:export )?\w+=", re.MULTILINE)
_JSON = re.compile(r"""\ufeff?\s*(?:\[\s*)?(?:\{\s*"|\[\s*")""")
_GIVE_INSTEAD = "Give PentAGI's .env, or what `docker inspect pentagi` prints."
_GIVE_OF_POD = "Give what `kubectl exec POD -- printenv` prints."


def describes_container(text: str) -> bool:
    # A .env may hold a manifest in a quoted value.
    is_manifest = _MANIFEST.search(text) and not _ASSIGNMENT.search(text)
    return bool(is_manifest or _COMPOSE_FILE.search(text) or _JSON.match(text))


def read(text: str) -> tuple[dict[str, Value], list[str]]:
    """Return the variables of the one container that has summarizer settings, and any warnings."""
    documents = [
        *yaml_tree.documents(text.removeprefix("\ufeff").encode(errors="replace").decode())
    ]
    if objects := kubernetes.objects(documents):
        return _settled(kubernetes.environments(objects), "a Kubernetes manifest", _GIVE_OF_POD)
    unseen = ["a .env", "another Compose file"] if _COMPOSE_FILE.search(text) else []
    # `docker inspect --format` can print the list alone.
    listed = [node for root in documents for node in root.under("environment", "Env")] or documents
    found = [Environment(dict(_variables(node)), unseen) for node in listed]
    return _settled(found, "no .env", _GIVE_INSTEAD)


def _settled(found: list[Environment], kind: str, mend: str) -> tuple[dict[str, Value], list[str]]:
    with_settings = [environment for environment in found if environment.values.keys() & BY_NAME]
    if missing := [name for environment in with_settings or found for name in environment.missing]:
        raise InputError(
            f"variables come from {units.listed([*dict.fromkeys(missing)])}, which this file "
            f"lacks. Add that to it, or {mend[0].lower()}{mend[1:]}"
        )
    if not with_settings:
        unseen = " or ".join(
            [*dict.fromkeys(name for environment in found for name in environment.unseen)][:3]
        )
        doubt = f", though {unseen} may" if unseen else ""
        raise InputError(
            f"this is {kind}, and it sets none of the summarizer's variables{doubt}. {mend}"
        )
    settings = [{n: e.values[n].text for n in e.values.keys() & BY_NAME} for e in with_settings]
    if any(other != settings[0] for other in settings):
        raise InputError(f"several containers in it have different settings. {mend}")
    values, sources, _ = with_settings[0]
    warnings = []
    for name, value in values.items():
        if value.fault and name in BY_NAME:
            raise InputError(f"line {value.line}, {name}: {value.fault}. {mend}")
        if value.fault and name in provider.VARIABLES:
            warnings.append(f"line {value.line}, {name} is left out: {value.fault}")
    if sources and BY_NAME.keys() - values:
        warnings.append(
            "variables that this file leaves out are taken to be at their defaults, "
            f"though {' or '.join(sources[:3])} may set them"
        )
    return {name: value for name, value in values.items() if not value.fault}, warnings


def _variables(environment: Node) -> Iterator[tuple[str, Value]]:
    """Yield a container's variables, of which a later one wins over an earlier.

    A name with no value takes it from outside the file, as a reference does.
    """

    def value_of(line: int, text: str, is_bare: bool) -> Value:
        elsewhere = "the Compose file takes its value from elsewhere"
        return Value(text, line, fault=elsewhere if is_bare or "$" in text else "")

    for item in (node for node in environment.items if node.kind == "scalar"):
        name, sign, text = item.text.partition("=")
        yield name, value_of(item.line, text, not sign)
    for name, value in environment.entries().items():
        yield name, value_of(value.line, value.text_at(), value.is_null)
