"""Long work, and the answers that it has paid for."""

from django.db import models
from django.urls import reverse

from dashboard.encryption import EncryptedField
from dashboard.models.flows import Chain, Flow


class Job(models.Model):
    """A search, or work for a model server. These rows are also the queue of such work."""

    class Kind(models.TextChoices):
        SEARCH = "search"
        MODEL = "model"
        COUNT = "count"
        TRIAL = "trial"

    FOR_OWN_SERVER = (Kind.COUNT, Kind.TRIAL)

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    flow = models.ForeignKey(Flow, models.CASCADE, related_name="jobs")
    chain = models.ForeignKey(Chain, models.CASCADE, null=True, related_name="jobs")
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    is_large = models.BooleanField(default=False)  # a large search has a queue of its own
    attempt = models.PositiveIntegerField(default=0)  # tells a worker that it has been replaced
    created = models.DateTimeField(auto_now_add=True)
    heartbeat = models.DateTimeField(auto_now_add=True)
    progress = models.FloatField(default=0)
    query = models.TextField()  # the workbench's state when it was started
    options = models.JSONField(default=dict)
    snapshot = models.JSONField(default=dict)  # of what a search ran with
    api_key = EncryptedField(blank=True)  # kept for a restart, and erased when the job ends
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)

    def get_absolute_url(self) -> str:
        return reverse("server-work" if self.kind in self.FOR_OWN_SERVER else "job", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)


class Answer(models.Model):
    """What a model said to one prompt, so that the prompt is never sent again.

    A refusal is kept only to play its run back: its digest includes the job, so a new run asks.
    """

    chain = models.ForeignKey(Chain, models.CASCADE, db_index=False)
    digest = models.CharField(max_length=64)  # of the endpoint, the model and the prompt
    text = models.BinaryField()
    refusal = models.TextField(blank=True)
    cut = models.BooleanField(default=False)  # short, by max_tokens or the window

    class Meta:
        constraints = [models.UniqueConstraint("chain", "digest", name="one_answer_per_prompt")]
