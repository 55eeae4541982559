import json

import pytest

from dashboard.models import Flow
from dashboard.storage.importing import import_flows
from summarizer.analysis.verification import Verification
from tests.harness.data import DATA, EXPORT, as_lines, original_path, read, simple_chain
from tests.harness.recorded import RECORDINGS, parsed, recording, requests, rows_path
from tests.support.pages import HTMX, words
from tests.support.rows import chain_row

TIGHT_ENV = DATA / "recorded/tight/settings.env"


def proof_url(flow):
    return f"{import_flows([flow], Flow.Source.FILE)[0].flow.get_absolute_url()}proof/"


def test_a_flows_page_has_its_bill_and_the_settings_that_it_ran_with(client):
    url = proof_url(recording("tight"))
    page = words(client.get(url, headers=HTMX))
    assert (
        f"PentAGI billed {sum(int(request['tokens']) for request in requests('tight')):,} input"
        in page
    )
    assert "The record agrees with this page's settings" in page
    other = words(client.get(url, {"preset": "default"}, headers=HTMX))
    assert "rule out SUMMARIZER_LAST_SEC_BYTES=51200" in other
    assert client.get(url).url == url.removesuffix("proof/")


def test_a_flow_with_no_record_or_no_usage_says_so(client, url):
    assert "There is no record of a run" in words(client.get(f"{url}proof/", headers=HTMX))
    row = chain_row(1, simple_chain("a"), created_at="2026-01-01 10:00:00+00")
    assert "has no usage" in words(client.get(proof_url(read(as_lines([row]))[0]), headers=HTMX))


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
