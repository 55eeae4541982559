"""Runs with a real model."""

import threading

import pytest

from dashboard.models import Answer, Flow, Job
from tests.harness.data import as_lines, simple_chain
from tests.harness.server import eventually
from tests.support.jobs import work
from tests.support.pages import flow_of, words
from tests.support.stand_in import completion

BIG = "x" * 20_000


@pytest.fixture
def run(client, stand_in):
    chain = simple_chain(f"22/tcp 80/tcp {BIG}", f"443/tcp {BIG}", f"3 {BIG}", "4", "5")
    url = flow_of(client, chain).get_absolute_url()

    def start(**more):
        fields = {"url": stand_in.url, "summarizer": "tiny", "max_tokens": 512, "timeout": 30}
        return client.post(f"{url}run/?SUMMARIZER_LAST_SEC_BYTES=999999", fields | more)

    start.url = url
    return start


def test_nothing_is_sent_before_the_operator_has_seen_where_and_how_much(run, stand_in):
    page = words(run())
    assert f"will go to {stand_in.url}/chat/completions" in page
    assert "Calls, about 3" in page
    assert not Job.objects.exists()


def test_a_model_run_shows_its_summaries_and_their_size_can_be_adopted(client, run, stand_in):
    stand_in.answers = [completion("Port 22 is open."), completion("b" * 30), completion("c" * 99)]
    run(send="", api_key="sk-1")
    job = work()
    assert (job.state, job.api_key) == ("done", "")
    assert stand_in.requests[0][0]["Authorization"] == "Bearer sk-1"
    query = client.get(job.get_absolute_url()).url.partition("?")[2]
    summary = words(client.get(f"{run.url}text/summary/0/?{query}"))
    assert "Port 22 is open." in summary
    adopted = client.post(f"{run.url}adopt/?{query}", {"run": job.pk}, follow=True)
    assert "30, measured." in words(adopted)
    assert "Adopt their" not in words(adopted)
    assert "30, measured." in words(client.get(run.url))
    assert "has real summaries by tiny" in words(adopted)
    assert "other models in the headroom chart, they are still simulated" in words(adopted)
    assert "simulated again" in words(client.get(f"{run.url}?run={job.pk}"))


def test_a_failed_run_resumes_without_resending_what_was_answered(run, stand_in):
    stand_in.answers = [completion("first"), (401, "", {})]
    run(send="")
    assert "Check the API key" in work().error
    run(send="")
    assert work().state == "done"
    assert ["22/tcp" in prompt for prompt in stand_in.prompts] == [True, False, False, False]


def test_a_refusal_is_a_failed_summary_as_in_pentagi(client, run, stand_in):
    stand_in.answers = [completion("")]
    run(send="")
    job = work()
    result = client.get(job.get_absolute_url(), follow=True).context["selected"]
    assert [summary.turns[0].first for summary in result.replay.summaries] == [1, 2]
    assert (len(stand_in.requests), job.result["refused"]) == (3, 1)


def test_three_refusals_in_a_row_stop_the_run_and_are_not_kept(run, stand_in):
    stand_in.answers = [completion("")] * 3
    run(send="")
    assert "3 prompts in a row failed" in work().error
    assert not Answer.objects.exists()


def test_a_cancelled_job_sends_nothing_more(client, run, stand_in, monkeypatch):
    job_url = run(send="", api_key="sk-1").url
    monkeypatch.setattr(
        "dashboard.jobs.model_run.ChatClient.__call__",
        lambda *_: str(client.post(f"{job_url}cancel/").status_code),
    )
    job = work()
    assert (job.state, job.api_key, Answer.objects.count()) == ("cancelled", "", 1)


def test_deleting_a_flow_deletes_its_summaries(client, run):
    run(send="")
    work()
    client.post(f"{run.url}delete/")
    assert not any(model.objects.exists() for model in (Flow, Job, Answer))


@pytest.mark.parametrize("refusal", [(400, {"error": "Model is not loaded"}, {}), completion("")])
def test_a_new_run_asks_again_what_was_refused_and_the_old_one_stays_as_it_was(
    run, stand_in, refusal
):
    stand_in.answers = [refusal]
    run(send="")
    first = work()
    refused = stand_in.prompts[0]
    run(send="")
    second = work()
    assert (first.result["refused"], second.result["refused"]) == (1, 0)
    assert stand_in.prompts.count(refused) == 2
    assert Answer.objects.get(pk=first.result["answers"][0][0]).refusal


@pytest.mark.parametrize(("cut", "size"), [(0, 20), (1, 30), (2, None)])
def test_an_answer_that_was_cut_counts_as_longer_than_any_whole_one(run, stand_in, cut, size):
    stand_in.answers = [
        completion("x" * length, finish_reason="length" if number < cut else "stop")
        for number, length in enumerate([10, 20, 30])
    ]
    for _ in ("asked", "stored"):
        run(send="")
        result = work().result
        assert (result["written"], result["cut"], result["summary_bytes"]) == (3, cut, size)


def test_the_next_job_does_not_wait_for_the_call_of_a_cancelled_one(server, stand_in):
    release = threading.Event()
    stand_in.answers = [lambda _: release.wait(600)]
    url = server.upload(as_lines(simple_chain(BIG, "2", "3")))
    fields = {"url": stand_in.url, "summarizer": "m", "max_tokens": 9, "timeout": 600, "send": ""}
    slow = server.post(f"{url}run/", data=fields).headers["Location"]
    eventually(lambda: stand_in.requests)
    server.post(f"{slow}cancel/")
    following = server.post(f"{url}run/", data=fields).headers["Location"]
    eventually(lambda: server.http.get(following).status_code == 302)
    release.set()
