"""The four questions of the home page: the model, its window, the server and the release."""

from collections.abc import Mapping

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from summarizer import units
from summarizer.deployment.lineup import OWN, Shelf
from summarizer.deployment.query import ParsedQuery, parse_scenario
from summarizer.pentagi import catalogue
from summarizer.pentagi import model_names as lookup
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.releases import RELEASES

FIELDS = ("model", "window", "server", "pentagi")
RELEASE_COOKIE = "chaintune_release"
_YEAR = 365 * 24 * 3600


def typed_values(request: HttpRequest, given: Mapping[str, object]) -> dict[str, str]:
    """With no word on the release, it is the one that was last given."""
    values = {name: units.one_line(str(given.get(name, ""))) for name in FIELDS}
    return values if "pentagi" in given else values | {"pentagi": last_release(request)}


def last_release(request: HttpRequest) -> str:
    release = request.COOKIES.get(RELEASE_COOKIE, "")
    return release if release in RELEASES else ""


def remember_release(response: HttpResponse, given: Mapping[str, object]) -> HttpResponse:
    release = given.get("pentagi")
    if release in RELEASES:
        secure = settings.SESSION_COOKIE_SECURE
        response.set_cookie(
            RELEASE_COOKIE, str(release), _YEAR, secure=secure, httponly=True, samesite="Lax"
        )
    elif release == "":
        response.delete_cookie(RELEASE_COOKIE, samesite="Lax")
    return response


def read_deployment(typed: Mapping[str, str], shelf: Shelf) -> ParsedQuery:
    """Unlike the workbench's `model`, this one may be any name that a server knows."""
    name, window = typed["model"], typed["window"]
    values = dict(typed)
    if name in shelf.own:
        name = values["model"] = OWN + name
    is_served = window or typed["server"] == "ollama" or lookup.looks_self_hosted(name)
    if name and name not in shelf.choices and is_served:  # a hosted namesake has another window
        values |= {"model": "", "model.all": name}
    elif window and name in shelf.choices and name not in catalogue.PROVIDERS:
        model = catalogue.MODELS.get(name) or shelf.own[name.removeprefix(OWN)]
        values |= {"window": "", f"window.{name_of(model)}": window}
    scenario, errors = parse_scenario(values, shelf)
    errors = {field.partition(".")[0]: error for field, error in errors.items()}
    if "model.all" in values and not window:
        errors["window"] = (
            f"Give the window that your server runs “{units.one_line(name, 60)}” with. "
            "Its name does not tell."
        )
    return ParsedQuery(scenario, errors)
