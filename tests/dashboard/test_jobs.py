from datetime import timedelta

import plotly.graph_objects as go
from django.utils import timezone

from dashboard.jobs import lifecycle
from dashboard.models import Job
from harness.data import original
from summarizer import envfile
from tests.support.jobs import work
from tests.support.pages import figures, flow_of, words


def test_a_search_over_chosen_flows(client, flow, url):
    other = flow_of(client, original("flow2-assistant"), names=["other"], agent="assistant")
    started = client.post(f"{url}recommend/", {"window": 32768, "flow": [flow.pk, other.pk]})
    assert "Waiting its turn" in words(client.get(started.url))
    work()
    response = client.get(started.url)
    assert "from 31 to 0" in words(response)
    assert [pick["outcome"].name for pick in response.context["picks"]] == [
        "Recommended",
        "Most history",
        "Cheapest",
    ]
    figure = figures(response)["tradeoff"]
    go.Figure(figure)
    opened = client.get(figure["data"][2]["customdata"][0]).context["state"]
    assert opened.scenario.preset == response.context["found"].picks[0].preset
    env = client.get(f"{started.url}picks/0/env/")
    assert envfile.read(env.content).preset == opened.scenario.preset
    assert all(f"max_tokens for {agent}" in env.text for agent in ("pentester", "assistant"))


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
