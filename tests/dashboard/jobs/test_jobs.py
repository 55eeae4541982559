from datetime import timedelta

import plotly.graph_objects as go
import pytest
from django.utils import timezone

from dashboard.jobs import lifecycle
from dashboard.models import Flow, Job, OwnModel
from summarizer.deployment import envfile, provider_config
from tests.harness.data import original, simple_chain
from tests.support.jobs import work
from tests.support.pages import figures, flow_of, words


def test_a_search_over_chosen_flows(client, flow, url):
    other = flow_of(client, original("flow2-assistant"), names=["other"], agent="assistant")
    started = client.post(
        f"{url}recommend/", {"window": 32768, "bytes_per_token": 3.2, "flow": [flow.pk, other.pk]}
    )
    assert "Waiting its turn" in words(client.get(started.url))
    work()
    response = client.get(started.url)
    assert "from 43 to 0" in words(response)
    assert [pick.outcome.name for pick in response.context["picks"]] == [
        "Recommended",
        "Most history",
        "Cheapest",
    ]
    figure = figures(response)["tradeoff"]
    go.Figure(figure)
    opened = client.get(figure["data"][2]["customdata"][0]).context["page"]
    assert opened.scenario.preset == response.context["found"].picks[0].preset
    env = client.get(f"{started.url}picks/0/env/")
    assert envfile.read(env.content).preset == opened.scenario.preset
    slots = provider_config.read(client.get(f"{started.url}picks/0/config/").content).slots
    assert {name: slot.max_tokens for name, slot in slots.items()} == response.context[
        "found"
    ].picks[0].max_tokens
    assert opened.scenario.lineup.slot("assistant").max_tokens == slots["assistant"].max_tokens
    assert "may no longer hold" not in words(response)


def _delete_the_other(client):
    client.post(f"/flows/{Flow.objects.latest('pk').pk}/delete/")


def _measure_anew(_):
    flow = Flow.objects.latest("pk")
    flow.summary_bytes = 9000
    flow.touch("summary_bytes")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            lambda _: OwnModel.objects.update(window=24576),
            "was lab at 48K, no guard, and is now lab at 24K",
        ),
        (lambda _: OwnModel.objects.update(name="new"), "own/lab has been renamed or deleted"),
        (
            lambda _: Flow.objects.filter(name="other").update(name="new"),
            "Renamed: “other” to “new”",
        ),
        (_delete_the_other, "Deleted: “other”"),
        (_measure_anew, "measurements: “other”"),
    ],
)
def test_a_result_says_what_it_was_made_for_and_what_has_changed(client, change, said):
    OwnModel.objects.create(name="lab", window=49152)
    flows = [flow_of(client, simple_chain(name), names=[name]) for name in ("first", "other")]
    fields = {"model": "own/lab", "flow": [each.pk for each in flows]}
    started = client.post(f"{flows[0].get_absolute_url()}recommend/", fields)
    work()
    change(client)
    response = client.get(started.url)
    assert "It was made for lab, on first and other." in words(response)
    assert said in words(response)
    assert "Search again" in words(response)
    assert "verdict good" not in response.text
    assert "/picks/" not in response.text
    for file in ("env/", "config/", "report.html"):
        assert client.get(f"{started.url}picks/0/{file}").url == started.url


def test_the_limit_on_flows_in_one_search_is_stated(client, url):
    response = client.post(f"{url}recommend/", {"window": 32768, "flow": [*range(1, 1200)]})
    assert "takes at most 500 flows" in words(response)


def test_no_search_runs_on_the_default_of_a_bad_value(client, flow, url):
    assert 'value="40KB"' in client.get(f"{url}recommend/?SUMMARIZER_MAX_BP_BYTES=40KB").text
    fields = {"window": 32768, "flow": flow.pk, "SUMMARIZER_MAX_BP_BYTES": "40KB"}
    assert "Mend SUMMARIZER_MAX_BP_BYTES" in words(client.post(f"{url}recommend/", fields))
    assert not Job.objects.exists()


def test_a_search_needs_a_window(client, flow, url):
    assert "type a window" in words(client.post(f"{url}recommend/", {"flow": flow.pk}))
    assert not Job.objects.exists()


def test_a_job_that_nobody_vouches_for_is_queued_again(client, flow, url):
    client.post(f"{url}recommend/", {"window": 32768, "flow": flow.pk})
    Job.objects.update(state="running", attempt=1)
    lifecycle.beat()
    assert Job.objects.get().state == "running"
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    lifecycle.beat()
    assert work().state == "done"
