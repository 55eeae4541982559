"""What the operator wants done about live flows, and the alerts that came of it."""

from django.db import models

from dashboard.encryption import EncryptedField
from dashboard.models.flows import Flow


class Watch(models.Model):
    """At most one row."""

    days = models.PositiveIntegerField(null=True)  # that a streamed flow is kept
    alert_url = EncryptedField(blank=True, default="")
    with_titles = models.BooleanField(default=False)
    dollars = models.FloatField(null=True)  # a flow that costs more is told of
    address = models.CharField(max_length=500, blank=True, default="")  # ours, for an alert's link
    deleted_traces = models.JSONField(default=list)  # whose later events are dropped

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
    """A change in a flow. It is stored once, and so told once."""

    flow = models.ForeignKey(Flow, models.CASCADE, related_name="alerts", db_index=False)
    key = models.CharField(max_length=100)
    text = models.TextField()
    made = models.DateTimeField(auto_now_add=True)
    due = models.DateTimeField(null=True, db_index=True)  # None once a sender has taken it
    attempts = models.PositiveIntegerField(default=0)
    sent = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("flow", "key", name="one_alert_per_change")]
