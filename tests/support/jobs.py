from dashboard.jobs import lifecycle
from dashboard.models import Job


def work():
    """What a worker would do with the newest job."""
    lifecycle.run_job.call(Job.objects.latest("pk").pk)
    return Job.objects.latest("pk")
