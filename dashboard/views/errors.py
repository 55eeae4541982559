from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render


def _error(request: HttpRequest | None, status: int, title: str, text: str) -> HttpResponse:
    if request and request.path.startswith("/api/"):
        return JsonResponse({"error": f"{title}."}, status=status)
    if request and "HX-Request" in request.headers:
        return HttpResponse(f"{title}. {text}", "text/plain; charset=utf-8", status)
    return render(None, "error.html", {"title": title, "text": text}, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    text = (
        "It is malformed, has over 1,000 files, or names a host that this server does not answer "
        "to. Behind a proxy, set CHAINTUNE_PUBLIC_URL."
    )
    return _error(request, 400, "The request was refused", text)


def refuse_forgery(request: HttpRequest, reason: str = "") -> HttpResponse:
    text = "It could not be told from one sent by another site. Reload the page and try again."
    return _error(request, 403, "The request was refused", text)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 404, "There is nothing at this address", "It may have been deleted.")


def server_error(request: HttpRequest) -> HttpResponse:
    return _error(request, 500, "Something broke", "The server's log says what.")
