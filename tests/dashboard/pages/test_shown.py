"""What is shown is what was computed, whatever was imported and edited before."""

import json
from html.parser import HTMLParser
from random import Random
from urllib.parse import urlencode

import pytest

from summarizer.analysis.output.as_json import report_json
from summarizer.deployment import envfile
from summarizer.pentagi.catalogue import SLOTS
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.settings import BY_NAME
from tests.harness.data import original_path
from tests.support.pages import accepted, drop, flow_of, install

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
    *({"server": server} for server in ("", "ollama", "sglang")),
    *({"reasoning": switch} for switch in ("true", "false")),
    *({"pentagi": release} for release in ("v2.1", "v2.2")),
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


def as_options(page, folder):
    """The command line that says what the page says is in use."""
    analysis, form = page.context["analysis"], Form(page.text).values
    (folder / "env").write_text("\n".join(f"{name}={form[name]}" for name in BY_NAME))
    options = ["--env", folder / "env", "--pentagi", analysis.scenario.release.key]
    options += [f"--summary-bytes={form['summary_bytes']}"] if form["summary_bytes"] else []
    servings = analysis.chains[0].setup[1:]
    slots = {serving.slot: as_slot(serving) for serving in servings}
    (folder / "config").write_text(json.dumps(slots))
    options += ["--provider-config", folder / "config"]
    model = servings[0].model
    if model.is_listed:
        is_one = model == servings[1].model
        return [*options, "--model", model.label if is_one else model.provider]
    options += ["--server", servings[0].server.key] if servings[0].sources.server else []
    options += ["--reasoning" if servings[0].reasoning.is_sent else "--no-reasoning"]
    for its in (serving.model for serving in servings if serving.model.window):
        options += ["--window", f"{its.label}={its.window}".removeprefix("=")]
    return options + ([] if model.guard_window else ["--no-guard"])


def as_slot(serving):
    model = serving.model
    its = {"model": name_of(model), "max_tokens": serving.max_tokens, "n": 1}
    if model.prices and not model.is_listed:
        its["price"] = {"input": model.prices.input, "output": model.prices.output}
    return {key: value for key, value in its.items() if value}


class Operator:
    """Each action is followed by a check that it has won."""

    def __init__(self, client, url):
        self.client, self.url = client, url
        install(window="32K", pentagi="v2.1")
        self.open({})

    def open(self, typed):
        self.typed = {name: value for name, value in typed.items() if value}
        self.page = self.client.get(f"{self.url}?{urlencode(self.typed)}")
        self.serving = self.page.context["analysis"].chains[0].setup.serving

    def send(self, text):
        accepted(self.client, drop(self.client, text))
        self.open({})

    def import_env(self, given):
        text, server = given
        self.send(text)
        assert self.page.context["analysis"].scenario.preset == envfile.read(text.encode()).preset
        assert self.serving.server.key == (server or self.serving.server.key)

    def import_config(self, slots):
        self.send(json.dumps(slots))
        its = slots["pentester"]
        assert self.serving.max_tokens == its.get("max_tokens", self.serving.max_tokens)
        assert name_of(self.serving.model) == its.get("model", name_of(self.serving.model))

    def edit(self, changes):
        self.open(self.typed | changes)
        assert self.serving.model.label.startswith(changes.get("model", ""))
        linked = self.client.get(self.page.context["page"].links.to())
        assert report_json(linked.context["report"]) == report_json(self.page.context["report"])


def figures_of(printed):
    report = json.loads(printed)
    for chain in report["chains"]:
        del chain["sources"]
    return {key: value for key, value in report.items() if key != "verdict"}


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
        windows = {model.label: model.window for model in operator.page.context["analysis"].models}
        if windows.get("") and not all(windows.values()):
            continue  # no option gives a window to the unnamed model alone
        status, printed, said = chaintune(
            "replay", CHAIN, "--json", *as_options(operator.page, tmp_path)
        )
        assert status == 0, (said, operator.typed)
        shown = report_json(operator.page.context["report"])
        assert figures_of(printed) == figures_of(shown), operator.typed
