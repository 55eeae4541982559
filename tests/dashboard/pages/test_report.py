import html
import re
from urllib.parse import unquote

import msgspec
import plotly.graph_objects as go
import pytest

from dashboard.models import Flow, Job, OwnModel
from summarizer.analysis import measures
from summarizer.chains.messages import SUMMARY_TOOL
from summarizer.deployment import envfile, provider_config
from summarizer.pentagi.settings import DEFAULT_PRESET
from tests.harness.data import DATA, EXPORT, as_lines, original, simple_chain
from tests.harness.server import Server
from tests.support.jobs import work
from tests.support.pages import figures, flow_of, notices, words
from tests.support.rows import chain_row
from tests.support.traces import recorded_batches

SMALL = "window=32768&bytes_per_token=3.2"
LOWERED = f"{SMALL}&SUMMARIZER_LAST_SEC_BYTES=30000&ASSISTANT_SUMMARIZER_MAX_BP_BYTES=9000"
MARKER = "qzmarker"


def file_in(text, name):
    """As it is shown, which must be what its link saves."""
    shown, link = re.search(
        rf'<pre id="{name}">(.*?)</pre>\s*<a .*?href="(.*?)"', text, re.S
    ).groups()
    assert html.unescape(shown) == unquote(link.partition(",")[2])
    return html.unescape(shown).encode()


def searched(client, *flows, **fields):
    fields = {"window": 32768, "flow": [each.pk for each in flows]} | fields
    started = client.post(f"{flows[0].get_absolute_url()}recommend/", fields)
    assert work().state == Job.State.DONE
    return started.url


def test_a_report_says_what_the_workbench_says(client, url):
    response, bench = client.get(f"{url}report.html?{LOWERED}"), client.get(f"{url}?{LOWERED}")
    assert response["Content-Disposition"] == 'attachment; filename="chaintune-report.html"'
    ours, theirs = response.context["report"], bench.context["report"]
    assert [each.of(ours.analysis) for each in measures.COMPARED] == [
        each.of(theirs.analysis) for each in measures.COMPARED
    ]
    for said in (ours.headline, theirs.accuracy, *theirs.assumptions):
        assert said in words(response)
    drawn = figures(response)
    assert drawn == {name: figures(bench)[name] for name in ("sections", "condensed", "headroom")}
    for figure in drawn.values():
        go.Figure(figure)
    assert envfile.read(file_in(response.text, "env")).preset == theirs.analysis.scenario.preset
    assert 'id="config"' not in response.text


def test_each_change_has_its_own_effect(client, url):
    response = client.get(f"{url}report.html?{LOWERED}")
    assert "Before: PentAGI's defaults. After: Edited settings." in words(response)
    handover = response.context["handover"]
    recent, assistants = handover.reasons
    assert recent.change[::3] == ("SUMMARIZER_LAST_SEC_BYTES", "30000")
    totals = {row.measure: row.cell for row in handover.rows}
    assert recent.effects
    assert all(cell == totals[measure] for measure, cell in recent.effects)
    assert assistants.effects == []


def test_with_no_window_nothing_is_said_to_fit(client, url):
    said = words(client.get(f"{url}report.html?SUMMARIZER_LAST_SEC_BYTES=30000"))
    assert "whether that fits is unknown" in said
    assert "still fits" not in said


def test_before_is_as_it_ran_where_the_flow_tells(client):
    flow = flow_of(client, (DATA / "recorded/tight/msgchains.csv.gz").read_bytes())
    response = client.get(f"{flow.get_absolute_url()}report.html?window=32K")
    assert "Before: As it ran. After: PentAGI's defaults." in words(response)
    assert response.context["handover"].old.scenario.preset != DEFAULT_PRESET


def test_a_selection_is_broken_down_by_flow_and_agent(client, flow, url):
    other = flow_of(client, original("flow2-assistant"), agent="assistant")
    response = client.get(f"{url}report.html?{SMALL}&flow={flow.pk},{other.pk}")
    by_flow, by_agent = response.context["handover"].breakdowns
    assert {row.name for row in by_flow.rows} == {f"Unnumbered flow #{f.pk}" for f in (flow, other)}
    assert {"Assistant", "Pentester"} <= {row.name for row in by_agent.rows}
    assert "Nothing changes from PentAGI's defaults" in words(response)
    assert "/flows/" not in response.text.partition("</main>")[0]


def test_the_sample_is_called_synthetic(client, sample):
    response = client.get(f"{sample.get_absolute_url()}report.html")
    assert "This rests on synthetic flows" in words(response)


def test_a_flow_with_no_calls_has_a_report(client):
    empty = Flow.objects.create(name="empty", source=Flow.Source.STREAM)
    response = client.get(f"{empty.get_absolute_url()}report.html?SUMMARIZER_USE_QA=false")
    assert "no model calls to replay yet" in words(response)


@pytest.mark.parametrize("bad", ["SUMMARIZER_MAX_BP_BYTES=40KB", "model=nothing", "flow=x"])
def test_a_bad_value_exports_nothing(client, url, bad):
    response = client.get(f"{url}report.html?{bad}")
    assert (response.status_code, response.url.partition("?")[2]) == (302, bad)
    assert "Nothing was exported" in notices(response)


