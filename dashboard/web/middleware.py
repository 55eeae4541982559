"""The checks that every request goes through."""

import threading
from collections import Counter
from collections.abc import Callable
from time import time
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from dashboard import faults
from dashboard.web import errors
from summarizer import limits, units
from summarizer.intake.backups.commands import HOW_TO_DUMP_LESS

Handler = Callable[[HttpRequest], HttpResponse]

BODY_LOST = "CHAINTUNE_BODY_LOST"  # a header, set by the web server when it has no room for one
FORM_OVERHEAD = 64 * limits.KB
# Checked before the body is read, so that a .env is never spooled to disk by the form parser.
_BODY_LIMITS = {
    "patch": limits.ENV_FILE,
    "installation-files": limits.START_FILES,
    "api-messages": limits.APPEND,
    "add-tokenizer": limits.TOKENIZER,
}


class FaultsMiddleware(MiddlewareMixin):
    """Answers in words for what goes wrong with no bug behind it."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        is_lost = f"HTTP_{BODY_LOST}" in request.META
        return errors.explain(request, faults.FULL_DISK) if is_lost else None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return errors.explain_failure(request, error)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        is_blank = response.status_code == 405 and not response.content
        return errors.wrong_method(request, response["Allow"]) if is_blank else response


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
    advice = (
        HOW_TO_DUMP_LESS if limit is limits.UPLOAD and request.path == reverse("upload") else ""
    )
    return errors.explain(
        request, faults.Fault(status, units.sentence(limit.refusal())[:-1], advice)
    )
