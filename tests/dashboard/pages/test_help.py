"""Chaintune serves its own manual."""

import re

import pytest

from dashboard.pages.help.contents import CONTENTS
from tests.harness.server import ROOT

LISTED = [name for pages in CONTENTS.values() for name in pages]


def test_the_contents_list_every_page():
    assert sorted(LISTED) == sorted(path.name for path in (ROOT / "docs").glob("*.md"))


@pytest.mark.parametrize("name", LISTED)
def test_each_link_and_picture_of_a_page_is_served(client, name):
    article = client.get(f"/help/{name}").text.partition("<article")[2]
    for path, anchor in re.findall(r'(?:href|src)="([^"#:]*)(?:#([^"]*))?"', article):
        target = client.get(f"/help/{path or name}")
        assert target.status_code == 200, path
        assert not anchor or f'id="{anchor}"' in target.text, (path, anchor)


@pytest.mark.parametrize("name", ["../pyproject.toml", "%2e%2e/manage.py", "nothing.md"])
def test_nothing_else_is_served(client, name):
    assert client.get(f"/help/{name}").status_code == 404
