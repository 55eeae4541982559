"""Who may stream flows in, and the events that a traced flow is joined from."""

import hashlib
import secrets

from django.db import models
from propcache.api import cached_property

from dashboard.models.flows import Flow


class ApiToken(models.Model):
    """A secret for the API. It also serves as Langfuse's secret key."""

    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)
    connected = models.DateTimeField(null=True)  # when PentAGI last started with it
    last_event = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def latest_flow(self) -> Flow | None:
        flows = Flow.objects.filter(pk__in=self.traced.values("pk")).only("name")
        return flows.order_by("-updated").first()

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()

    @classmethod
    def issue(cls, name: str) -> str:
        """Make a token, and return its secret, which cannot be had again."""
        secret = f"ct_{secrets.token_urlsafe(32)}"
        cls.objects.create(name=name, digest=cls.digest_of(secret))
        return secret


class TracedFlow(models.Model):
    """Ties a flow to the token that streams it. It outlives the token, so the run can go on."""

    flow = models.OneToOneField(Flow, models.CASCADE, primary_key=True, related_name="+")
    token = models.ForeignKey(ApiToken, models.SET_NULL, null=True, related_name="traced")
    batches = models.BigIntegerField(default=0)  # that have changed its observations
    joined_until = models.BigIntegerField(default=0)  # the last observation that its chains hold
    last_join = models.UUIDField(null=True)  # tells a process whether another has joined it since


class TracedObservation(models.Model):
    token = models.ForeignKey(
        ApiToken, models.SET_NULL, null=True, related_name="+", db_index=False
    )
    key = models.CharField(max_length=160)
    traced = models.ForeignKey(TracedFlow, models.CASCADE, null=True, related_name="observations")
    trace = models.CharField(max_length=150, blank=True)
    received = models.DateTimeField(auto_now_add=True)
    batch = models.BigIntegerField(default=0)  # the last of its flow's batches to change it
    packed = models.BinaryField()
    texts = models.BinaryField(null=True)  # its messages, for as long as it has no flow

    class Meta:
        constraints = [models.UniqueConstraint("token", "key", name="one_observation_per_key")]
        indexes = [models.Index("traced", "batch", name="observations_by_batch")]


class TracedText(models.Model):
    """A message that a flow's observations name. One that stands in a chain has its body there."""

    traced = models.ForeignKey(TracedFlow, models.CASCADE, related_name="texts", db_index=False)
    digest = models.BigIntegerField()
    body = models.BinaryField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("traced", "digest", name="one_text_per_digest")]
