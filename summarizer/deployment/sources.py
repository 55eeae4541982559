"""Where a value comes from. The first of these that has it wins."""

from typing import NamedTuple

TYPED = "typed"
FILE = "your file"  # or the name of a preset
AS_IT_RAN = "as it ran"
INSTALLATION = "your installation"
DEFAULT = "PentAGI's default"


class Origin(NamedTuple):
    """Of the values that a scenario was given."""

    label: str = TYPED
    typed: frozenset[str] = frozenset()  # the names of those that were typed over it

    def of(self, *names: str) -> str:
        return self.label if self.typed.isdisjoint(names) else TYPED


class Sources(NamedTuple):
    """Of one slot's values. None where nothing has the value."""

    model: str | None = None
    window: str | None = None
    server: str | None = None
    max_tokens: str = DEFAULT