def test_a_pick_is_set_against_what_the_search_began_with(client, flow):
    job = searched(client, flow, **{"max_tokens.all": 20000, "SUMMARIZER_MAX_BP_BYTES": 20000})
    result = client.get(job)
    for number, pick in enumerate(result.context["found"].picks):
        assert f"{job}picks/{number}/report.html" in result.text
        response = client.get(f"{job}picks/{number}/report.html")
        assert f"Before: What the search began with. After: {pick.name}." in words(response)
        handover = response.context["handover"]
        assert handover.before.analysis.misfits == result.context["found"].current.misfits
        assert handover.after.analysis.misfits == pick.misfits
        assert handover.reasons[-1].change.before == "20000"
        assert envfile.read(file_in(response.text, "env")).preset == pick.preset
        slots = provider_config.read(file_in(response.text, "config")).slots
        assert {name: slot.max_tokens for name, slot in slots.items()} == pick.max_tokens
    assert client.get(f"{job}picks/3/report.html").status_code == 404


def test_a_max_tokens_that_nothing_gives_is_shown_as_pentagis_default(client, flow):
    report = client.get(f"{searched(client, flow)}picks/0/report.html")
    change = report.context["handover"].reasons[-1].change
    assert (change.before, "PentAGI's default" in change.help) == ("16384", True)


def test_two_flows_of_one_number_are_told_apart(client):
    flows = [flow_of(client, simple_chain(name)) for name in "abc"]
    for flow, number in zip(flows, (7, 7, 8), strict=True):
        Flow.objects.filter(pk=flow.pk).update(pentagi_id=number, name="renamed")
    first, second, third = (flow.pk for flow in flows)
    response = client.get(f"/flows/{first}/report.html?flow={first}-{third}")
    assert f"Flow 7 #{first}, Flow 7 #{second} and Flow 8." in words(response)


def test_an_old_search_whose_model_is_gone_exports_nothing(client):
    OwnModel.objects.create(name="lab", window=49152)
    job = searched(client, flow_of(client, simple_chain("a")), model="own/lab", window="")
    Job.objects.update(snapshot=None)
    OwnModel.objects.all().delete()
    assert "Nothing was exported" in notices(client.get(f"{job}picks/0/report.html"))
    assert "It was made for lab" in words(client.get(job))


def test_an_earlier_search_is_named_after_its_own_model(client):
    flows = [flow_of(client, simple_chain(name), names=[name]) for name in ("one", "two")]
    for flow, model in zip(flows, ("gpt-5-mini", "gpt-4o"), strict=True):
        flow.provider, flow.model = "openai", model
        flow.touch("provider", "model")
    url = f"{flows[0].get_absolute_url()}recommend/"
    OwnModel.objects.create(name="lab", window=49152)
    for fields in ({"flow": flows[1].pk}, {"flow": flows[0].pk, "model": "own/lab"}) * 2:
        client.post(url, fields)
    Job.objects.filter(pk=Job.objects.latest("pk").pk).update(snapshot=None)
    OwnModel.objects.all().delete()
    listed = [each.target for each in client.get(url).context["searches"]]
    assert listed == ["lab", "openai/gpt-4o", "lab", "openai/gpt-4o"]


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


def test_no_report_holds_text_from_a_chain(client):
    bare = flow_of(client, marked_chain(), names=[f"{MARKER}.json"])
    titled = flow_of(client, [chain_row(1, marked_chain())])
    Flow.objects.filter(pk=titled.pk).update(name=f"Hack {MARKER}")
    job, url = searched(client, bare, titled), bare.get_absolute_url()
    for page in (f"{url}?window=32K", job):
        assert f"“{MARKER}_large” result" in words(client.get(page))
    reports = [f"{url}report.html?{LOWERED}{more}" for more in ("", f"&flow={bare.pk},{titled.pk}")]
    for report in [*reports, *(f"{job}picks/{number}/report.html" for number in range(3))]:
        response = client.get(report)
        assert "KB tool result" in words(response)
        assert MARKER not in response.text.lower()
    Flow.objects.filter(pk=titled.pk).update(name=f"{MARKER} again")
    assert client.get(f"{job}picks/0/report.html").url == job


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
    assert done.stdout.startswith("<!doctype html>")
    assert done.stdout.rstrip().endswith("</html>")
    assert "Before: <b>PentAGI&#x27;s defaults</b>" in done.stdout
    assert MARKER not in done.stdout.lower()
    assert (
        envfile.read(file_in(done.stdout, "env")).preset.values()["SUMMARIZER_LAST_SEC_BYTES"]
        == 30000
    )
    slots = provider_config.read(file_in(done.stdout, "config")).slots
    assert slots["pentester"].max_tokens == 3000


def test_html_excludes_json(tmp_path):
    done = Server(tmp_path / "data").run("replay", EXPORT, "--html", "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "not allowed with" in done.stderr
