"""The login, and what happens to a request without one."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import LoginView, redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django_htmx.http import HttpResponseClientRefresh


class LoginMiddleware(LoginRequiredMiddleware):
    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponseBase | None:
        if not settings.LOGIN_REQUIRED or is_logging_out(request):
            return None
        refusal = super().process_view(request, *view)
        if refusal and request.htmx:  # type: ignore[attr-defined]
            return HttpResponseClientRefresh()  # htmx would draw the login page into a fragment
        return _back_to_the_form(request) if refusal and request.method == "POST" else refusal


class LogIn(LoginView):
    template_name = "login.html"
    redirect_authenticated_user = True  # by another tab, while this one waited

    def form_valid(self, form: Any) -> HttpResponse:
        """Log in, but keep the CSRF secret. A new one would void the forms of every open tab."""
        secret = self.request.META.get("CSRF_COOKIE")
        response = super().form_valid(form)
        if secret:
            self.request.META["CSRF_COOKIE"] = secret
        return response


def is_logging_out(request: HttpRequest) -> bool:
    name = request.resolver_match.url_name if request.resolver_match else ""
    return (name, request.method) == ("logout", "POST")


def _back_to_the_form(request: HttpRequest) -> HttpResponse:
    """Ask for the login, and then return to the form's page, not to where it was sent."""
    messages.warning(request, "Your login has expired. Log in, and then send the form again.")
    page = urlsplit(request.headers.get("Referer", "/"))
    return redirect_to_login(page._replace(scheme="", netloc="").geturl())
