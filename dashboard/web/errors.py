"""Error pages, and their counterparts for htmx and the API."""

import logging
import sys

from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render

from dashboard import faults
from dashboard.faults import Fault
from dashboard.storage import database
from dashboard.web.access import is_logging_out

logger = logging.getLogger(__name__)


def explain(request: HttpRequest, fault: Fault) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"error": str(fault)}, status=fault.status)
    if "HX-Request" in request.headers:
        return HttpResponse(str(fault), "text/plain; charset=utf-8", fault.status)
    return render(
        None, "error.html", {"title": fault.title, "text": fault.advice}, status=fault.status
    )


def explain_failure(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    """Answer a known fault in words. Return None for a bug."""
    fault = faults.fault_of(error)
    if not fault:
        return None
    logger.warning("%s: %r", fault.title, error)
    if fault is faults.FULL_DISK:
        database.scrub()  # the write that failed has left its text in the log, where it takes room
    return explain(request, fault)


def wrong_method(request: HttpRequest, allowed: str) -> HttpResponse:
    text = "Nothing was changed. Go back to the page, and use its buttons."
    response = explain(request, Fault(405, "This address cannot be used that way", text))
    response["Allow"] = allowed
    return response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    text = (
        "It is malformed, has too many files or fields, or names a host that this server does not "
        "answer to. Behind a proxy, set CHAINTUNE_PUBLIC_URL."
    )
    return explain(request, Fault(400, "The request was refused", text))


def refuse_forgery(request: HttpRequest, reason: str = "") -> HttpResponse:
    # Django has checked the Origin by the time that it looks for a token and its cookie.
    is_ours = "Origin" in request.headers and reason.startswith(("CSRF token", "CSRF cookie"))
    if is_ours and is_logging_out(request):
        logout(request)
        return redirect("login")
    text = "It could not be told from one sent by another site. Reload the page and try again."
    return explain(request, Fault(403, "The request was refused", text))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return explain(
        request, Fault(404, "There is nothing at this address", "It may have been deleted.")
    )


def server_error(request: HttpRequest) -> HttpResponse:
    # A fault gets here when it is raised outside a view, as in reading an upload.
    explained = explain_failure(request, sys.exception())
    return explained or explain(
        request, Fault(500, "Something broke", "The server's log says what.")
    )
