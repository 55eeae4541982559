"""One bounded JSON request to an endpoint that the operator named."""

import asyncio
import ssl
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, NamedTuple

import httpx
from anyio.from_thread import start_blocking_portal
from propcache.api import cached_property

from summarizer import limits, units
from summarizer.errors import InputError
from summarizer.streams import parse_json

_CONNECT_SECONDS = 5
_WATCH_SECONDS = 0.2


class UnreachableError(Exception):
    pass


class Reply(NamedTuple):
    status: int
    body: Any  # None when it is not JSON
    retry_after: str


class Endpoint:
    """Redirects are not followed: text goes only where the operator was told it would."""

    def __init__(self, base_url: str, api_key: str, timeout: float) -> None:
        self.url = checked_url(base_url)
        if not (api_key.isascii() and api_key.isprintable()):
            raise InputError("The API key has characters that a header cannot hold.")
        self._api_key = api_key.strip()
        self.timeout = timeout

    def ask(
        self, path: str, payload: Any = None, while_waiting: Callable[[], None] = lambda: None
    ) -> Reply:
        """If `while_waiting` raises, the connection is closed, which tells the server to stop."""
        # A blocking request cannot be given up, so an asynchronous one runs in a thread.
        with start_blocking_portal() as portal:
            reply: Future[Reply] = portal.start_task_soon(self._ask, path, payload)
            while not wait([reply], _WATCH_SECONDS).done:
                while_waiting()
            return reply.result()

    async def _ask(self, path: str, payload: Any) -> Reply:
        host = httpx.URL(self.url).netloc.decode()
        method = "GET" if payload is None else "POST"
        try:
            async with (
                self._client() as client,
                asyncio.timeout(self.timeout),
                client.stream(method, self.url + path, json=payload) as response,
            ):
                data = bytearray()
                async for chunk in response.aiter_bytes():
                    data += chunk
                    limits.ANSWER.check(len(data))
        except httpx.ConnectTimeout:
            raise UnreachableError(f"{host} did not answer within {_CONNECT_SECONDS} s.") from None
        except TimeoutError:
            raise UnreachableError(f"{host} did not answer within {self.timeout:g} s.") from None
        except (httpx.HTTPError, OSError, limits.LimitError, UnicodeError) as error:
            cause = self.quote(error) or "the connection was lost"
            raise UnreachableError(f"Could not talk to {host}: {cause}.") from None
        return Reply(response.status_code, _json(data), response.headers.get("Retry-After", ""))

    def _client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            headers={"Authorization": f"Bearer {self._api_key}"} if self._api_key else {},
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            trust_env=self._trusts_environment,
            verify=self._certificates,
        )

    @property
    def _trusts_environment(self) -> bool:
        """A proxy from the environment would carry a local model's prompts off the machine."""
        return not is_this_machine(self.url)

    @cached_property
    def _certificates(self) -> ssl.SSLContext:
        """Loaded once, since that takes longer than a request to count tokens does."""
        return httpx.create_ssl_context(trust_env=self._trusts_environment)

    def quote(self, said: object) -> str:
        """Some servers repeat the key in their error."""
        text = str(said).replace(self._api_key, "…") if self._api_key else str(said)
        return units.one_line(text, 300).rstrip(".")


def is_this_machine(url: str) -> bool:
    return httpx.URL(url).host in ("localhost", "127.0.0.1", "::1")


def checked_url(text: str) -> str:
    try:
        url = httpx.URL(text.strip())
        is_web = url.scheme in ("http", "https") and url.host and (url.port or 0) < 65536
    except (httpx.InvalidURL, UnicodeError):
        is_web = False
    if not is_web:
        raise InputError("Give an address such as http://localhost:11434/v1.")
    if url.userinfo or url.query or url.fragment:
        raise InputError("Leave passwords and queries out of the address. The key goes apart.")
    return str(url).rstrip("/")


def _json(data: bytearray) -> Any:
    try:
        return parse_json(data.decode(errors="replace"))
    except InputError:
        return None
