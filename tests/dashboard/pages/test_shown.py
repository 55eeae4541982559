"""What is shown is what was computed, whatever was imported and edited before."""

import json
from html.parser import HTMLParser
from random import Random
from urllib.parse import urlencode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from summarizer.analysis.output.as_json import report_json
from summarizer.chains.assumptions import NUMBERS
from summarizer.deployment import envfile
from summarizer.deployment.lineup import name_of
from summarizer.pentagi.catalogue import SLOTS
from summarizer.pentagi.settings import BY_NAME
from tests.harness.data import original_path
from tests.support.pages import flow_of

CHAIN = original_path("flow1-pentester-task2")
LAST = "SUMMARIZER_LAST_SEC_BYTES"
CUSTOM = "LLM_SERVER_URL=http://gpu:8000/v1\n"
# Each file, and the server after it. With None it says nothing of one.
ENVS = [
    (f"OLLAMA_SERVER_URL=http://gpu\nOLLAMA_SERVER_MODEL=small:8b\n{LAST}=20000", "ollama"),
    ("LLM_SERVER_URL=http://gpu:11434/v1", "ollama"),
    (f"{CUSTOM}LLM_SERVER_MODEL=lab\nLLM_SERVER_PRESERVE_REASONING=true", "vllm"),
    (f"{CUSTOM}SUMMARIZER_USE_QA=false", "vllm"),
    (f"OPEN_AI_KEY=x\n{LAST}=90000", ""),
    (f"{LAST}=30000", None),
]
CONFIGS = [
    {s: {"model": "big", "max_tokens": 2000, "price": {"input": 1, "output": 2}} for s in SLOTS},
    {"pentester": {"model": "deepseek/deepseek-v4-pro", "max_tokens": 9000}, "simple": {"n": 1}},
    {"pentester": {"model": "gpt-4.1-mini", "n": 1}},
    {slot: {"max_tokens": 3000} for slot in SLOTS},
]
EDITS = [
    {"model": "openai/gpt-4.1", "window": ""},
    {"model": "anthropic", "window": ""},
    {"model": "", "window": "40K"},
    {"model": "typed:32b", "window": "24K"},
    *({"server": each} for each in ("", "ollama", "sglang")),
    *({"reasoning": each} for each in ("true", "false")),
    *({"pentagi": each} for each in ("v2.1", "v2.2")),
    {"guard": "true"},
    {"max_tokens.all": "5000"},
    {"max_tokens.pentester": "12000"},
    {"summary_bytes": "9000"},
    {LAST: "12000"},
]


class Form(HTMLParser):
    """The values that a browser would send from the workbench's form."""

    def __init__(self, page):
        super().__init__()
        self.values, self.select = {}, None
        self.feed(page.partition('<form id="controls"')[2].partition("</form>")[0])

    def handle_starttag(self, tag, attrs):
        its = dict(attrs)
        if tag == "select":
            self.select = its["name"]
        elif tag == "option" and "selected" in its:
            self.values[self.select] = its["value"]
        elif (
            tag == "input" and "name" in its and ("checked" in its or its.get("type") != "checkbox")
        ):
            self.values[its["name"]] = its.get("value", "")


def as_options(given, folder):
    """The command line that says what the form says."""
    env = [f"{name}={given[name]}" for name in BY_NAME]
    env += [f"LLM_SERVER_MODEL={given['model.all']}"] if "model.all" in given else []
    (folder / "env").write_text("\n".join(env))
    options = ["--env", folder / "env"]
    for name in ("model", "window", "server", "pentagi", *(each.name for each in NUMBERS)):
        options += ["--" + name.replace("_", "-"), given[name]] if name in given else []
    options += {"true": ["--reasoning"], "false": ["--no-reasoning"]}.get(
        given.get("reasoning"), []
    )
    options += ["--no-guard"] if "window" in given and "guard" not in given else []
    if slots := {slot: its for slot in SLOTS if (its := as_slot(given, slot))}:
        (folder / "config").write_text(json.dumps(slots))
        options += ["--provider-config", folder / "config"]
    return options


def as_slot(given, slot):
    most, price = (
        given.get(f"{part}.{slot}") or given.get(f"{part}.all") for part in ("max_tokens", "price")
    )
    its = {"model": given.get(f"model.{slot}")}
    if most == "none":
        its["n"] = 1
    elif most and most != "default":
        its["max_tokens"] = int(most)
    if price:
        its["price"] = dict(zip(("input", "output"), json.loads(f"[{price}]"), strict=True))
    return {key: value for key, value in its.items() if value}


class Operator:
    """Each action is followed by a check that it has won."""

    def __init__(self, client, url):
        self.client, self.url = client, url
        self.open(f"{url}?window=32K")

    def open(self, address):
        self.page = self.client.get(address)
        self.form = {name: value for name, value in Form(self.page.text).values.items() if value}
        self.serving = self.page.context["analysis"].chains[0].setup.serving
        self.address = self.page.context["page"].links.to()

    def send(self, field, text):
        target = f"{self.url}{field}/import/?{urlencode(self.form)}"
        self.open(self.client.post(target, {field: SimpleUploadedFile("f", text.encode())}).url)

    def import_env(self, given):
        text, server = given
        before, env = self.form, envfile.read(text.encode())
        self.send("env", text)
        assert self.page.context["page"].scenario.preset == env.preset
        kept = before.get("server", "")
        assert self.form.get("server", "") == (kept if server is None else server)
        if server:
            assert self.serving.server.key == server
        if env.model:
            assert name_of(self.serving.model) == before.get("model.pentester", env.model)

    def import_config(self, slots):
        self.send("config", json.dumps(slots))
        its = slots["pentester"]
        assert self.serving.max_tokens == its.get("max_tokens", self.serving.max_tokens)
        assert name_of(self.serving.model) == its.get("model", name_of(self.serving.model))

    def edit(self, changes):
        self.open(f"{self.url}?{urlencode(self.form | changes)}")
        if model := changes.get("model"):
            assert self.serving.model.label.startswith(model)
        shown = report_json(self.page.context["report"])
        self.open(self.address)
        assert report_json(self.page.context["report"]) == shown


@pytest.mark.parametrize("seed", range(4))
def test_a_page_equals_the_command_line_on_the_values_that_it_shows(
    client, chaintune, tmp_path, seed
):
    flow = flow_of(client, CHAIN.read_bytes(), names=[CHAIN.name])
    operator, random = Operator(client, flow.get_absolute_url()), Random(seed)
    actions = [(operator.import_env, ENVS), (operator.import_config, CONFIGS)]
    actions += [(operator.edit, EDITS)] * 2
    for _ in range(10):
        act, choices = random.choice(actions)
        act(random.choice(choices))
        options = as_options(operator.form, tmp_path)
        status, printed, said = chaintune("replay", CHAIN, "--json", *options)
        assert status == 0, (said, operator.address)
        shown = report_json(operator.page.context["report"])
        assert json.loads(printed) == json.loads(shown), operator.address
