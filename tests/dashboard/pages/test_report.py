import html
import re

import msgspec
import pytest

from dashboard.models import Flow
from summarizer.analysis import measures
from summarizer.chains.messages import SUMMARY_TOOL
from summarizer.deployment import envfile
from tests.harness.data import EXPORT, as_lines, simple_chain
from tests.harness.recorded import DIED, rows_path
from tests.harness.server import Server
from tests.support.pages import flow_of, words
from tests.support.rows import chain_row
from tests.support.traces import recorded_batches

SMALL = "window=32768&bytes_per_token=3.2"
LOWERED = f"{SMALL}&SUMMARIZER_LAST_SEC_BYTES=30000&ASSISTANT_SUMMARIZER_MAX_BP_BYTES=9000"
MARKER = "qzmarker"


def file_in(text, name):
    return html.unescape(re.search(rf'<pre id="{name}">(.*?)</pre>', text, re.S)[1]).encode()


def test_a_report_says_what_the_workbench_says(client, url):
    response, bench = client.get(f"{url}report.html?{LOWERED}"), client.get(f"{url}?{LOWERED}")
    assert response["Content-Disposition"] == 'attachment; filename="chaintune-report.html"'
    ours, theirs = response.context["report"], bench.context["report"]
    assert [measure.of(ours.analysis) for measure in measures.COMPARED] == [
        measure.of(theirs.analysis) for measure in measures.COMPARED
    ]
    for said in (ours.headline, theirs.accuracy, *theirs.assumptions):
        assert said in words(response)
    assert envfile.read(file_in(response.text, "env")).preset == theirs.analysis.scenario.preset
    assert 'id="config"' not in response.text


def test_with_no_window_nothing_is_said_to_fit(client, url):
    said = words(client.get(f"{url}report.html?SUMMARIZER_LAST_SEC_BYTES=30000"))
    assert "whether that fits is unknown" in said
    assert "calls fit" not in said


def test_before_is_the_installation_and_every_change_is_listed(client):
    url = flow_of(client, rows_path("tight").read_bytes()).get_absolute_url()
    response = client.get(
        f"{url}report.html?window=32K&max_tokens.all=4096&SUMMARIZER_LAST_SEC_BYTES=20000"
    )
    assert [change[:3] for change in response.context["handover"].changes] == [
        ("Window", "not known", "32K"),
        ("max_tokens of every agent", "16384 (assumed)", "4096"),
        ("SUMMARIZER_LAST_SEC_BYTES", "24576", "20000"),
        ("PENTAGI_LLM_SERVER_CONFIG_PATH", "not known", "./chaintune.provider.yml"),
        ("LLM_SERVER_CONFIG_PATH", "not known", "/opt/pentagi/conf/custom.provider.yml"),
    ]


@pytest.mark.parametrize("file", ["report.html", "report.md"])
def test_for_a_flow_that_died_it_tells_what_happened_and_has_the_fix(client, file):
    response = client.get(flow_of(client, DIED.read_bytes()).get_absolute_url() + file)
    said = words(response).replace("*", "")
    parts = [
        "The coder was refused",
        "Before: 2 of 72",
        "After: So far, all",
        "max_tokens of simple",
    ]
    places = [said.index(part) for part in (*parts, "Max Tokens", "--force-recreate")]
    assert places == sorted(places)
    assert (len(response.content) < 100_000, "<script" in response.text) == (True, False)


def test_a_models_name_stays_text_in_markdown(client, url):
    name = "a|b <img src=x> [c](https://d.example) @e `f` *g*"
    query = {"model.all": name, "window": "32K", "max_tokens.all": 4096}
    prose = re.sub(r"(?s)(`{3,}).*?\1", "", client.get(f"{url}report.md", query).text)
    assert r"a\|b \<img src=x\> \[c\](https:" in prose
    assert not re.search(r"@e|https://|[^\\]`f|[^\\]\*g", prose)


def test_the_sample_is_called_synthetic(client, sample):
    response = client.get(f"{sample.get_absolute_url()}report.html")
    assert "This rests on synthetic flows" in words(response)


def test_a_flow_with_no_calls_has_a_report(client):
    empty = Flow.objects.create(name="empty", source=Flow.Source.STREAM)
    response = client.get(f"{empty.get_absolute_url()}report.html?SUMMARIZER_USE_QA=false")
    assert "no model calls to replay yet" in words(response)


