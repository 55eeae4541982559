"""Drives the views through Django's test client."""

import html
import json
import re

from django.contrib.messages import get_messages
from django.core.files.uploadedfile import SimpleUploadedFile

from dashboard.models import Flow
from dashboard.storage import installations
from summarizer.pentagi.catalogue import Model
from tests.support.analysis import installation_of

HTMX = {"HX-Request": "true"}


def upload(client, *contents, names=None, **fields):
    names = names or [f"chain{number}.json" for number in range(len(contents))]
    files = [
        SimpleUploadedFile(
            name, content if isinstance(content, bytes) else json.dumps(content).encode()
        )
        for name, content in zip(names, contents, strict=True)
    ]
    client.cookies.pop("messages", None)
    return client.post("/upload/", {"files": files, **fields})


def flow_of(client, *contents, **fields):
    assert upload(client, *contents, **fields).status_code == 302
    return Flow.objects.latest("pk")


def notices(response):
    return " ".join(str(notice) for notice in get_messages(response.wsgi_request))


def words(response):
    """The page as it reads."""
    page = re.sub(r"<(script|datalist).*?</\1>", "", response.text, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", page)).split())


def figures(response):
    found = re.findall(r'data-figure="([\w-]+)"><script[^>]*>(.*?)</script>', response.text)
    return {name: json.loads(text) for name, text in found}


def install(served=None, **values):
    """Stores the installation. `served` has each model's window, or all its fields."""
    fields = {n: m if isinstance(m, dict) else {"window": m} for n, m in (served or {}).items()}
    models = [Model(name, **model) for name, model in fields.items()]
    row = installations.every()[0]
    row.state(installation_of(*models, **values))
    row.save()


def installed():
    return installations.CurrentInstallation(installations.every()[0]).deployment


def as_file(content, name="file"):
    return SimpleUploadedFile(name, content if isinstance(content, bytes) else content.encode())


def accepted(client, response):
    """Presses Replace, where the page asks first."""
    if response.status_code == 302:
        return response
    return client.post("/installation/accept/", {"proposal": response.context["proposal"]})


def drop(client, *contents):
    files = [as_file(content) for content in contents]
    client.cookies.pop("messages", None)
    return client.post("/installation/files/", {"files": files})
