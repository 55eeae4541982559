"""What is worked out from stored flows, and kept only to save time."""

from django.db import models

from dashboard.models.flows import Chain


class DerivedValue(models.Model):
    """Something slow to work out from a message's text: its facts, or its tokens."""

    chain = models.ForeignKey(Chain, models.CASCADE, db_index=False)
    kind = models.CharField(max_length=40)
    digest = models.BigIntegerField()
    value = models.BinaryField()

    class Meta:
        db_table = "dashboard_reading"
        constraints = [models.UniqueConstraint("chain", "kind", "digest", name="one_reading")]

    def __str__(self) -> str:
        return self.kind