def test_two_flows_of_one_number_are_told_apart(client):
    flows = [flow_of(client, simple_chain(name)) for name in "abc"]
    for flow, number in zip(flows, (7, 7, 8), strict=True):
        Flow.objects.filter(pk=flow.pk).update(pentagi_id=number, name="renamed")
    first, second, third = (flow.pk for flow in flows)
    response = client.get(f"/flows/{first}/report.html?all=1&flow={first}-{third}")
    assert f"Flow 7 #{first}, Flow 7 #{second} and Flow 8." in words(response)


def marked_chain():
    """Every kind of part, and a result so large that a finding names its tool."""

    def call(name, result):
        function = {"name": name, "arguments": f'{{"{MARKER}": "{MARKER}"}}'}
        asked = {"type": "tool_call", "tool_call": {"id": MARKER, "function": function}}
        asked["tool_call"]["reasoning"] = {"content": MARKER}
        answer = {"tool_call_id": MARKER, "name": name, "content": result}
        return [
            {"role": "ai", "parts": [text | {"reasoning": {"content": MARKER}}, asked]},
            {"role": "tool", "parts": [{"type": "tool_response", "tool_response": answer}]},
        ]

    text = {"type": "text", "text": f"{MARKER} https://{MARKER}.example/{MARKER}"}
    image = {"type": "image_url", "image_url": {"url": f"https://{MARKER}.example/a.png"}}
    binary = {"type": "binary", "binary": {"mime_type": f"image/{MARKER}", "data": MARKER}}
    return [
        {"role": "system", "parts": [text]},
        {"role": "human", "parts": [text, image, binary]},
        *call(SUMMARY_TOOL, MARKER),
        *call(f"{MARKER}_large", f"{MARKER} " * 40_000),
        *call(f"{MARKER}_small", MARKER),
        {"role": "ai", "parts": [text]},
    ]


@pytest.mark.parametrize("file", ["report.html", "report.md"])
def test_no_report_holds_text_from_a_chain(client, file):
    bare = flow_of(client, marked_chain(), names=[f"{MARKER}.json"])
    titled = flow_of(client, [chain_row(1, marked_chain())])
    Flow.objects.filter(pk=titled.pk).update(name=f"Hack {MARKER}")
    url = bare.get_absolute_url()
    assert f"“{MARKER}_large” result" in words(client.get(f"{url}findings/?window=32K"))
    for query in (SMALL, LOWERED, f"{LOWERED}&all=1&flow={bare.pk},{titled.pk}"):
        response = client.get(f"{url}{file}?{query}")
        assert "do not fit" in words(response)
        assert MARKER not in response.text.lower()


def test_no_report_holds_a_name_from_a_trace(client):
    batches = msgspec.json.decode(msgspec.json.encode(recorded_batches()))
    for event in (event for batch in batches for event in batch["batch"]):
        if event["type"].startswith("trace"):
            event["body"] |= {"name": f"{event['body'].get('name', '')} {MARKER}", "input": MARKER}
    flow = flow_of(client, as_lines(batches), names=[f"{MARKER}.jsonl"])
    response = client.get(f"{flow.get_absolute_url()}report.html?window=16K")
    assert "do not fit" in words(response)
    assert MARKER not in response.text


def test_the_shell_needs_no_data_folder_and_keeps_every_secret(tmp_path):
    chain, env, config = (tmp_path / f"{MARKER}.{kind}" for kind in ("json", "env", "yml"))
    chain.write_bytes(msgspec.json.encode(marked_chain()))
    env.write_text(f"OPEN_AI_KEY={MARKER}\nSUMMARIZER_LAST_SEC_BYTES=30000\n")
    config.write_text(
        f"# {MARKER}\npentester:\n  model: lab\n  max_tokens: 3000\n  key: {MARKER}\n"
    )
    shell = Server(tmp_path / "data")
    options = ("--env", env, "--provider-config", config, "--window", "32K", "--html", "--check")
    done = shell.run("replay", chain, *options, PYTHONIOENCODING="ascii")
    assert (done.returncode, shell.folder.exists()) == (1, False), done.stderr
    assert done.stdout.startswith("<!DOCTYPE html>")
    assert done.stdout.rstrip().endswith("</html>")
    assert MARKER not in done.stdout.lower()
    assert (
        envfile.read(file_in(done.stdout, "env")).preset.values()["SUMMARIZER_LAST_SEC_BYTES"]
        == 30000
    )
    assert 'id="config"' not in done.stdout  # they have a YAML, which no new one may replace
    assert re.search(r'<th scope="row">pentester</th>\s*<td><code>max_tokens</code>', done.stdout)


def test_html_excludes_json(tmp_path):
    done = Server(tmp_path / "data").run("replay", EXPORT, "--html", "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "not allowed with" in done.stderr
