"""What the routes under /api/ share: the token, the methods, and errors as JSON."""

import base64
import re
from collections.abc import Callable
from functools import wraps
from typing import Literal

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from dashboard.models import ApiToken
from dashboard.storage.appending import ConflictError
from summarizer import limits, units
from summarizer.errors import InputError

View = Callable[..., HttpResponse]
Scheme = Literal["Bearer", "Basic"]

# Each batch of a stream runs this, and the ORM would take longer to build it than it takes.
_TOKEN = "SELECT * FROM dashboard_apitoken WHERE digest = %s"
_HOW = {"Bearer": "as “Authorization: Bearer TOKEN”", "Basic": "as the secret key"}


def endpoint(*methods: str, scheme: Scheme = "Bearer") -> Callable[[View], View]:
    """Make a view an API route, which takes a token and answers errors as JSON.

    The token stands in for the login and for CSRF protection, since no browser sends one by itself.
    """

    def decorate(view: View) -> View:
        @csrf_exempt
        @login_not_required
        @wraps(view)
        def guarded(request: HttpRequest, **keys: str) -> HttpResponse:
            if not (token := _token(request, scheme)):
                response = _refusal(401, f"send a valid token, {_HOW[scheme]}")
                # Challenged with Basic, a browser would ask for a token and then keep sending it.
                response["WWW-Authenticate"] = "Bearer"
                return response
            if request.method not in methods:
                response = _refusal(405, f"use {' or '.join(methods)}")
                response["Allow"] = ", ".join(methods)
                return response
            try:
                if not all(re.fullmatch(r"[A-Za-z0-9_.-]{1,100}", key) for key in keys.values()):
                    raise InputError(
                        "a key is 1 to 100 letters, digits, dots, dashes or underscores"
                    )
                return view(request, token, **keys)
            except InputError as error:
                return _refusal(413 if isinstance(error, limits.LimitError) else 400, error)
            except ConflictError as error:
                return _refusal(409, error, next_position=error.next_position)

        return guarded

    return decorate


def _token(request: HttpRequest, scheme: Scheme) -> ApiToken | None:
    """Find the request's token. Every route takes a bearer token, and some take Basic too."""
    given, _, secret = request.headers.get("Authorization", "").partition(" ")
    if given.lower() not in ("bearer", scheme.lower()):
        return None
    if given.lower() == "basic":
        try:
            secret = base64.b64decode(secret).decode().rpartition(":")[2]
        except ValueError:
            return None
    return next(iter(ApiToken.objects.raw(_TOKEN, [ApiToken.digest_of(secret.strip())])), None)


def _refusal(status: int, message: object, **more: object) -> JsonResponse:
    return JsonResponse({"error": units.sentence(message), **more}, status=status)
