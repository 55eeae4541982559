import re

import pytest
from django.contrib.auth.models import User
from django.core.checks import run_checks
from django.test import Client
from django.urls import get_resolver

from dashboard.models import ApiToken
from dashboard.web import middleware
from summarizer import limits
from tests.support.pages import words


def every_path():
    def walk(patterns, prefix):
        for entry in patterns:
            route = prefix + re.sub(r"<[^>]+>", "1", str(entry.pattern))
            yield from (
                walk(entry.url_patterns, route) if hasattr(entry, "url_patterns") else [route]
            )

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
    policy = dict(rule.split(" ", 1) for rule in response["Content-Security-Policy"].split("; "))
    assert (policy["default-src"], policy["frame-ancestors"]) == ("'self'", "'none'")
    assert "script-src" not in policy
    assert response["Cache-Control"] == "max-age=0, no-cache, no-store, must-revalidate, private"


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


class Tab:
    """Posts as a page that was opened earlier does: with the token that it had then."""

    def __init__(self, browser):
        self.browser = browser
        page = browser.get("/", follow=True).text
        self.token = re.search(r'csrfmiddlewaretoken" value="(\w+)"', page)[1]

    def post(self, path, fields=None, **headers):
        fields = {"csrfmiddlewaretoken": self.token, **(fields or {})}
        return self.browser.post(path, fields, headers=headers, follow=True)


def log_in(browser, page=None):
    path = page.wsgi_request.get_full_path() if page else "/login/"
    return Tab(browser).post(path, {"username": "operator", "password": "pw"})


@pytest.fixture
def browser(db, settings):
    settings.LOGIN_REQUIRED = True
    User.objects.create_user("operator", password="pw")
    browser = Client(enforce_csrf_checks=True)
    log_in(browser)
    return browser


@pytest.fixture
def expired(browser):
    tab = Tab(browser)
    browser.session.flush()
    return tab


def test_a_form_sent_after_the_login_expired_leads_back_to_its_page(browser, expired):
    asked = expired.post("/stream/", {"name": "m"}, Referer="http://testserver/?a=1")
    assert "send the form again" in words(asked)
    assert not ApiToken.objects.filter(name="m").exists()
    assert log_in(browser, asked).wsgi_request.get_full_path() == "/?a=1"


def test_the_forms_of_an_older_tab_outlast_a_new_login(browser, expired):
    log_in(browser)
    expired.post("/stream/", {"name": "m"})
    assert ApiToken.objects.filter(name="m").exists()
    assert expired.post("/logout/").wsgi_request.path == "/login/"
    assert browser.get("/").status_code == 302


def test_logging_out_needs_no_fresh_token_but_must_come_from_our_page(browser):
    tab = Tab(browser)
    tab.token = "x" * 64
    assert tab.post("/logout/").status_code == 403
    assert tab.post("/logout/", Origin="http://elsewhere.example").status_code == 403
    assert browser.get("/").status_code == 200
    tab.post("/logout/", Origin="http://testserver")
    assert browser.get("/").status_code == 302


def test_logging_out_after_the_login_expired_does_not_undo_the_next_login(browser, expired):
    assert log_in(browser, expired.post("/logout/")).wsgi_request.path == "/"


def test_the_address_of_a_form_gets_a_page_in_words(client):
    response = client.get("/sample/")
    assert (response.status_code, response["Allow"]) == (405, "POST")
    assert "Nothing was changed" in words(response)


def test_a_form_can_tick_ten_thousand_flows(client):
    fields = "&".join(f"flow={number}" for number in range(10_000))
    assert client.post("/stream/", fields, "application/x-www-form-urlencoded").status_code == 200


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
    assert [response.status_code for response in allowed] == [401, 401]
    assert (refused.status_code, refused["Retry-After"]) == (429, "15")
    assert client.get("/", REMOTE_ADDR="127.0.0.2").status_code == 200


def test_an_upload_over_the_limit_is_refused_by_its_header(client):
    response = client.post("/upload/", CONTENT_LENGTH=str(9 * limits.GB))
    assert (response.status_code, "8 GB" in response.text) == (413, True)


def test_a_public_url_that_is_no_origin_fails_a_check(settings):
    settings.PUBLIC_URL = "chaintune.example.com"
    assert "dashboard.E001" in [error.id for error in run_checks()]
