"""Requests to a model server, and the reading of its answers, which may have any shape."""

from collections.abc import Callable
from typing import Any

from propcache.api import cached_property

from summarizer import limits, units
from summarizer.condensing.answers import complaint_in
from summarizer.condensing.http import Endpoint, Reply, UnreachableError, checked_url
from summarizer.errors import InputError

_SECONDS = 5


class DeclinedError(InputError):
    """The server answered a request with an error."""


class Api:
    """One server. Its address may be given with or without the /v1 of OpenAI's routes.

    `while_waiting` is called a few times a second during a request, and may raise to give it up.
    """

    def __init__(
        self, url: str, api_key: str = "", while_waiting: Callable[[], None] = lambda: None
    ) -> None:
        self.root = checked_url(url).removesuffix("/v1")
        self._endpoint = Endpoint(self.root, api_key, _SECONDS)
        self._while_waiting = while_waiting

    def ask(self, path: str, payload: Any = None, seconds: float = _SECONDS) -> Reply:
        """Send a GET, or a POST if there is a payload."""
        self._endpoint.timeout = seconds
        try:
            return self._endpoint.ask(path, payload, self._while_waiting)
        except UnreachableError as error:
            raise InputError(str(error)) from None

    def peek(self, path: str, payload: Any = None) -> Any:
        """Return the answer of a route that the server may lack, or else None."""
        reply = self.ask(path, payload)
        return reply.body if reply.status == 200 else None

    def get(self, path: str, payload: Any = None, seconds: float = _SECONDS) -> Any:
        """Return the answer of a route that has to work."""
        reply = self.ask(path, payload, seconds)
        _check_key(reply)
        if complaint := complaint_in(reply):
            said = f": {self.quote(complaint.said)}" if complaint.said else ""
            raise DeclinedError(f"{self.root}{path} answered {complaint.status}{said}.")
        return reply.body

    def quote(self, said: str) -> str:
        """Shorten the server's words for a message, and leave out the API key."""
        return self._endpoint.quote(said)

    @cached_property
    def listed(self) -> list[Any]:
        """The entries of its OpenAI-compatible list of models."""
        # A few gateways have those routes under another path, which is then in the address.
        for path in ("/v1/models", "/models"):
            reply = self.ask(path)
            _check_key(reply)
            if reply.status == 200 and isinstance(reply.body, dict) and "data" in reply.body:
                return entries_at(reply.body, "data")
        raise InputError(
            f"{self.root}/v1/models answered with no list of models. Check the address."
        )

    def lists_owner(self, owner: str) -> bool:
        """Tell whether the list names this owner. Several servers put their own name there."""
        return any(value_at(entry, "owned_by") == owner for entry in self.listed)


def _check_key(reply: Reply) -> None:
    if reply.status in (401, 403):
        raise InputError(f"The server answered {reply.status}. Check the API key.")


def value_at(value: Any, *keys: str) -> Any:
    """Follow the keys into nested objects. Return None where one is missing."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def entries_at(value: Any, key: str) -> list[Any]:
    entries = value_at(value, key)
    return entries if isinstance(entries, list) else []


def text_at(value: Any, key: str) -> str:
    text = value_at(value, key)
    return units.one_line(text) if isinstance(text, str) else ""


def number_at(value: Any, *keys: str) -> int | None:
    """Return the number under these keys, if it is one that a count of tokens can be."""
    return as_count(value_at(value, *keys))


def as_count(value: Any) -> int | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return int(value) if is_number and 1 <= value <= limits.NUMBER.most else None
