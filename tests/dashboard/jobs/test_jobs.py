import os
import signal
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from dashboard.jobs import lifecycle
from dashboard.models import Job
from tests.harness.data import simple_chain
from tests.harness.server import eventually
from tests.support.jobs import work
from tests.support.pages import HTMX, flow_of


def test_a_job_that_nobody_vouches_for_is_queued_again(client, flow, url):
    client.post(f"{url}recommend/?window=32K")
    Job.objects.update(state="running", attempt=1)
    lifecycle.beat()
    assert Job.objects.get().state == "running"
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    lifecycle.beat()
    assert work().state == "done"


def test_the_page_of_a_job_that_is_gone_stops_polling(client):
    assert client.get("/jobs/999/", headers=HTMX)["HX-Refresh"] == "true"


def test_a_small_search_does_not_wait_behind_a_large_one(client, flow):
    large = flow_of(client, simple_chain(*["ok"] * 1001))
    for searched in (large, flow):
        client.post(f"{searched.get_absolute_url()}recommend/?window=32K")
    assert lifecycle.run_next(lifecycle.SMALL_SEARCHES)
    assert [job.state for job in Job.objects.order_by("pk")] == ["queued", "done"]
    assert not lifecycle.run_next(lifecycle.SMALL_SEARCHES)


def test_a_search_runs_in_a_process_that_ends_when_the_server_is_killed(server):
    server.post(f"{server.sample()}recommend/?window=32K")
    eventually(lambda: 'id="explanation"' in server.http.get("/jobs/1/").text)
    (child,) = server.children()
    server.kill()
    eventually(lambda: not is_running(child))


def test_a_search_whose_process_is_killed_fails_and_the_next_one_runs(server):
    url = server.sample()
    server.post(f"{url}recommend/?window=32K")
    (child,) = eventually(server.children, slowest=0.02)
    os.kill(child, signal.SIGKILL)
    eventually(lambda: "Something broke" in server.http.get("/jobs/1/").text)
    assert "process ended with status -9" in server.log.read_text()
    server.post(f"{url}recommend/?window=32K")
    eventually(lambda: 'id="explanation"' in server.http.get("/jobs/2/").text)


def is_running(pid):
    """A zombie has ended, and only waits for the system to note that."""
    with suppress(OSError):
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    return False
