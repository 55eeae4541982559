"""Three laws, over random sequences of uploads, dropped files, edits and presets.

1. A page names its base and lists its changes. Nothing else moves a figure.
2. Reading the files that are handed back gives the deployment that was judged.
3. Those files differ from the operator's in the listed lines, and in no other byte.
"""

import difflib
import random
import re
from urllib.parse import urlencode

import pytest

from dashboard.models import Flow, Installation, SavedPreset
from summarizer.analysis.analysis import analyse
from summarizer.deployment import envfile, provider_config
from summarizer.deployment.applying import apply
from summarizer.deployment.differences import diff
from summarizer.deployment.files import changes_of_files
from summarizer.deployment.query import read_values
from summarizer.deployment.scenario import Scenario
from summarizer.pentagi.settings import BY_NAME
from tests.harness.data import DATA, as_lines, export_rows
from tests.support.pages import HTMX, accepted, as_file, drop, installed, upload, words

ENV, CONFIG = ((DATA / "own" / name).read_bytes() for name in ("own.env", "own.provider.yml"))
FLOWS = [
    (DATA / "cases/first-call-refused.jsonl").read_bytes(),
    as_lines(export_rows(3)),
    as_lines(row | {"model": "Qwen/Qwen3-32B"} for row in export_rows(2)),
]
CHANGES = {
    "SUMMARIZER_LAST_SEC_BYTES": ["20000", "40000", "90000"],
    "SUMMARIZER_USE_QA": ["false"],
    "SUMMARIZER_MAX_QA_SECTIONS": ["4"],
    "ASSISTANT_SUMMARIZER_KEEP_QA_SECTIONS": ["1", "2"],
    "window": ["24K", "48K"],
    "max_tokens.all": ["2048", "8192"],
    "max_tokens.generator": ["3000"],
    "model.simple": ["small:3b"],
    "price.coder": ["0.5,1.5"],
    "reasoning": ["true"],
    "server": ["sglang"],
    "pentagi": ["v2.1", "v2.2"],
}


class Operator:
    """Does things at random, and keeps their own two files as PentAGI has them."""

    def __init__(self, client, seed):
        self.client, self.random = client, random.Random(seed)
        self.env, self.config = ENV, CONFIG
        if self.random.random() < 0.5:
            self.env, self.config = (text.replace(b"\n", b"\r\n") for text in (ENV, CONFIG))
        self.upload()

    def changes(self):
        names = self.random.sample(sorted(CHANGES), self.random.randint(0, 4))
        return {name: self.random.choice(CHANGES[name]) for name in names}

    def url(self):
        return self.random.choice([*Flow.objects.order_by("pk")]).get_absolute_url()

    def query(self):
        saved = [str(pk) for pk in SavedPreset.objects.order_by("pk").values_list("pk", flat=True)]
        preset = self.random.choice(["", "", "default", "w65536", *saved])
        return urlencode(self.changes() | ({"preset": preset} if preset else {}))

    def upload(self):
        stated = [*Installation.objects.values()]
        upload(self.client, self.random.choice(FLOWS))
        assert [*Installation.objects.values_list("values", "served")] == [
            (row["values"], row["served"]) for row in stated
        ]

    def drop_files(self):
        accepted(self.client, drop(self.client, self.env, self.config))

    def edit(self):
        no_models = {"form-TOTAL_FORMS": 0, "form-INITIAL_FORMS": 0}
        assert self.client.post("/installation/", self.changes() | no_models).status_code == 302

    def save_preset(self):
        fields = {"name": self.random.choice("AB"), "models": "on", "replace": "on"}
        self.client.post(f"{self.url()}preset/?{self.query()}", fields)

    def act(self):
        self.random.choice([self.upload, self.drop_files, self.edit, self.save_preset])()


def figures_of(analysis):
    return analysis.peak_tokens, analysis.least_headroom, analysis.summaries, analysis.total_cost


def check_that_the_base_and_the_list_give_the_figures(operator):
    base = operator.random.choice(["ran", "installation"])
    response = operator.client.get(f"{operator.url()}?base={base}&{operator.query()}")
    page, change_list = response.context["page"], response.context["change_list"]
    assert [base.key for base in change_list.bases if base.is_chosen] == [base]
    assert len(change_list.changes) == len(page.query.typed) + bool(page.query.preset)

    start = operator.client.get(change_list.reset_link).context["analysis"].scenario.deployment
    if base == "installation" and installed():
        assert start == installed()
    preset = page.query.preset.values if page.query.preset else {}
    listed = [*read_values(preset).changes, *read_values(page.query.typed).changes]
    alone = analyse(page.flows, Scenario(base=apply(start, listed)))
    assert figures_of(alone) == figures_of(page.analysis)


def check_the_files(operator):
    operator.drop_files()
    client, url, query = operator.client, operator.url(), operator.query()
    export = client.get(f"{url}env/?{query}", headers=HTMX)
    judged = export.context["handover"].after.analysis.scenario.deployment
    rows = export.context["handover"].changes
    env, config = (
        client.post(f"{url}patch/?{query}", {"file": as_file(content)}).content
        for content in (operator.env, operator.config)
    )

    # A window, a server and a release are in no file. The steps tell of those.
    read = apply(installed(), changes_of_files(envfile.read(env), provider_config.read(config)))
    in_files = ("model", "max_tokens", "price", "reasoning", *BY_NAME)
    assert [row for row in diff(read, judged) if row.kind in in_files] == []
    if any(row.name.startswith("Window") and row.after != "not known" for row in rows):
        assert "To serve" in words(export)

    for before, after in ((operator.env, env), (operator.config, config)):
        for slot, key in changed_keys(before, after):
            assert any(is_listed(row.name, slot, key) for row in rows), (slot, key, rows)

    client.post(f"{url}deployed/?{query}")
    assert diff(installed(), judged) == []
    operator.env, operator.config = env, config


def changed_keys(before, after):
    """The slot and the key of each line that differs. A .env's lines have no slot."""
    slot = ""
    lines = (text.decode().splitlines(keepends=True) for text in (before, after))
    for line in difflib.ndiff(*lines):
        if heading := re.match(r"..(\w+):", line):
            slot = heading[1]
        if line[0] in "+-":
            yield slot, re.match(r"..\s*([\w{]*)", line)[1]


def is_listed(name, slot, key):
    names = {"LLM_SERVER_PRESERVE_REASONING": "reasoning"}
    names |= dict.fromkeys(["input", "output", "{"], "price")
    subject, _, slots = name.partition(" of ")
    is_for_it = slots in ("", "every agent") or slot in slots.split(", ")
    return subject.lower().startswith(names.get(key, key).lower()) and is_for_it


@pytest.mark.parametrize("seed", range(12))
def test_the_laws_hold_whatever_the_operator_does(client, seed):
    operator = Operator(client, seed)
    for _ in range(2):
        for _ in range(3):
            operator.act()
            check_that_the_base_and_the_list_give_the_figures(operator)
        check_the_files(operator)
