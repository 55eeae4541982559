"""The manual's tables and examples, against the code."""

import re

import pytest

from summarizer import limits
from summarizer.pentagi.settings import BY_NAME, SETTINGS
from tests.harness.server import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def table_after(page, heading):
    text = (ROOT / "docs" / page).read_text().partition(heading)[2]
    rows = re.search(r"\|---.*\n((?:\|.*\n)+)", text)[1]
    return [row[2:-2].split(" | ") for row in rows.splitlines()]


def test_the_table_of_settings():
    def row(setting):
        variables = [
            BY_NAME.get(f"{role}SUMMARIZER_{setting.suffix}") for role in ("", "ASSISTANT_")
        ]
        defaults = [variable.spell(variable.default) if variable else "–" for variable in variables]
        span = "{} to {}".format(*setting.installer_range) if setting.installer_range else "–"
        return [f"`{setting.suffix}`", *defaults, span, setting.help]

    assert table_after("settings.md", "# The settings") == [*map(row, SETTINGS)]


def test_the_table_of_limits():
    stated = [(what.lower(), amount) for what, amount in table_after("deployment.md", "## Limits")]
    actual = [value for value in vars(limits).values() if isinstance(value, limits.Limit)]
    assert stated == [(limit.what.lower(), limit.amount) for limit in actual]


def test_the_python_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    names = {}
    exec(example, names)
    assert len(names["shorter"]) == 4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
