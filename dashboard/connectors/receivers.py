"""The places that alerts go to, through Apprise. A URL is a secret: no page and no log has it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from django.utils.crypto import salted_hmac

if TYPE_CHECKING:
    from apprise import NotifyBase

ANSWER_SECONDS = 30  # Apprise's own 4 s would take a slow receiver for one that failed


@dataclass(frozen=True)
class Receiver:
    url: str = field(repr=False)

    @property
    def key(self) -> str:
        """A name for the URL that can be stored, since the URL cannot be guessed from it."""
        return salted_hmac("receiver", self.url, algorithm="sha256").hexdigest()

    @property
    def is_valid(self) -> bool:
        return self._service() is not None

    @property
    def label(self) -> str:
        """The URL with all but its scheme and its server masked.

        Apprise's own masking leaves a webhook's path and ntfy's topic, which are the secrets.
        """
        service = self._service()
        if service is None:
            return "a URL that Apprise does not know"
        scheme = self.url.partition("://")[0].lower()
        # Many services have a token or a topic where a URL has its host.
        takes_host = "{host}" in " ".join(service.templates)
        if not (takes_host and (service.port or "." in (service.host or ""))):
            return f"{scheme}://•••"
        port = f":{service.port}" if service.port else ""
        return f"{scheme}://{service.host}{port}/•••"

    def send(self, title: str, body: str) -> bool:
        """Send one message, and return whether the receiver took it."""
        import apprise

        service = self._service()
        if service is None:
            return False
        if "rto=" not in self.url:  # Apprise's option for this very wait
            service.socket_read_timeout = ANSWER_SECONDS
        return bool(apprise.Apprise(service).notify(body, title, body_format="text"))

    def _service(self) -> "NotifyBase | None":
        import apprise  # it takes 20 MB, which a server with no alerts is spared

        # A redirect usually leads to a login page, whose 200 would count as a delivery.
        asset = apprise.AppriseAsset(http_redirects=False)
        return apprise.Apprise.instantiate(self.url, asset=asset)


def receivers_in(urls: str) -> list[Receiver]:
    """Split URLs that are separated by spaces or commas, as Apprise does."""
    if not urls:
        return []
    from apprise.utils.parse import parse_urls

    listed: list[str] = parse_urls(urls)  # type: ignore[no-untyped-call]
    return [Receiver(url) for url in dict.fromkeys(listed)]
