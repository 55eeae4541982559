"""What the operator wants done about live flows, and the alerts that came of it."""

from django.db import models

from dashboard.encryption import EncryptedField
from dashboard.models.connections import Connection
from dashboard.models.flows import Flow


class Watch(models.Model):
    """The operator's choices for live flows. There is at most one row."""

    days = models.PositiveIntegerField(null=True)  # that a streamed flow is kept
    alert_url = EncryptedField(blank=True, default="")  # one Apprise URL, or several
    with_titles = models.BooleanField(default=False)
    dollars = models.FloatField(null=True)  # a flow that costs more is told of
    address = models.CharField(max_length=500, blank=True, default="")  # ours, for an alert's link
    deleted_traces = models.JSONField(default=list)  # whose later events are dropped
    # The `run_key` of each flow that the operator has deleted, or has stopped following.
    dismissed_runs = models.JSONField(default=list)

    @classmethod
    def get(cls) -> "Watch":
        return cls.objects.order_by("pk").first() or cls()

    @classmethod
    def change(cls, **values: object) -> None:
        cls.objects.update_or_create(values, pk=cls.get().pk or 1)

    @property
    def has_alerts(self) -> bool:
        return bool(self.__dict__["alert_url"])  # without decrypting it


class Alert(models.Model):
    """A change in a flow, or in the watch itself. It is stored once, and so told once."""

    flow = models.ForeignKey(Flow, models.CASCADE, null=True, related_name="alerts", db_index=False)
    key = models.CharField(max_length=100)
    text = models.TextField()
    made = models.DateTimeField(auto_now_add=True)
    due = models.DateTimeField(null=True, db_index=True)  # set until it has its deliveries
    sent = models.DateTimeField(null=True)  # when it first reached a receiver

    class Meta:
        constraints = [models.UniqueConstraint("flow", "key", name="one_alert_per_change")]


class Delivery(models.Model):
    """One alert on its way to one receiver."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="deliveries", db_index=False)
    receiver = models.CharField(max_length=64)  # a keyed hash of its URL
    label = models.CharField(max_length=300)  # that URL, with the secret part masked
    due = models.DateTimeField(null=True, db_index=True)  # None once it is sent or given up
    attempts = models.PositiveIntegerField(default=0)
    sent = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("alert", "receiver", name="one_delivery_per_url")]


class BlindSpot(models.Model):
    """A database or a running flow that cannot be watched now. The row goes when that ends."""

    key = models.CharField(max_length=100, unique=True)
    connection = models.ForeignKey(Connection, models.CASCADE, null=True, related_name="+")
    flow = models.ForeignKey(Flow, models.CASCADE, null=True, related_name="+")
    since = models.DateTimeField(auto_now_add=True)
    is_told = models.BooleanField(default=False)
