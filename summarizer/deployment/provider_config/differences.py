"""What one configuration changes against another, found by reading both."""

from collections import defaultdict
from typing import NamedTuple

from summarizer.deployment.provider_config.reading import keys_in_effect
from summarizer.deployment.yaml_tree import Source, inline, parse
from summarizer.pentagi.catalogue import SLOTS


class Change(NamedTuple):
    key: str
    before: str  # blank where it was not stated
    after: str
    slots: list[str]

    def __str__(self) -> str:
        whose = "every slot" if len(self.slots) == len(SLOTS) else ", ".join(self.slots)
        was = f" (was {self.before})" if self.before else ""
        return f"{self.key}: {self.after}{was} for {whose}"


def changes(before: bytes | None, after: bytes) -> list[Change]:
    """List what the new file changes, or all that it states.

    Slots that change alike share a line.
    """
    old, new = _stated(before) if before else {}, _stated(after)
    alike = defaultdict(list)
    for (slot, key), value in new.items():
        if value != old.get((slot, key)):
            alike[key, old.get((slot, key), ""), value].append(slot)
    return [Change(*values, slots) for values, slots in sorted(alike.items())]


def _stated(data: bytes) -> dict[tuple[str, str], str]:
    root = parse(Source.of(data).text)
    return {
        (slot, key): inline(node)
        for slot in SLOTS
        for key, node in keys_in_effect(root, slot).items()
        if not node.is_null
    }
