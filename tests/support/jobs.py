from dashboard.jobs import lifecycle
from dashboard.models import Job


def work():
    """What a worker would do with the newest job."""
    lifecycle.run_job(Job.objects.latest("pk").pk)
    return Job.objects.latest("pk")


def searched(client, flow, query=""):
    """The recommendation's page, once its search is done."""
    url = f"{flow.get_absolute_url()}recommend/?{query}"
    client.post(url)
    assert work().state == Job.State.DONE
    return client.get(url)
