"""The words for where a deployment's value came from. Pages and JSON show them."""

from typing import NamedTuple

# A value is that of a base,
AS_IT_RAN = "as it ran"
INSTALLATION = "your installation"
DEFAULT = "PentAGI's default"
# or that of a change. A preset's changes go by its name.
TYPED = "typed"
FILE = "your file"
SERVER = "your server"


class Sources(NamedTuple):
    """The source of each of one slot's values, or None where the value is not known."""

    model: str | None = None
    window: str | None = None
    server: str | None = None
    max_tokens: str = DEFAULT
