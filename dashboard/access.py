"""The login. A form that is sent after it has expired waits in the browser, and then goes on."""

import secrets
import zlib
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import LoginView, redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect
from django.utils.datastructures import MultiValueDict
from django_htmx.http import HttpResponseClientRefresh

from dashboard.encryption import LostKeyError, decrypt, encrypt

_TICKET = "held_form"  # in the address to go to after the login; it names the cookie
_HELD_SECONDS = 3600
_COOKIE_BYTES = 3800  # browsers keep 4096, with the name and the attributes


class _HeldForm(NamedTuple):
    path: str
    query: str
    fields: str


class LoginMiddleware(LoginRequiredMiddleware):
    def __call__(self, request: HttpRequest) -> Any:
        cookie = _cookie_name(request.GET.get(_TICKET, ""))
        if _TICKET not in request.GET or not request.user.is_authenticated:
            return super().__call__(request)
        response: Any
        if _resume(request, request.COOKIES.get(cookie, "")):
            response = super().__call__(request)
        else:
            messages.info(request, "That form has been sent already, or has waited too long.")
            response = redirect("home")
        if cookie in request.COOKIES:
            response.delete_cookie(cookie)
        return response

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponseBase | None:
        if not settings.LOGIN_REQUIRED or is_logging_out(request):
            return None
        refusal = super().process_view(request, *view)
        if refusal and request.htmx:  # type: ignore[attr-defined]
            return HttpResponseClientRefresh()  # htmx would draw the login page into a fragment
        return _hold(request) if refusal and request.method == "POST" else refusal


class LogIn(LoginView):
    template_name = "login.html"
    redirect_authenticated_user = True  # by another tab, while this one waited

    def form_valid(self, form: Any) -> HttpResponse:
        """Django changes the CSRF secret here, which would void the forms of every open tab."""
        secret = self.request.META.get("CSRF_COOKIE")
        response = super().form_valid(form)
        if secret:
            self.request.META["CSRF_COOKIE"] = secret
        return response


def is_logging_out(request: HttpRequest) -> bool:
    name = request.resolver_match.url_name if request.resolver_match else ""
    return (name, request.method) == ("logout", "POST")


def _cookie_name(ticket: str) -> str:
    return f"chaintune_form_{ticket}"


def _hold(request: HttpRequest) -> HttpResponse:
    """The form has passed the CSRF check. Nothing is stored for one who has not logged in."""
    form = _HeldForm(request.path, request.GET.urlencode(), request.POST.urlencode())
    token = encrypt(zlib.compress(msgspec.json.encode(form)))
    if request.FILES or len(token) > _COOKIE_BYTES:
        what = "choose the file" if request.FILES else "send the form"
        messages.warning(request, f"Your login has expired. Log in, and then {what} again.")
        page = urlsplit(request.headers.get("Referer", "/"))
        return redirect_to_login(page._replace(scheme="", netloc="").geturl())
    ticket = secrets.token_hex(8)
    messages.info(request, "Your login has expired. Log in, and what you sent will go through.")
    response = redirect_to_login(f"{request.path}?{_TICKET}={ticket}")
    response.set_cookie(
        _cookie_name(ticket),
        token,
        max_age=_HELD_SECONDS,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _resume(request: Any, token: str) -> bool:
    """Turns the request back into the one that was held."""
    try:
        form = msgspec.json.decode(zlib.decompress(decrypt(token)), type=_HeldForm)
    except (LostKeyError, zlib.error):
        return False
    if (request.method, request.path) != ("GET", form.path):
        return False
    request.method, request.META["QUERY_STRING"] = "POST", form.query
    request.GET, request.POST = QueryDict(form.query), QueryDict(form.fields)
    request._files = MultiValueDict()
    return True
