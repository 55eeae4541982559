"""What the list of flows says of each, kept so that it can sort thousands without a replay."""

from django.db import models

from dashboard.models.flows import Flow


class FlowLine(models.Model):
    """It holds for one revision of a flow, under one deployment."""

    flow = models.ForeignKey(Flow, models.CASCADE, related_name="lines")
    deployment = models.CharField(max_length=32)
    revision = models.UUIDField()
    made = models.DateTimeField()
    until = models.DateTimeField(null=True)

    tone = models.CharField(max_length=10)
    brief = models.CharField(max_length=100)
    peak_tokens = models.BigIntegerField()
    cost_tokens = models.BigIntegerField()
    dollars = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("deployment", "flow", name="one_line_per_flow")]

    def __str__(self) -> str:
        return self.brief
