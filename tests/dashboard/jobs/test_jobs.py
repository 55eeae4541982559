from datetime import timedelta

from django.utils import timezone

from dashboard.jobs import lifecycle
from dashboard.models import Job
from tests.support.jobs import work
from tests.support.pages import HTMX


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
