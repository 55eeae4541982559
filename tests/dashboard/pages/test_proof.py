import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from plotly import graph_objects

from dashboard.models import Flow
from dashboard.storage.importing import import_flows
from summarizer.analysis.verification import Verification
from tests.harness.data import DATA, EXPORT, as_lines, original_path, read, simple_chain
from tests.harness.recorded import RECORDINGS, parsed, recording, requests, rows_path
from tests.support.pages import figures, notices, words
from tests.support.rows import chain_row

TIGHT_ENV = DATA / "recorded/tight/settings.env"


def proof_url(flow):
    return f"{import_flows([flow], Flow.Source.FILE)[0].flow.get_absolute_url()}proof/"


def test_the_page_has_the_bill_the_chart_and_the_ranges(client):
    response = client.get(proof_url(recording("refused")))
    page, chart = words(response), figures(response)["proof"]
    billed = sum(int(each["tokens"]) for each in requests("refused") if each["refused"] == "false")
    assert f"PentAGI billed {billed:,} input tokens" in page
    assert "The record agrees with PentAGI's defaults" in page
    assert "never took effect" in page
    assert sum(graph_objects.Figure(chart).data[0].x) == billed


def test_a_env_is_checked_and_as_it_ran_opens_in_the_workbench(client):
    url = proof_url(recording("tight"))
    response = client.get(url)
    assert "This flow did not run with PentAGI's defaults" in words(response)
    link = re.search(r'href="([^"]*)">Open “As it ran”', response.text)[1]
    assert "SUMMARIZER_LAST_SEC_BYTES=24576" in link
    assert client.get(link.replace("&amp;", "&")).status_code == 200

    env = SimpleUploadedFile(".env", TIGHT_ENV.read_bytes() + b"OPEN_AI_KEY=sk-secret\n")
    response = client.post(url, {"env": env}, follow=True)
    assert "The record agrees with the current settings" in words(response)
    assert "sk-secret" not in response.text + response.redirect_chain[0][0]


def test_bad_settings_get_no_answer(client):
    url = proof_url(recording("refused"))
    env = SimpleUploadedFile(".env", b"SUMMARIZER_USE_QA=yes")
    assert "The .env was not used" in notices(client.post(url, {"env": env}))
    page = words(client.get(url, {"SUMMARIZER_LAST_SEC_BYTES": "many"}))
    assert "cannot be used" in page
    assert "The record agrees" not in page


def test_a_flow_with_no_record_or_no_usage_says_so(client, url):
    assert "There is no record of a run" in words(client.get(f"{url}proof/"))
    row = chain_row(1, simple_chain("a"), created_at="2026-01-01 10:00:00+00")
    assert "has no usage" in words(client.get(proof_url(read(as_lines([row]))[0])))


@pytest.mark.parametrize("name", RECORDINGS)
def test_the_cost_as_it_ran_is_within_three_percent_of_the_bill(name):
    found = Verification([parsed(name)])
    assert found.replayed_cost == pytest.approx(found.billed_cost, rel=0.03)


def test_verify_exits_by_whether_the_flow_ran_with_the_env(chaintune):
    status, output, _ = chaintune("verify", rows_path("tight"), "--env", TIGHT_ENV, "--json")
    assert (status, json.loads(output)["reproduced"]) == (0, True)
    status, output, _ = chaintune("verify", rows_path("refused"), "--env", TIGHT_ENV)
    assert status == 1
    assert "the summaries rule out SUMMARIZER_LAST_SEC_BYTES=24576" in output


def test_verify_with_no_env_gives_the_ranges(chaintune):
    status, output, _ = chaintune("verify", EXPORT, "--flow", 2, "--json")
    found = json.loads(output)
    assert (status, found["reproduced"], found["billed_cost"]) == (0, None, None)
    assert len(found["settings"]) == 10
    untouched = {"least": None, "most": None, "touched": False}
    assert found["settings"]["SUMMARIZER_LAST_SEC_BYTES"] == untouched
    kept = found["settings"]["ASSISTANT_SUMMARIZER_KEEP_QA_SECTIONS"]
    assert kept == {"least": 3, "most": 3, "touched": True}


def test_verify_refuses_a_bare_history(chaintune):
    status, _, errors = chaintune("verify", original_path("flow2-assistant"))
    assert status == 2
    assert "no record of a run" in errors
