import re

import pytest
from django.contrib.auth.models import User
from django.core.checks import run_checks
from django.test import Client
from django.urls import get_resolver

from dashboard import middleware
from summarizer import limits


def every_path():
    def walk(patterns, prefix):
        for each in patterns:
            route = prefix + re.sub(r"<[^>]+>", "1", str(each.pattern))
            yield from walk(each.url_patterns, route) if hasattr(each, "url_patterns") else [route]

    return list(walk(get_resolver().url_patterns, "/"))


PAGES = [path for path in every_path() if not path.startswith("/api/")]


@pytest.mark.parametrize("path", PAGES)
@pytest.mark.usefixtures("db")
def test_no_other_site_can_post(path):
    browser = Client(enforce_csrf_checks=True)
    token = browser.get("/").cookies["chaintune_csrf"].value
    headers = {"Origin": "http://elsewhere.example", "X-CSRFToken": token}
    assert browser.post(path, headers=headers).status_code == 403


def test_a_rebound_host_name_is_refused(client):
    assert client.get("/", headers={"Host": "elsewhere.example"}).status_code == 400


def test_the_policy_allows_no_inline_script_no_other_host_and_no_frame(client):
    response = client.get("/")
    policy = dict(each.split(" ", 1) for each in response["Content-Security-Policy"].split("; "))
    assert (policy["default-src"], policy["frame-ancestors"]) == ("'self'", "'none'")
    assert "script-src" not in policy
    assert response["Cache-Control"] == "no-store"


@pytest.mark.parametrize("path", [path for path in PAGES if path != "/login/"])
def test_with_the_login_on_every_page_asks_for_it(client, settings, path):
    settings.LOGIN_REQUIRED = True
    assert client.get(path).url.startswith("/login/")


def test_logging_in_and_out(client, settings):
    settings.LOGIN_REQUIRED = True
    User.objects.create_user("operator", password="pw")
    assert client.post("/login/", {"username": "operator", "password": "pw"}).url == "/"
    assert client.get("/").status_code == 200
    client.post("/logout/")
    assert client.get("/", headers={"HX-Request": "true"})["HX-Refresh"] == "true"


@pytest.fixture
def stopped_clock(monkeypatch):
    monkeypatch.setattr(middleware, "time", lambda: 45)


@pytest.mark.usefixtures("stopped_clock")
def test_login_attempts_are_limited(client):
    statuses = [client.post("/login/").status_code for _ in range(limits.LOGINS.most + 1)]
    assert statuses[-2:] == [200, 429]


@pytest.mark.usefixtures("stopped_clock")
def test_the_rate_of_requests_is_limited_for_each_client(client, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS", limits.REQUESTS._replace(most=2))
    *allowed, refused = (client.get("/api/flows/f") for _ in range(3))
    assert [each.status_code for each in allowed] == [401, 401]
    assert (refused.status_code, refused["Retry-After"]) == (429, "15")
    assert client.get("/", REMOTE_ADDR="127.0.0.2").status_code == 200


def test_an_upload_over_the_limit_is_refused_by_its_header(client):
    response = client.post("/upload/", CONTENT_LENGTH=str(300 * limits.MB))
    assert (response.status_code, "256 MB" in response.text) == (413, True)


def test_a_public_url_that_is_no_origin_fails_a_check(settings):
    settings.PUBLIC_URL = "chaintune.example.com"
    assert "dashboard.E001" in [error.id for error in run_checks()]
