"""One run is one flow."""

from datetime import timedelta

import pytest
from django.utils import timezone

from dashboard.models import ApiToken, Flow
from dashboard.storage.importing import import_flows
from dashboard.storage.loading import load_flow
from tests.harness.recorded import recording, rows_path
from tests.harness.tracing import Tracer, batches
from tests.support.pages import upload
from tests.support.sending import long_run, pentagi_with, send
from tests.support.streamed import expected, stored
from tests.support.traces import recorded_batches, recorded_flow

ROWS = rows_path("traced").read_bytes()


def turns_by_agent(chains):
    return sorted((chain.agent, len(chain.history.turns)) for chain in chains)


def shown():
    return load_flow(Flow.objects.get())


@pytest.mark.parametrize("is_revoked", [False, True])
def test_a_new_token_goes_on_with_the_same_flow(sender, client, is_revoked):
    events = batches(long_run(12, kept=2), 3)
    send(sender, events[:4])
    if is_revoked:
        client.post(f"/stream/tokens/{ApiToken.objects.get().pk}/revoke/")
    send(pentagi_with(ApiToken.issue("new")), events[4:])
    (chain,) = shown().chains
    assert (len(chain.history.turns), chain.gaps) == (12, "")


@pytest.mark.parametrize("is_revoked", [False, True])
def test_a_new_token_between_a_task_and_its_assistant_leaves_one_flow(sender, client, is_revoked):
    send(sender, recorded_batches()[:71])
    if is_revoked:
        client.post(f"/stream/tokens/{ApiToken.objects.get().pk}/revoke/")
    send(pentagi_with(ApiToken.issue("new")), recorded_batches()[71:])
    assert turns_by_agent(shown().chains) == turns_by_agent(recorded_flow().chains)


def test_an_assistant_of_another_pentagi_stays_apart(sender):
    office = pentagi_with(ApiToken.issue("office"))
    office.get("/api/public/projects")
    send(sender, batches(long_run(3)))
    send(office, batches(long_run(2, Tracer("chat", assistant_id=1))))
    assert Flow.objects.count() == 2


def test_rows_unite_a_run_that_streamed_as_two_flows_and_it_streams_on(sender, client):
    send(sender, recorded_batches()[:71])
    Flow.objects.update(updated=timezone.now() - timedelta(days=1))
    new = pentagi_with(ApiToken.issue("new"))
    send(new, recorded_batches()[71:80])
    assert Flow.objects.count() == 2
    import_flows([recorded_flow()], Flow.Source.FILE)
    send(new, recorded_batches()[80:])
    streamed = stored(Flow.objects.get())[0]
    assert streamed.items() >= expected(recorded_flow())[0].items()


def test_the_same_token_after_a_reinstall_starts_another(sender):
    send(sender, batches(long_run(3)) + batches(long_run(5, Tracer("again"))))
    assert [(f.pentagi_id, f.chains.get().turns) for f in Flow.objects.order_by("pk")] == [
        (1, 3),
        (1, 5),
    ]


@pytest.mark.parametrize("rows_first", [False, True])
def test_a_stream_and_its_export_are_one_flow(sender, client, rows_first):
    steps = [lambda: send(sender, recorded_batches()), lambda: upload(client, ROWS)]
    for step in reversed(steps) if rows_first else steps:
        step()
    upload(client, ROWS)
    assert turns_by_agent(shown().chains) == turns_by_agent(recording("traced").chains)


def test_rows_fill_what_the_stream_lost(sender, client):
    send(sender, recorded_batches()[:30] + recorded_batches()[50:])
    assert any(chain.gaps for chain in shown().chains)
    upload(client, ROWS)
    assert turns_by_agent(shown().chains) == turns_by_agent(recording("traced").chains)
    assert not any(chain.gaps for chain in shown().chains)


def test_another_run_with_the_same_number_stays_apart(sender, client):
    send(sender, recorded_batches()[:8])
    upload(client, rows_path("refused").read_bytes())
    assert Flow.objects.count() == 2


@pytest.mark.parametrize("lost", [11, 70, 85])
def test_a_lost_batch_is_never_a_plain_green_until_the_rows_come(sender, client, lost):
    def verdict():
        page = client.get(Flow.objects.get().get_absolute_url(), {"window": "1M"})
        return page.context["report"].verdict.so_far, "lacks 1 whole chain" in page.text

    send(sender, recorded_batches()[:lost] + recorded_batches()[lost + 1 :])
    assert verdict() == (True, lost != 85)  # the last leaves a chain that waits for its answer
    upload(client, ROWS)
    assert verdict() == (False, False)
