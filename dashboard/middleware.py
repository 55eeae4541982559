import threading
from collections import Counter
from collections.abc import Callable
from time import time
from typing import Any

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh

from summarizer import limits, units

Handler = Callable[[HttpRequest], HttpResponse]

FORM_OVERHEAD = 64 * limits.KB
# Checked before the body is read, so that a .env is never spooled to disk by the form parser.
_BODY_LIMITS = {
    "import-env": limits.ENV_FILE,
    "patch-env": limits.ENV_FILE,
    "api-messages": limits.APPEND,
    "add-tokenizer": limits.TOKENIZER,
}


def never_stored(get_response: Handler) -> Handler:
    """Pages hold the text of chains, which has no place in a browser's or a proxy's cache."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Cache-Control"] = "no-store"
        return response

    return respond


class LimitsMiddleware(MiddlewareMixin):
    def __init__(self, get_response: Handler) -> None:
        super().__init__(get_response)
        self.lock = threading.Lock()
        self.minute = 0
        self.counts: Counter[tuple[limits.Limit, str]] = Counter()

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        name = request.resolver_match.url_name if request.resolver_match else ""
        rate = limits.LOGINS if (name, request.method) == ("login", "POST") else limits.REQUESTS
        if self._count(rate, request.META.get("REMOTE_ADDR", "")) > rate.most:
            response = _refusal(request, rate, 429)
            response["Retry-After"] = str(60 - int(time()) % 60)
            return response
        size = _BODY_LIMITS.get(name or "", limits.UPLOAD)
        if int(request.META.get("CONTENT_LENGTH") or 0) > size.most + FORM_OVERHEAD:
            return _refusal(request, size, 413)
        return None

    def _count(self, rate: limits.Limit, client: str) -> int:
        with self.lock:
            if (minute := int(time()) // 60) != self.minute:
                self.minute, self.counts = minute, Counter()
            self.counts[rate, client] += 1
            return self.counts[rate, client]


def _refusal(request: HttpRequest, limit: limits.Limit, status: int) -> HttpResponse:
    message = units.sentence(limit.refusal())
    if request.path.startswith("/api/"):
        return JsonResponse({"error": message}, status=status)
    return HttpResponse(message, "text/plain; charset=utf-8", status)


class LoginMiddleware(LoginRequiredMiddleware):
    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponseBase | None:
        refusal = super().process_view(request, *view) if settings.LOGIN_REQUIRED else None
        # htmx would draw the login page into a fragment.
        return HttpResponseClientRefresh() if refusal and request.htmx else refusal  # type: ignore[attr-defined]
