"""One bounded JSON request to an endpoint that the operator named."""

import time
from typing import Any, NamedTuple

import httpx

from summarizer import limits, units
from summarizer.errors import InputError
from summarizer.formats.streams import parse_json

_CONNECT_SECONDS = 5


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

    def ask(self, path: str, payload: Any = None) -> Reply:
        deadline = time.monotonic() + self.timeout
        host = httpx.URL(self.url).netloc.decode()
        try:
            with httpx.stream(
                "GET" if payload is None else "POST",
                self.url + path,
                json=payload,
                headers={"Authorization": f"Bearer {self._api_key}"} if self._api_key else {},
                timeout=httpx.Timeout(self.timeout, connect=min(self.timeout, _CONNECT_SECONDS)),
                # A proxy from the environment would carry a local model's prompts off the machine.
                trust_env=not is_this_machine(self.url),
            ) as response:
                data = bytearray()
                for chunk in response.iter_bytes():
                    data += chunk
                    limits.ANSWER.check(len(data))
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        except httpx.TimeoutException:
            raise UnreachableError(f"{host} did not answer within {self.timeout:g} s.") from None
        except (httpx.HTTPError, limits.LimitError, UnicodeError) as error:
            raise UnreachableError(f"Could not talk to {host}: {self.quote(error)}.") from None
        return Reply(response.status_code, _json(data), response.headers.get("Retry-After", ""))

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
