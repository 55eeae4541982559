"""What Chaintune has to know of a kind of server, and what such a server tells of a model."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from dashboard.connectors.model_servers.api import Api
from summarizer.chains.messages import Json
from summarizer.pentagi.catalogue import Prices

MOST_LOOKUPS = 100  # of models that each take a request of their own
NOT_LOADED = "It is not loaded, so the window being served is unknown."


class ListedModel(NamedTuple):
    name: str
    window: int | None  # that is served now
    guard_window: int | None = None  # that PentAGI reads in the same list
    trained_length: int | None = None
    parallel_slots: int | None = None  # set where several requests may share the window
    prices: Prices | None = None
    aliases: tuple[str, ...] = ()
    is_forwarded: bool = False  # its requests go on to someone else's server
    note: str = ""


class Identity(NamedTuple):
    server: str | None  # a key of `servers.SERVERS`, or None if what answers is only a router
    version: str = ""


class Kind(NamedTuple):
    name: str
    # Returns None if the server is not of this kind.
    identify: Callable[[Api], Identity | None]
    list_models: Callable[[Api], Iterable[ListedModel]]
    # Returns the tokens that the server would bill for a chat request's prompt.
    count_prompt: Callable[[Api, Json], int] | None = None
